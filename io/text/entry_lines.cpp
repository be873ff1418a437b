#include <algorithm>

#include <fmt/core.h>
#include <omp.h>

#include <halosolve/io/text/entry_lines.hpp>

namespace halosolve::io {
namespace {

constexpr Offset piece_bytes = Offset{1} << 19;

void parse_piece(const std::function<std::string_view()>& piece, const ParseLine& parse, Parsed& shared) noexcept {
    Parsed out{std::move(shared.entries), 0, 0, nullptr};  // on this thread's stack, away from others' cache lines
    out.entries.rows.resize(0);
    out.entries.columns.resize(0);
    out.entries.parts.clear();
    try {
        Fields fields(piece());
        for (out.at_a_line = true; !fields.done(); ++out.lines) {
            if (!fields.line_done()) {
                parse(fields, out.entries);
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

// Moves the pieces' entries to the end of `all`. With `growth`, that first gets room for so many times its new size.
void append(const std::vector<Parsed>& pieces, RawEntries& all, std::optional<double> growth,
            [[maybe_unused]] int threads) {
    struct Sizes {
        Offset indices, parts;
    };
    std::vector<Sizes> starts{{all.rows.size(), std::ssize(all.parts)}};
    GlobalIndex largest_row = 0, largest_column = 0;
    for (const Parsed& piece : pieces) {
        const Sizes start = starts.back();
        starts.push_back({start.indices + piece.entries.rows.size(), start.parts + std::ssize(piece.entries.parts)});
        largest_row = greater(largest_row, piece.entries.rows.limit());
        largest_column = greater(largest_column, piece.entries.columns.limit());
    }
    const Sizes end = starts.back();
    if (growth) {
        all.rows.reserve(static_cast<Offset>(*growth * static_cast<double>(end.indices)));
        all.columns.reserve(static_cast<Offset>(*growth * static_cast<double>(end.indices)));
        all.parts.reserve(static_cast<Offset>(*growth * static_cast<double>(end.parts)));
    }
    all.rows.resize(end.indices, largest_row);
    all.columns.resize(end.indices, largest_column);
    all.parts.resize(end.parts);
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (pieces.size() > 1)
    for (std::size_t k = 0; k < pieces.size(); ++k) {
        const RawEntries& piece = pieces[k].entries;
        all.rows.assign(starts[k].indices, piece.rows);
        all.columns.assign(starts[k].indices, piece.columns);
        std::copy(piece.parts.begin(), piece.parts.end(), all.parts.begin() + starts[k].parts);
    }
}

Lines open_share(const Context& context, const TextRange& range, Offset expected_lines) {
    Lines lines(range.file);
    lines.keep_share(range.start.byte, range.end, context.rank(), context.ranks(), expected_lines);
    return lines;
}

std::string promise_of(const TextRange& range, Offset entries) {
    return fmt::format("line {}: promises {} entries", range.start.lines, entries);
}

void require_entries(const TextShare& share, const TextRange& range, Offset entries) {
    if (share.total >= entries) return;
    bad_input_everywhere("line {}: the file ends after {} of the {} entries that line {} promises", share.last_line,
                         share.total, entries, range.start.lines);
}

}  // namespace

void Parsed::rethrow(Offset earlier_lines) const {
    if (!at_a_line) std::rethrow_exception(failure);
    about(fmt::format("line {}", earlier_lines + lines + 1), [&] { std::rethrow_exception(failure); });
}

void parse_lines(const Context& context, Lines& lines, const ParseLine& parse, Offset most, ReadProgress& progress,
                 Parsed& all) {
    const int threads = context.host().device().units;
    // Blocks grow, so that a short file takes little memory, and in a long one threads seldom wait for each other.
    const int most_pieces = threads == 1 ? 1 : greater(threads, lesser(32 * threads, 256));
    std::vector<Parsed> pieces;
    // A thread reads its own piece of plain text, which is then in its cache. Gzipped text comes in one stream.
    std::vector<std::optional<Lines>> readers(threads);
    for (int count = 1; !all.exceeds(most); count = lesser(2 * count, most_pieces)) {
        const std::string_view block = lines.gzipped() ? lines.next_block(count * piece_bytes) : "";
        const auto range =
            lines.gzipped() ? std::pair<Offset, Offset>(0, block.size()) : lines.hand_out(count * piece_bytes);
        const Offset bytes = range.second - range.first;
        if (bytes == 0) break;
        const auto text_of = [&](int k) {
            if (lines.gzipped()) return piece_of(block, k, count);
            std::optional<Lines>& reader = readers[omp_get_thread_num()];
            if (!reader) reader.emplace(lines.file());
            reader->keep_bytes(range.first + bytes * k / count, range.first + bytes * (k + 1) / count);
            return reader->next_block(piece_bytes);
        };
        pieces.resize(count);
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (count > 1)
        for (int k = 0; k < count; ++k) parse_piece([&] { return text_of(k); }, parse, pieces[k]);
        const Offset earlier_lines = all.lines;
        for (const Parsed& piece : pieces) {
            all.lines += piece.lines;
            all.count += piece.count;
            all.failure = piece.failure;
            all.at_a_line = piece.at_a_line;
            if (all.failure) return;
            lines.account_for(greater(piece.count, std::ssize(piece.entries.parts)));
        }
        progress.advance(lines.shared_by_lines() ? all.lines - earlier_lines : bytes);
        // Room follows from the text so far. Pages that stay untouched cost nothing, so it errs on the high side.
        const bool first = all.entries.parts.empty() && all.count > 0;
        const double by_header = static_cast<double>(most) / static_cast<double>(all.count);
        append(pieces, all.entries,
               first ? std::optional(lesser(1.25 / progress.share(), by_header + 0.01)) : std::nullopt, threads);
    }
}

Offset lines_before(const std::filesystem::path& file, Offset byte) {
    Lines lines(file);
    lines.keep_bytes(0, byte);
    Offset count = 0;
    for (std::string_view block; !(block = lines.next_block(piece_bytes)).empty();) {
        count += std::count(block.begin(), block.end(), '\n');
    }
    return count;
}

TextShare read_lines(const Context& context, const TextRange& range, const ParseLine& parse, Offset most,
                     const std::string& promise, const ReadOptions& options) {
    const Communicator& communicator = context.communicator();
    Parsed mine;
    communicator.agree([&] {
        Lines lines = open_share(context, range, most);
        ReadProgress progress(options, lines.share_size());
        parse_lines(context, lines, parse, most, progress, mine);
    });
    const bool too_many = mine.exceeds(most);
    const Offset earlier_lines = range.start.lines + communicator.sum_below(mine.lines);
    TextShare share{std::move(mine.entries),
                    communicator.sum_below(mine.count),
                    mine.count,
                    mine.lines,
                    communicator.sum(mine.count),
                    range.start.lines + communicator.sum(mine.lines)};
    // The lowest rank that fails is reported. Those below it have counted all their lines, unless they had too many.
    communicator.agree([&] {
        if (share.first + share.count > most || too_many) bad_input("{}, but the file has more", promise);
        if (mine.failure) mine.rethrow(earlier_lines);
    });
    return share;
}

TextShare read_entry_lines(const Context& context, const TextRange& range, const ParseLine& parse, Offset entries,
                           const ReadOptions& options) {
    TextShare share = read_lines(context, range, parse, entries, promise_of(range, entries), options);
    require_entries(share, range, entries);
    return share;
}

TextPlace find_end_of_entries(const Context& context, const TextRange& range, Offset entries, Offset more) {
    if (entries == 0) return range.start;
    const ParseLine skip = [](Fields& line, RawEntries& /*out*/) { line.skip_fields(); };
    const std::string promise = fmt::format("{} and at most {} lines after them", promise_of(range, entries), more);
    const TextShare share = read_lines(context, range, skip, entries + more, promise, {});
    require_entries(share, range, entries);

    // The ranks before the one with the last entry give their lines, and that one its lines up to there.
    const TextPlace mine = context.communicator().agree([&] {
        if (share.first >= entries) return TextPlace{};
        if (share.first + share.count < entries) return TextPlace{0, share.lines};
        Lines lines = open_share(context, range, entries + more);
        Offset passed = 0;
        for (Offset seen = share.first; seen < entries; ++passed) {
            const auto line = lines.next();
            if (!line) bad_input("has changed while it was read");
            if (!Fields(*line).line_done()) ++seen;
            lines.account_for(1);
        }
        return TextPlace{lines.position(), passed};
    });
    return TextPlace{0, range.start.lines} + context.communicator().sum(mine);
}

}  // namespace halosolve::io
