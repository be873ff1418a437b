// Chooses a matrix's layout, and packs the simple ones.
#include <algorithm>

#include <halosolve/kernels/rows.hpp>
#include <halosolve/kernels/searches.hpp>
#include <halosolve/kernels/select.hpp>
#include <halosolve/kernels/slice_packing.hpp>
#include <halosolve/kernels/sparse_pattern.hpp>

namespace halosolve {
namespace {

constexpr Offset piece_length = LongRowsView<double>::piece_length;
// A thread for each row needs tens of thousands of them to fill a GPU. With fewer, the longest row sets the time.
constexpr Index few_rows = 32768;

struct RowCensus {
    Offset entries = 0, occupied_rows = 0;
    Offset lane_steps = 0;  // 32 times the longest of each 32 rows: the work of a thread for each row
    Index longest = 0;

    HALOSOLVE_HD RowCensus operator+(RowCensus o) const {
        return {entries + o.entries, occupied_rows + o.occupied_rows, lane_steps + o.lane_steps,
                greater(longest, o.longest)};
    }
};

struct CountRows {
    RowRanges ranges;

    HALOSOLVE_HD RowCensus operator()(Offset slice) const {
        RowCensus census = warp::sum(warp_size, [&](Offset lane) {
            const Index length = ranges.length(slice * warp_size + lane);
            return RowCensus{length, length > 0 ? 1 : 0, 0, length};
        });
        census.lane_steps = Offset{warp_size} * census.longest;
        return census;
    }
};

RowCensus take_census(const Stream& stream, const RowRanges& ranges) {
    if (ranges.rows == 0) return {};
    return for_each_warp(stream, ceil_div(ranges.rows, warp_size), CountRows{ranges});
}

// Slices with rows stored apart take three launches, which is most of a small product's time; CSR takes one.
bool launches_count(const Stream& stream, Index rows, const RowCensus& census) {
    return stream.on_gpu() && rows < 131072 && has_short_rows(rows, census.entries, true);
}

Index long_row_limit(const Stream& stream, Index rows, const RowCensus& census, Format format) {
    const Offset mean = ceil_div(census.entries, std::max<Offset>(1, census.occupied_rows));
    // Where several threads share each row, it must be longer to be worth two more kernels.
    const int least_if_shared = std::max(256, 32 * lanes_for_a_row(stream, rows, 0));
    const bool lane_for_each = format != Format::csr || (launches_count(stream, rows, census) &&
                                                         (rows >= few_rows || census.longest > least_if_shared));
    // Where some are stored apart in any case, a GPU stores more so, since one lane's long row holds up its warp.
    const int least_for_a_lane = stream.on_gpu() && census.longest > 64 ? 32 : 64;
    const int least = lane_for_each ? least_for_a_lane : least_if_shared;
    return static_cast<Index>(std::clamp<Offset>(4 * mean, least, max_slice_width));
}

// `census` leaves out the rows that would be too long for a slice, and `whole` does not.
Format choose_format(const Stream& stream, const RowRanges& ranges, const RowCensus& whole, const RowCensus& census) {
    const Index rows = ranges.rows;
    const bool shared_in_one_launch =
        stream.on_gpu() && whole.longest > 16 && whole.longest <= long_row_limit(stream, rows, whole, Format::csr);
    const bool few_long_rows = rows < few_rows && (census.entries > Offset{32} * rows || shared_in_one_launch);
    const bool lanes_idle = 3 * (census.entries + rows) < census.lane_steps;
    const bool spares_launches =
        !ranges.compact && census.entries < whole.entries && launches_count(stream, rows, census);
    return few_long_rows || spares_launches || lanes_idle ? Format::csr : Format::sliced;
}

struct IsLong {
    RowRanges ranges;
    HALOSOLVE_HD bool operator()(Offset row) const { return ranges.full_length(row) > ranges.longest; }
};

struct MeasureLongRow {
    RowRanges ranges;
    const Index* rows;
    Offset* lengths;
    Offset* pieces;

    HALOSOLVE_HD Sums<Offset, 2> operator()(Offset i) const {
        lengths[i] = ranges.full_length(rows[i]);
        pieces[i] = ceil_div(lengths[i], piece_length);
        return {{lengths[i], pieces[i]}};
    }
};

// Copies the columns of the listed rows.
struct CopyColumn {
    RowRanges ranges;
    const Index* rows;
    const Offset* offsets;
    Index* indices;

