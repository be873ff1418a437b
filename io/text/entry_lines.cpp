#include <exception>

#include <fmt/core.h>

#include <halosolve/io/text/entry_lines.hpp>
#include <halosolve/io/text/lines.hpp>

namespace halosolve::io {
namespace {

constexpr Offset bytes_per_thread = Offset{1} << 20;

// The outcome of a run of lines. Parsing stops at the first bad one, which `lines` then leaves out.
struct Parsed {
    RawEntries entries;
    Offset count = 0, lines = 0;
    std::exception_ptr failure;
};

void parse_piece(std::string_view piece, const EntryLines& text, Parsed& shared) noexcept {
    Parsed out{std::move(shared.entries), 0, 0, nullptr};  // on this thread's stack, away from others' cache lines
    try {
        for (Fields fields(piece); !fields.done(); ++out.lines) {
            if (!fields.line_done()) {
                text.parse(fields, out.entries);
                ++out.count;
            }
            fields.next_line();
        }
    } catch (...) {
        out.failure = std::current_exception();
    }
    shared = std::move(out);
}

// Piece k of `pieces`, cut after newlines.
std::string_view piece_of(std::string_view block, std::size_t k, std::size_t pieces) {
    const auto cut = [&](std::size_t i) {
        return i == 0 ? 0 : lesser(block.find('\n', block.size() * i / pieces), block.size() - 1) + 1;
    };
    return block.substr(cut(k), cut(k + 1) - cut(k));
}

// Moves a piece's items over. Room for `expected` entries is set aside when the first ones show their width.
template <class T>
void drain(std::vector<T>& piece, Offset piece_entries, std::vector<T>& all, Offset expected) {
    if (all.empty() && piece_entries > 0) all.reserve(std::ssize(piece) / piece_entries * expected);
    all.insert(all.end(), piece.begin(), piece.end());
    piece.clear();
}

Parsed parse_share(const Context& context, const EntryLines& text) {
    Lines lines(text.file);
    for (Offset i = 0; i < text.header_lines; ++i) lines.next();
    lines.keep_share(context.rank(), context.ranks(), text.entries);
    // The file's size bounds what is believed of the header. Shares cut by bytes differ a little in entries.
    const Offset believed = lesser(text.entries, lines.file_bytes() / 4);
    const Offset expected = lesser(believed, (believed + believed / 4) / context.ranks());

    const int threads = context.host().device().units;
    std::vector<Parsed> pieces(threads);
    Parsed all;
    while (all.count <= text.entries) {
        const std::string_view block = lines.next_block(threads * bytes_per_thread);
        if (block.empty()) break;
#pragma omp parallel for num_threads(threads) schedule(static, 1)
        for (int k = 0; k < threads; ++k) parse_piece(piece_of(block, k, threads), text, pieces[k]);
        for (Parsed& piece : pieces) {
            all.lines += piece.lines;
            all.failure = piece.failure;
            if (all.failure) return all;
            all.count += piece.count;
            drain(piece.entries.rows, piece.count, all.entries.rows, expected);
            drain(piece.entries.columns, piece.count, all.entries.columns, expected);
            drain(piece.entries.parts, piece.count, all.entries.parts, expected);
        }
    }
    return all;
}

}  // namespace

TextShare read_entry_lines(const Context& context, const EntryLines& text) {
    const Communicator& communicator = context.communicator();
    Parsed mine = communicator.agree([&] { return parse_share(context, text); });
    const Offset last_good_line = text.header_lines + communicator.sum_below(mine.lines) + mine.lines;
    const Offset first = communicator.sum_below(mine.count), count = communicator.sum(mine.count);
    const Offset lines = text.header_lines + communicator.sum(mine.lines);
    // The lowest rank that fails is reported. Those below it have counted all their lines, unless they had too many.
    communicator.agree([&] {
        if (first + mine.count > text.entries) {
            bad_input("line {}: promises {} entries, but the file has more", text.header_lines, text.entries);
        }
        if (mine.failure)
            about(fmt::format("line {}", last_good_line + 1), [&] { std::rethrow_exception(mine.failure); });
    });
    if (count < text.entries) {
        bad_input_everywhere("line {}: the file ends after {} of the {} entries that line {} promises", lines, count,
                             text.entries, text.header_lines);
    }
    return {std::move(mine.entries), first, mine.count};
}

}  // namespace halosolve::io
