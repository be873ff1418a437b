// The half of assembly that depends on the pattern alone. From the caller's entries it makes
//
//   1. this rank's entries, grouped by row, with 32-bit column codes (RawRows);
//   2. canonical rows, whose columns ascend and are distinct, and a map back to the entries given (EntryMap);
//   3. the local and the halo part, packed, and the plan of the halo exchange (Assembly).
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <halosolve/distribution/entries.hpp>
#include <halosolve/distribution/partition.hpp>
#include <halosolve/halo/exchange.hpp>
#include <halosolve/kernels/primitives.hpp>
#include <halosolve/kernels/sparse_pattern.hpp>

namespace halosolve {

// Triplets that were given on one rank and belong to another. Arrivals count as given after the rank's own.
struct Migration {
    Route route;
    std::vector<Origin> leaving;  // where they stand among the given entries, in the route's order
};

// Codes keep the order of the global columns: the halo below the owned columns has the negative codes, the owned
// columns have 0 to n - 1, and the halo above follows.
struct ColumnCodes {
    Buffer<Index> codes;
    Buffer<GlobalIndex> halo_columns;  // ascending
    Index halo_below = 0;
};

struct RawRows {
    Buffer<Offset> offsets;
    ColumnCodes columns;
    Buffer<Origin> origins;  // where each entry was given; empty if that is where it stands
    std::optional<Migration> migration;
    bool canonical = false;               // known to be, so that it is not checked
    bool compress = true;                 // see RowRanges
    Stored hermitian_from = Stored::all;  // the triangle that was given, if the other is its conjugate
};

// Any form of entries.hpp, without its values.
struct GivenPattern {
    enum class Form { rows, triplets, elements };
    Form form;
    int block;      // the rows of a block or an element
    Indices major;  // the offsets of rows, or the row of each triplet
    Indices minor;  // the columns, or the indices of elements
    Offset values;
    Convention convention;
};

// Collective, as are the next two and the Assembly's constructor.
RawRows raw_rows(const Partition& rows, const Partition& columns, GivenPattern given);
// The two forms that the others are turned into, with arrays of the right sizes.
RawRows raw_rows_from_csr(const Partition& rows, const Partition& columns, const Indices& offsets,
                          const Indices& given);
RawRows raw_rows_from_triplets(const Partition& rows, const Partition& columns, const Indices& given_rows,
                               const Indices& given_columns);

// Ascending, and each once. None is negative.
Buffer<GlobalIndex> distinct(Buffer<GlobalIndex> all);

// Copies on the device, counted from 0. The offsets, of rows of blocks, are checked.
Buffer<GlobalIndex> read_indices(const Stream& stream, const Indices& given);
Buffer<Offset> read_offsets(const Partition& rows, const Indices& given, Offset entries, int block = 1);

// Canonical entry e sums the given entries origins[j] for runs[e] <= j < runs[e + 1]. Without runs j is e, and without
// origins the given entry is j.
struct EntryMap {
    Buffer<Origin> origins;
    Buffer<Origin> runs;
};

// Sorts the rows and merges their duplicates, if they need it.
EntryMap make_canonical(RawRows& raw);

// Which canonical entry stands at place k of a row of the local part or, with `rows`, of the halo part.
struct EntryFinder {
    RowRanges local;  // the canonical rows, with the halo entries at their ends trimmed off
    const Index* rows;

    HALOSOLVE_HD Offset operator()(Index row, Index k) const {
        if (!rows) return local.begin(row) + k;
        const Trim ends = local.trims[row];
        return k < ends.front ? local.offsets[rows[row]] + k
                              : local.offsets[rows[row] + 1] - ends.back + (k - ends.front);
    }
};

struct Assembly {
    Assembly(const Partition& rows, const Partition& columns, RawRows raw, Format format);

    EntryFinder local_finder() const;
    EntryFinder halo_finder() const;

    std::optional<Migration> migration;
    Stored hermitian_from;
    EntryMap map;
    Buffer<Offset> offsets;  // of the canonical rows
    RowSet halo_rows;
    Buffer<Trim> halo_entries;  // of each of those: how many lie before and after the owned columns
    Buffer<GlobalIndex> halo_columns;
    Buffer<GlobalIndex> halo_indices;  // of those positions, where they differ
    std::shared_ptr<const SparsePattern> local, halo;
    std::shared_ptr<const HaloPlan> plan;
};

// The owners of ascending positions, and how many each has.
std::vector<Neighbor> owners_of(const Partition& partition, const std::vector<GlobalIndex>& positions);
// The plan that brings in these ascending entries of a vector. Collective.
std::shared_ptr<const HaloPlan> plan_halo(const Partition& columns, const ConstView<GlobalIndex>& halo_columns);

// Throws where a rank has more entries than a sort can number.
void require_sortable(const Stream& stream, Offset entries);

// The origins 0, 1, 2, ... for a sort.
Buffer<Origin> number_entries(const Stream& stream, Offset entries);

// array[positions[k]] for each k, on the host, from an array on either device.
template <class T>
std::vector<T> pick_to_host(const Context& context, const T* array, const std::vector<Origin>& positions);

}  // namespace halosolve