    HALOSOLVE_HD void operator()(Offset e, Offset i) const {
        indices[e] = ranges.indices[ranges.begin(rows[i]) + e - offsets[i]];
    }
};

LongPattern pack_long_rows(const Stream& stream, const RowRanges& ranges) {
    LongPattern pattern;
    pattern.rows = select_rows(stream, ranges.rows, IsLong{ranges});
    const Offset count = pattern.rows.size;
    const Index* rows = pattern.rows.list.data();
    pattern.offsets = Buffer<Offset>(stream, count + 1);
    pattern.first_piece = Buffer<Offset>(stream, count + 1);
    const auto totals =
        for_each(stream, count, MeasureLongRow{ranges, rows, pattern.offsets.data(), pattern.first_piece.data()});
    counts_to_offsets(pattern.offsets);
    counts_to_offsets(pattern.first_piece);
    pattern.indices = Buffer<Index>(stream, totals[0]);
    pattern.pieces = totals[1];
    pattern.row_of_piece = Buffer<Index>(stream, pattern.pieces);
    for_each_in_rows(stream, pattern.pieces, pattern.first_piece.data(), count,
                     StorePlace<Index>{pattern.row_of_piece.data()});
    for_each_in_rows(stream, totals[0], pattern.offsets.data(), count,
                     CopyColumn{ranges, rows, pattern.offsets.data(), pattern.indices.data()});
    return pattern;
}

template <class Length>
struct StoreLength {
    RowRanges ranges;
    Length* lengths;
    HALOSOLVE_HD void operator()(Offset row) const { lengths[row] = ranges.length(row); }
};

// Entry k of a row goes to first + k * step: CSR's offsets and 1, or for ELL the row and the number of rows.
struct CopyRow {
    RowRanges ranges;
    const Offset* offsets;
    Index* indices;

    HALOSOLVE_HD void operator()(Offset row) const {
        const Offset first = offsets ? offsets[row] : row, step = offsets ? 1 : ranges.rows;
        const Index length = ranges.length(row);
        const Index* columns = ranges.indices + ranges.begin(row);
        for (Index k = 0; k < length; ++k) indices[first + k * step] = columns[k];
    }
};

CsrPattern pack_csr(const Stream& stream, const RowRanges& ranges, Offset entries) {
    CsrPattern csr{Buffer<Offset>(stream, Offset{ranges.rows} + 1), Buffer<Index>(stream, entries)};
    for_each(stream, ranges.rows, StoreLength<Offset>{ranges, csr.offsets.data()});
    counts_to_offsets(csr.offsets);
    for_each(stream, ranges.rows, CopyRow{ranges, csr.offsets.data(), csr.indices.data()});
    return csr;
}

EllPattern pack_ell(const Stream& stream, const RowRanges& ranges, Index width) {
    EllPattern ell{Buffer<Index>(stream, ranges.rows), Buffer<Index>(stream, Offset{ranges.rows} * width)};
    for_each(stream, ranges.rows, StoreLength<Index>{ranges, ell.lengths.data()});
    for_each(stream, ranges.rows, CopyRow{ranges, nullptr, ell.indices.data()});
    return ell;
}

}  // namespace

const char* to_string(Format format) {
    constexpr const char* names[] = {"auto", "csr", "ell", "sliced"};
    return names[static_cast<int>(format)];
}

SparsePattern::SparsePattern(Stream owner, RowRanges ranges, Format wanted)
    : stream(std::move(owner)), format(wanted), rows(ranges.rows), columns(ranges.columns) {
    const RowCensus whole = take_census(stream, ranges);
    entries = whole.entries;
    const auto without_long_rows = [&] {
        ranges.longest = long_row_limit(stream, rows, whole, format);
        return whole.longest > ranges.longest ? take_census(stream, ranges) : whole;
    };
    RowCensus census = without_long_rows();
    if (format == Format::automatic) {
        format = choose_format(stream, ranges, whole, census);
        if (format == Format::csr) census = without_long_rows();
    }
    if (whole.longest > ranges.longest) long_rows = pack_long_rows(stream, ranges);

    if (format == Format::sliced) {
        sliced = pack_slices(stream, ranges, main_values);
        // A slice has a word for each entry only if its columns span more pages than it can name.
        scattered = columns > 65536 && 10 * sliced.words.size() > 9 * entries;
        // A smaller matrix stays in cache between products, and on a CPU the second read costs more than it saves.
        const bool square_on_gpu = stream.on_gpu() && rows == columns;
        sliced.may_mirror = square_on_gpu && main_values >= Offset{1} << 22;
        // Gathering x then takes the time, and goes faster with no idle lanes.
        if (scattered && square_on_gpu && wanted == Format::automatic && has_short_rows(rows, main_values, false)) {
            format = Format::csr;
            sliced = {};
        }
    }
    if (format == Format::csr) {
        csr = pack_csr(stream, ranges, census.entries);
        main_values = census.entries;
    } else if (format == Format::ell) {
        ell = pack_ell(stream, ranges, census.longest);
        main_values = ell.indices.size();
    }
}

Offset SparsePattern::bytes() const {
    return csr.offsets.bytes() + csr.indices.bytes() + ell.lengths.bytes() + ell.indices.bytes() +
           sliced.slices.bytes() + sliced.words.bytes() + long_rows.rows.bytes() + long_rows.rows.list.bytes() +
           long_rows.offsets.bytes() + long_rows.first_piece.bytes() + long_rows.row_of_piece.bytes() +
           long_rows.indices.bytes();
}

}  // namespace halosolve
