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
    Origin* origins;

    HALOSOLVE_HD void operator()(Index row, Index k, Index column, char& /*value*/) const {
        const Offset e = offsets[row] + k;
        rows[e] = row_names ? row_names[row] : row;
        columns[e] = column;
        origins[e] = static_cast<Origin>(e);
    }
};

struct FetchRow {
    const Index* rows;
    const Origin* origins;
    Index* indices;
    HALOSOLVE_HD void operator()(Offset e) const { indices[e] = rows[origins[e]]; }
};

}  // namespace

Transposer::Transposer(const PatternView& A, Format format, const Index* rows, Index all_rows)
    : source_(A, 1, RowOrder::kept) {
    const Stream& stream = A.stream;
    const Offset entries = source_.slots;
    constexpr Offset most = std::numeric_limits<Origin>::max();
    if (entries > most) bad_input("a rank has {} entries, and can transpose at most {}", entries, most);
    source_.lengths = {};

    Buffer<Index> row(stream, entries), indices(stream, entries);
    origins_ = Buffer<Origin>(stream, entries);
    for_each_entry(A, ListEntry{source_.starts.data(), rows, row.data(), indices.data(), origins_.data()});
    sort_pairs(indices, origins_, A.columns);
    offsets_ = Buffer<Offset>(stream, Offset{A.columns} + 1);
    find_group_starts(indices, offsets_);
    for_each(stream, entries, FetchRow{row.data(), origins_.data(), indices.data()});
    row = {};
    pattern_ = std::make_shared<SparsePattern>(stream, RowRanges{A.columns, all_rows, offsets_.data(), indices.data()},
                                               format);
}

}  // namespace halosolve
