#include <halosolve/distribution/expansion.hpp>
#include <halosolve/distribution/given_array.hpp>
#include <halosolve/kernels/select.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

using Form = GivenPattern::Form;

struct Position {
    GlobalIndex row, column;  // either is negative if there is no entry
};

// Where each given value belongs. A triplet or an entry of CSR is a block of 1.
struct Positions {
    const GlobalIndex* block_rows;  // of each block; null for elements
    const GlobalIndex* indices;     // the column of each block, or the indices of the elements
    Origin size;
    bool column_major;
    Stored stored;

    // In 32 bits, since division is slow.
    HALOSOLVE_HD Position of_value(Origin g) const {
        const Origin line = g / size, block = line / size, slow = line - block * size, fast = g - line * size;
        const Origin i = column_major ? fast : slow, j = column_major ? slow : fast;
        if (!block_rows) return {indices[block * size + i], indices[block * size + j]};
        return {block_rows[block] * size + i, indices[block] * size + j};
    }

    // With a triangle, each value has two candidates: itself, then its mirror image.
    HALOSOLVE_HD int copies() const { return stored == Stored::all ? 1 : 2; }
    HALOSOLVE_HD Origin source(Offset candidate) const { return static_cast<Origin>(candidate >> (copies() - 1)); }
    HALOSOLVE_HD Position of_candidate(Offset candidate) const {
        const Position at = of_value(source(candidate));
        if (stored == Stored::all) return at;
        const bool mirrored = (candidate & 1) != 0;
        if (at.row == at.column ? mirrored : (at.row > at.column) != (stored == Stored::lower)) return {-1, -1};
        return mirrored ? Position{at.column, at.row} : at;
    }
};

struct IsEntry : Positions {
    HALOSOLVE_HD bool operator()(Offset candidate) const {
        const Position at = of_candidate(candidate);
        return at.row >= 0 && at.column >= 0;
    }
};

template <class I>
struct WriteTriplet : Positions {
    SubsetView entries;
    I *rows, *columns;
    Origin* sources;

    HALOSOLVE_HD void operator()(Offset candidate) const {
        if (!entries.contains(candidate)) return;
        const Offset e = entries.position(candidate);
        const Position at = of_candidate(candidate);
        rows[e] = static_cast<I>(at.row);
        columns[e] = static_cast<I>(at.column);
        if (sources) sources[e] = source(candidate);
    }
};

struct ListRows {
    const Offset* offsets;
    const GlobalIndex* owned;
    int block;
    GlobalIndex* rows;

    HALOSOLVE_HD void operator()(Offset row) const {
        const Offset begin = offsets[row];
        warp::sum(offsets[row + 1] - begin, [&](Offset k) { rows[begin + k] = owned[row * block] / block; });
    }
};

struct FindWrongSide {
    const GlobalIndex *rows, *columns;
    bool lower;
    HALOSOLVE_HD First operator()(Offset i) const {
        return First::where(lower ? columns[i] > rows[i] : columns[i] < rows[i], i);
    }
};

// The caller's indices on the device, checked, and counted from 0.
class GivenIndices {
public:
    GivenIndices(const Partition& rows, const Partition& columns, const GivenPattern& given)
        : stream_(rows.context().stream()), given_(given), indices_(read_indices(stream_, given.minor)) {
        if (given.form == Form::elements) {
            check_elements(rows.size());
            return;
        }
        if (given.form == Form::triplets) {
            rows_ = read_indices(stream_, given.major);
        } else {
            const Buffer<Offset> offsets = read_offsets(rows, given.major, indices_.size(), given.block);
            rows_ = Buffer<GlobalIndex>(stream_, indices_.size());
            const Buffer<GlobalIndex> owned = rows.indices();
            for_each_warp(stream_, offsets.size() - 1,
                          ListRows{offsets.data(), owned.data(), given.block, rows_.data()});
        }
        check_blocks(rows.size() / given.block, columns.size() / given.block);
    }

    Positions positions() const {
        return {rows_.data(), indices_.data(), static_cast<Origin>(given_.block), given_.convention.column_major,
                given_.convention.stored};
    }

private:
    GlobalIndex as_given(const Indices& array, First at) const { return index_at(stream_, {&array, 1}, at.index); }

    void check_elements(GlobalIndex rows) const {
        constexpr GlobalIndex any = std::numeric_limits<GlobalIndex>::lowest();
        const First bad = for_each(stream_, indices_.size(), FindOutside{indices_.data(), any, rows});
        if (!bad.found()) return;
        const int base = given_.convention.base;
        bad_input("element {} has the index {}, but the matrix has {} rows, numbered from {}",
                  bad.index / given_.block + base, as_given(given_.minor, bad), rows, base);
    }

