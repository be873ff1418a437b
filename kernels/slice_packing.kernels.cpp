#include <halosolve/kernels/for_each.hpp>
#include <halosolve/kernels/primitives.hpp>
#include <halosolve/kernels/slice_packing.hpp>
#include <halosolve/kernels/twins.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

constexpr Index past_the_end = std::numeric_limits<Index>::max();

// The 32 rows of a slice.
struct SliceRows {
    warp::Lanes<const Index*> columns;
    warp::Lanes<Index> length;
    Index first_row;

    HALOSOLVE_HD SliceRows(const RowRanges& ranges, Offset slice) : first_row(static_cast<Index>(slice * warp_size)) {
        warp::each([&](int lane) {
            length[lane] = ranges.length(first_row + lane);
            if (length[lane] > 0) columns[lane] = ranges.indices + ranges.begin(first_row + lane);
        });
    }

    // Merges the rows by key(lane, column): calls visit(step, key, lanes) for the least key next in any row, and moves
    // those lanes on, with Repeats past all their entries with that key. Returns the number of steps, or limit + 1.
    template <bool Repeats, class Key, class Visit>
    HALOSOLVE_HD int merge(int limit, Key key, Visit visit) {
        warp::Lanes<Index> k, next;
        const auto look = [&](int lane) {
            next[lane] = k[lane] < length[lane] ? key(lane, columns[lane][k[lane]]) : past_the_end;
        };
        warp::each(look);
        for (int step = 0; step <= limit; ++step) {
            const Index least = warp::min([&](int lane) { return next[lane]; });
            if (least == past_the_end) return step;
            visit(step, least, warp::ballot([&](int lane) { return next[lane] == least; }));
            warp::each([&](int lane) {
                if (next[lane] != least) return;
                do {
                    ++k[lane];
                    look(lane);
                } while (Repeats && next[lane] == least);
            });
        }
        return limit + 1;
    }

    template <class Visit>
    HALOSOLVE_HD int merge_diagonals(int limit, Visit visit) {
        return merge<false>(
            limit, [&](int lane, Index column) { return column - (first_row + lane); }, visit);
    }
    template <class Visit>
    HALOSOLVE_HD int merge_pages(Visit visit) {
        return merge<true>(
            max_pages, [](int /*lane*/, Index column) { return column >> page_bits; }, visit);
    }
};

struct Ignore {
    HALOSOLVE_HD void operator()(int /*step*/, Index /*key*/, Mask /*lanes*/) const {}
};

// Chooses each slice's kind, and counts its values and words. Returns those, and 1 for a slice of diagonals.
struct PlanSlice {
    RowRanges ranges;
    Slice* slices;
    Offset* values;
    Offset* words;

    HALOSOLVE_HD Sums<Offset, 3> operator()(Offset s) const {
        SliceRows rows(ranges, s);
        const Index width = -warp::min([&](int lane) { return -rows.length[lane]; });
        const Index entries = warp::sum(warp_size, [&](Offset lane) { return rows.length[static_cast<int>(lane)]; });

        // Diagonals pay while they add few steps, and take no more bytes than 16-bit columns would.
        const int most_diagonals = lesser(width + width / 2 + 2, entries / 4 + width / 2 + 2);
        const int diagonals = ranges.compress ? rows.merge_diagonals(most_diagonals, Ignore{}) : past_the_end;
        Slice slice{};
        Offset size = 0;
        if (diagonals <= most_diagonals) {
            slice = Slice::of(SliceKind::diagonals, diagonals, 0);
            size = Offset{2} * slice.padded_slots();
        } else {
            const int pages = ranges.compress ? rows.merge_pages(Ignore{}) : past_the_end;
            const bool paged = pages <= max_pages && pages < entries / 2;
            slice = paged ? Slice::of(SliceKind::paged, width, pages) : Slice::of(SliceKind::plain, width, 0);
            size = round_up(slice.columns_begin() + (paged ? (entries + 1) / 2 : entries), Slice::pattern_unit);
        }
        warp::once([&] {
            slices[s] = slice;
            values[s] = entries;
            words[s] = size;
        });
        return {{entries, size, slice.kind() == SliceKind::diagonals && entries > 0 ? 1 : 0}};
    }
};

struct FillSlice {
    RowRanges ranges;
    const Offset* value_offsets;
    const Offset* word_offsets;  // from word_offsets[0] on
    Slice* slices;
    Index* all_words;

    HALOSOLVE_HD void operator()(Offset s) const {
        SliceRows rows(ranges, s);
        Slice slice = slices[s];
        slice.values = value_offsets[s];
        slice.first_quad = static_cast<std::uint32_t>((word_offsets[s] - word_offsets[0]) / Slice::pattern_unit);
        warp::once([&] { slices[s] = slice; });
        Index* words = all_words + slice.pattern();
        if (slice.kind() == SliceKind::diagonals) {
            fill_diagonals(rows, slice, words);
        } else {
            fill_columns(rows, slice, words);
        }
    }

    HALOSOLVE_HD static void fill_diagonals(SliceRows& rows, Slice slice, Index* words) {
        const auto set_slot = [&](int slot, Index diagonal, Mask lanes) {
            warp::once([&] {
                words[Offset{2} * slot] = diagonal;
                words[2 * slot + 1] = static_cast<Index>(lanes);
            });
        };
        int slot = rows.merge_diagonals(slice.slots(), set_slot);
        for (; slot < slice.padded_slots(); ++slot) set_slot(slot, 0, 0);
    }

