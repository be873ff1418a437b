// A stable sort of the entries by column.
#include <halosolve/kernels/coordinates.hpp>
#include <halosolve/kernels/rows.hpp>
#include <halosolve/kernels/transpose.hpp>

namespace halosolve {
namespace {

struct ListEntry {
    const Offset* offsets;
    const Index* row_names;  // or null
    Index *rows, *columns;
    Origin *order, *places;
    SubsetView long_rows;
    const char *values, *long_values;  // a PatternView's count a byte for each
    Offset slots;

    HALOSOLVE_HD void operator()(Index row, Index k, Index column, const char& value) const {
        const Offset e = offsets[row] + k;
        rows[e] = row_names ? row_names[row] : row;
        columns[e] = column;
        order[e] = static_cast<Origin>(e);
        places[e] = static_cast<Origin>(long_rows.contains(row) ? slots + (&value - long_values) : &value - values);
    }
};

struct FetchEntry {
    const Index* rows;
    const Origin* places;
    Origin* origins;
    Index* indices;

    HALOSOLVE_HD void operator()(Offset e) const {
        indices[e] = rows[origins[e]];
        origins[e] = places[origins[e]];
    }
};

}  // namespace

Transposer::Transposer(const PatternView& A, Format format, const Index* rows, Index all_rows) {
    const Stream& stream = A.stream;
    constexpr Offset most = std::numeric_limits<Origin>::max();
    const Offset stored = A.slots + A.long_entries;
    if (stored > most) bad_input("a rank stores {} entries, and can transpose at most {}", stored, most);
    const Placement as_csr(A, 1, RowOrder::kept);
    const Offset entries = as_csr.slots;

    Buffer<Index> row(stream, entries), indices(stream, entries);
    Buffer<Origin> places(stream, entries);
    origins_ = Buffer<Origin>(stream, entries);
    for_each_entry(A, ListEntry{as_csr.starts.data(), rows, row.data(), indices.data(), origins_.data(), places.data(),
                                A.long_rows.members, A.all_values(), A.long_rows.entries.values, A.slots});
    sort_pairs(indices, origins_, A.columns);
    offsets_ = Buffer<Offset>(stream, Offset{A.columns} + 1);
    find_group_starts(indices, offsets_);
    for_each(stream, entries, FetchEntry{row.data(), places.data(), origins_.data(), indices.data()});
    row = {};
    places = {};
    pattern_ = std::make_shared<SparsePattern>(stream, RowRanges{A.columns, all_rows, offsets_.data(), indices.data()},
                                               format);
}

}  // namespace halosolve