    void check_blocks(GlobalIndex rows, GlobalIndex columns) const {
        const int base = given_.convention.base;
        const char* kind = given_.block > 1 ? "block " : "";
        const Offset count = indices_.size();
        if (const First bad = for_each(stream_, count, FindOutside{rows_.data(), 0, rows}); bad.found()) {
            bad_input("entry {} is in row {}, but the matrix has {} rows, numbered from {}", bad.index + base,
                      as_given(given_.major, bad), rows, base);
        }
        if (const First bad = for_each(stream_, count, FindOutside{indices_.data(), 0, columns}); bad.found()) {
            bad_input("{0}row {1} has an entry in {0}column {2}, but the matrix has {3} {0}columns, numbered from {4}",
                      kind, rows_.at(bad.index) + base, as_given(given_.minor, bad), columns, base);
        }
        if (given_.convention.stored == Stored::all) return;
        const bool lower = given_.convention.stored == Stored::lower;
        if (const First bad = for_each(stream_, count, FindWrongSide{rows_.data(), indices_.data(), lower});
            bad.found()) {
            bad_input("{0}row {1} has an entry in {0}column {2}, but only the {3} triangle was declared", kind,
                      rows_.at(bad.index) + base, as_given(given_.minor, bad), lower ? "lower" : "upper");
        }
    }

    const Stream& stream_;
    const GivenPattern& given_;
    Buffer<GlobalIndex> indices_, rows_;
};

template <class I>
struct Expanded {
    Buffer<I> rows, columns;
    Buffer<Origin> sources;  // ascending; empty if each triplet has the value at its own place
};

template <class I>
Expanded<I> expand(const Partition& rows, const Partition& columns, const GivenPattern& given) {
    const Stream& stream = rows.context().stream();
    require_sortable(stream, given.values);
    const GivenIndices indices(rows, columns, given);
    const Positions positions = indices.positions();
    const Offset candidates = given.values * positions.copies();
    const Subset entries = select(stream, candidates, IsEntry{positions});
    const Offset n = entries.size;
    const bool one_for_one = positions.copies() == 1 && n == given.values;
    Expanded<I> triplets{{stream, n}, {stream, n}, {stream, one_for_one ? 0 : n}};
    for_each(stream, candidates,
             WriteTriplet<I>{positions, entries.view(), triplets.rows.data(), triplets.columns.data(),
                             triplets.sources.data()});
    return triplets;
}

// Arrivals follow the given values, as they followed the triplets.
struct PointAtValue {
    const Origin* sources;
    Offset triplets, values;
    Origin* origins;

    HALOSOLVE_HD void operator()(Offset e) const {
        const Offset origin = origins[e];
        origins[e] = origin < triplets ? sources[origin] : static_cast<Origin>(values + (origin - triplets));
    }
};

void point_at_values(const Context& context, const Buffer<Origin>& sources, Offset values, RawRows& raw) {
    const Stream& stream = context.stream();
    require_sortable(stream, values + raw.migration->route.received());
    if (raw.origins.empty()) raw.origins = number_entries(stream, raw.columns.codes.size());
    for_each(stream, raw.origins.size(), PointAtValue{sources.data(), sources.size(), values, raw.origins.data()});
    raw.migration->leaving = pick_to_host(context, sources.data(), raw.migration->leaving);
}

template <class I>
RawRows through_triplets(const Partition& rows, const Partition& columns, const GivenPattern& given) {
    const Communicator& communicator = rows.context().communicator();
    const Expanded<I> triplets = communicator.agree([&] { return expand<I>(rows, columns, given); });
    RawRows raw = raw_rows_from_triplets(rows, columns, triplets.rows, triplets.columns);
    communicator.agree([&] {
        if (triplets.rows.size() == given.values && triplets.sources.empty()) return;
        point_at_values(rows.context(), triplets.sources, given.values, raw);
    });
    if (given.convention.hermitian) raw.hermitian_from = given.convention.stored;
    return raw;
}

}  // namespace

RawRows raw_rows_by_expansion(const Partition& rows, const Partition& columns, const GivenPattern& given) {
    const bool narrow = greater(rows.size(), columns.size()) <= std::numeric_limits<Index>::max();
    return narrow ? through_triplets<Index>(rows, columns, given) : through_triplets<GlobalIndex>(rows, columns, given);
}

}  // namespace halosolve