    HALOSOLVE_HD static void fill_columns(SliceRows& rows, Slice slice, Index* words) {
        Index* pages = words + slice.pages_begin();
        Index* columns = words + slice.columns_begin();
        const bool paged = slice.kind() == SliceKind::paged;
        if (paged) {
            rows.merge_pages([&](int number, Index page, Mask /*lanes*/) {
                warp::once([&] { pages[number] = page_shift(page, number); });
            });
        }
        warp::Lanes<int> number;  // a row meets its pages in the order of the merge
        for (int slot = 0, before = 0; slot < slice.padded_slots(); ++slot) {
            const Mask lanes = warp::ballot([&](int lane) { return slot < rows.length[lane]; });
            warp::once([&] { words[slot] = static_cast<Index>(lanes); });
            warp::each([&](int lane) {
                if (!has_lane(lanes, lane)) return;
                const Index column = rows.columns[lane][slot];
                const int at = before + lanes_below(lanes, lane);
                if (paged) {
                    while (pages[number[lane]] != page_shift(column >> page_bits, number[lane])) ++number[lane];
                    reinterpret_cast<PagedColumn*>(columns)[at] =
                        static_cast<PagedColumn>(column - pages[number[lane]]);
                } else {
                    columns[at] = column;
                }
            });
            before += count_lanes(lanes);
        }
    }
};

// Not where few slices could share, or where the whole matrix is a few cache lines for each multiprocessor anyway.
bool worth_sharing(const SlicedPattern& pattern) {
    return pattern.diagonal_slices >= std::max<Offset>(64, pattern.slices.size() / 16);
}

// The two things that slices of diagonals share; see find_twins().
struct SharePatterns {
    const Slice* slices;
    const Index* words;
    Slice* sharing;

    HALOSOLVE_HD Words words_of(Offset s) const {
        const Slice slice = slices[s];
        const Offset count = slice.kind() == SliceKind::diagonals ? Offset{2} * slice.padded_slots() : 0;
        return {reinterpret_cast<const Word*>(words + slice.pattern()), count};
    }
    HALOSOLVE_HD void link(Offset s, Offset twin) const {
        Slice slice = slices[s];
        slice.first_quad = slices[twin].first_quad;
        sharing[s] = slice;
    }
};

struct ShareValues {
    const Slice* slices;
    Offset slice_count, value_count;
    const Word* values;
    int words_per_value;
    Slice* borrowing;

    HALOSOLVE_HD Words words_of(Offset s) const {
        const Slice slice = slices[s];
        const Offset begin = slice.values;
        const Offset end = s + 1 < slice_count ? slices[s + 1].values : value_count;
        return {values + begin * words_per_value,
                slice.kind() == SliceKind::diagonals ? (end - begin) * words_per_value : 0};
    }
    HALOSOLVE_HD void link(Offset s, Offset twin) const {
        Slice slice = slices[s];
        slice.values = slices[twin].values;
        if (twin != s) slice.shape |= Slice::borrowed_bit;
        borrowing[s] = slice;
    }
};

}  // namespace

SlicedPattern pack_slices(const Stream& stream, const RowRanges& ranges, Offset& values) {
    const Offset count = ceil_div(ranges.rows, warp_size);
    SlicedPattern pattern{Buffer<Slice>(stream, count), {}};
    values = 0;
    if (count == 0) return pattern;

    Buffer<Offset> sizes(stream, 2 * count + 1);  // of the values, then of the words: one scan does both
    Offset* word_sizes = sizes.data() + count;
    const auto totals =
        for_each_warp(stream, count, PlanSlice{ranges, pattern.slices.data(), sizes.data(), word_sizes});
    if (totals[1] / Slice::pattern_unit > std::numeric_limits<std::uint32_t>::max()) {
        bad_input("a rank's {} entries need more than the 64 GiB of indices that the sliced format can hold",
                  totals[0]);
    }
    values = totals[0];
    pattern.words = Buffer<Index>(stream, totals[1]);
    pattern.diagonal_slices = totals[2];
    counts_to_offsets(sizes);
    for_each_warp(stream, count,
                  FillSlice{ranges, sizes.data(), word_sizes, pattern.slices.data(), pattern.words.data()});

    if (worth_sharing(pattern)) {
        Buffer<Slice> sharing(stream, count);
        Buffer<std::uint64_t> table(stream, twin_table_size(count));
        find_twins(table, count, SharePatterns{pattern.slices.data(), pattern.words.data(), sharing.data()});
        pattern.slices = std::move(sharing);
    }
    return pattern;
}

ValueSharing::ValueSharing(const Stream& stream, const SlicedPattern& pattern) {
    if (!worth_sharing(pattern)) return;
    borrowing_ = Buffer<Slice>(stream, pattern.slices.size());
    stream.copy(borrowing_.data(), pattern.slices.data(), borrowing_.bytes());
    table_ = Buffer<std::uint64_t>(stream, twin_table_size(pattern.slices.size()));
}

Offset ValueSharing::update(const SlicedPattern& pattern, const void* values, int value_bytes, Offset value_count) {
    if (table_.empty()) return 0;
    const Offset count = pattern.slices.size();
    const ShareValues share{pattern.slices.data(),
                            count,
                            value_count,
                            static_cast<const Word*>(values),
                            value_bytes / static_cast<int>(sizeof(Word)),
                            borrowing_.data()};
    const Offset borrowers = find_twins<true>(table_, count, share);
    if (borrowers == 0) table_ = {};
    return borrowers;
}

}  // namespace halosolve
