// Writes Matrix Market: a matrix as general coordinates, a vector as an array of one column. Numbers have the fewest
// digits that read back to the same bits.
#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstring>
#include <exception>

#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>

#include <halosolve/io/format.hpp>
#include <halosolve/io/staged_file.hpp>

namespace halosolve::io {
namespace {

constexpr Offset entries_per_piece = Offset{1} << 16;

std::string header_text(const Outgoing& object, Offset entries) {
    std::string text = fmt::format("%%MatrixMarket matrix {} {} general\n", object.columns ? "coordinate" : "array",
                                   object.complex ? "complex" : "real");
    text += fmt::format("% halosolve {}, format_version {}\n", HALOSOLVE_VERSION, format_version);
    if (!object.report.empty()) text += fmt::format("% report: {}\n", object.report);
    return text + (object.columns ? fmt::format("{} {} {}\n", object.rows.size(), *object.columns, entries)
                                  : fmt::format("{} 1\n", object.rows.size()));
}

// The text lies in `room`, which is worth keeping for the next call.
std::string_view entries_text(const Outgoing& object, Offset first, Offset last, HostArray<char>& room) {
    constexpr int longest = 32;  // of a number and the blank after it
    const auto put = [](char* at, auto number) {
        at = std::to_chars(at, at + longest - 1, number).ptr;
        *at = ' ';
        return at + 1;
    };
    const int width = parts_per_value(object.complex);
    room.resize((last - first) * (2 + width) * longest);
    char* at = room.data();
    char row[longest]{};
    Offset row_length = 0;
    auto row_end = object.offsets.begin();
    for (Offset e = first; e < last; ++e) {
        if (object.columns) {
            if (*row_end <= e) {
                row_end = row_end[1] > e ? row_end + 1 : std::upper_bound(row_end, object.offsets.end(), e);
                row_length = put(row, object.rows.first() + (row_end - object.offsets.begin())) - row;
            }
            std::memcpy(at, row, longest);
            at = put(at + row_length, object.indices[e] + 1);
        }
        for (const double part : object.parts.subspan(e * width, width)) at = put(at, part);
        at[-1] = '\n';
    }
    return {room.data(), at};
}

// A gzip file may be several members back to back (RFC 1952), so ranks and threads compress on their own.
std::string_view gzip_member(std::string_view text, HostArray<char>& packed) {
    constexpr int gzip_window = 15 + 16, memory_level = 8;
    z_stream stream{};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, memory_level, Z_DEFAULT_STRATEGY) !=
        Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, int (*)(z_stream*)> ender(&stream, deflateEnd);
    packed.resize(deflateBound(&stream, text.size()));
    stream.next_in = reinterpret_cast<const Bytef*>(text.data());
    stream.avail_in = text.size();
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = packed.size();
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END) system_failure("zlib could not compress the text");
    return {packed.data(), stream.total_out};
}

// Each thread holds one piece at a time, and appends it in its turn while the others work on theirs.
void append_entries(const Outgoing& object, Offset entries, bool gzip, const StagedFile::Append& append) {
    std::exception_ptr failure;
    std::atomic<bool> failed = false;
    const auto unless_failed = [&](auto step) {
        try {
            if (!failed) step();
        } catch (...) {
            if (!failed.exchange(true)) failure = std::current_exception();
        }
    };
#pragma omp parallel num_threads(object.rows.context().host().device().units)
    {
        HostArray<char> text, packed;
#pragma omp for ordered schedule(dynamic)
        for (Offset first = 0; first < entries; first += entries_per_piece) {
            std::string_view piece;
            unless_failed([&] {
                piece = entries_text(object, first, lesser(entries, first + entries_per_piece), text);
                if (gzip) piece = gzip_member(piece, packed);
            });
#pragma omp ordered
            unless_failed([&] { append(piece); });
        }
    }
    if (failure) std::rethrow_exception(failure);
}

void write_object(const StagedFile& file, const Outgoing& object, bool gzip) {
    const Context& context = file.context();
    const Offset entries = std::ssize(object.parts) / parts_per_value(object.complex);
    const Offset all_entries = context.communicator().sum(entries);
    file.write_in_order([&](const StagedFile::Append& append) {
        if (context.rank() == 0) {
            const std::string header = header_text(object, all_entries);
            HostArray<char> packed;
            append(gzip ? gzip_member(header, packed) : header);
        }
        append_entries(object, entries, gzip, append);
    });
}

}  // namespace

void write_matrix_market(const StagedFile& file, std::span<const Outgoing> objects) {
    write_object(file, objects[0], /*gzip=*/false);
}

void write_matrix_market_gzip(const StagedFile& file, std::span<const Outgoing> objects) {
    write_object(file, objects[0], /*gzip=*/true);
}

}  // namespace halosolve::io
