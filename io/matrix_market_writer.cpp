// Writes Matrix Market: a matrix as general coordinates, a vector as an array of one column. Numbers have the fewest
// digits that read back to the same bits.
#include <algorithm>
#include <charconv>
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

std::string entries_text(const Outgoing& object, Offset first, Offset last) {
    std::string text;
    const auto append = [&](auto number) {
        char digits[32];
        text.append(digits, std::to_chars(digits, std::end(digits), number).ptr).push_back(' ');
    };
    const int width = parts_per_value(object.complex);
    auto row_end = std::upper_bound(object.offsets.begin(), object.offsets.end(), first);
    for (Offset e = first; e < last; ++e) {
        if (object.columns) {
            while (*row_end <= e) ++row_end;
            append(object.rows.first() + (row_end - object.offsets.begin()));
            append(object.indices[e] + 1);
        }
        for (const double part : object.parts.subspan(e * width, width)) append(part);
        text.back() = '\n';
    }
    text.shrink_to_fit();
    return text;
}

// A gzip file may be several members back to back (RFC 1952), so ranks and threads compress on their own.
std::string gzip_member(std::string text) {
    constexpr int gzip_window = 15 + 16, memory_level = 8;
    z_stream stream{};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, memory_level, Z_DEFAULT_STRATEGY) !=
        Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, int (*)(z_stream*)> ender(&stream, deflateEnd);
    std::string packed(deflateBound(&stream, text.size()), '\0');
    stream.next_in = reinterpret_cast<const Bytef*>(text.data());
    stream.avail_in = text.size();
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = packed.size();
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END) system_failure("zlib could not compress the text");
    return packed.substr(0, stream.total_out);
}

void write_object(const StagedFile& file, const Outgoing& object, std::string (*encode)(std::string)) {
    const Context& context = file.context();
    const Offset entries = std::ssize(object.parts) / parts_per_value(object.complex);
    const Offset all_entries = context.communicator().sum(entries);
    file.write_in_order(context.communicator().agree([&] {
        const Offset count = ceil_div(entries, entries_per_piece);
        std::vector<std::string> pieces(count + 1);
        if (context.rank() == 0) pieces[0] = encode(header_text(object, all_entries));
        std::exception_ptr failure;
#pragma omp parallel for num_threads(context.host().device().units) schedule(dynamic)
        for (Offset k = 0; k < count; ++k) {
            try {
                const Offset first = k * entries_per_piece;
                pieces[k + 1] = encode(entries_text(object, first, lesser(entries, first + entries_per_piece)));
            } catch (...) {
#pragma omp critical
                failure = std::current_exception();
            }
        }
        if (failure) std::rethrow_exception(failure);
        return pieces;
    }));
}

}  // namespace

void write_matrix_market(const StagedFile& file, std::span<const Outgoing> objects) {
    write_object(file, objects[0], [](std::string text) { return text; });
}

void write_matrix_market_gzip(const StagedFile& file, std::span<const Outgoing> objects) {
    write_object(file, objects[0], gzip_member);
}

}  // namespace halosolve::io
