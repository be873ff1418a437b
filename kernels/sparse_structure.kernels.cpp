#include <halosolve/kernels/rows.hpp>
#include <halosolve/kernels/select.hpp>
#include <halosolve/kernels/sparse_structure.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

struct FindBadExtent {
    const Offset* offsets;  // null for ELL
    EllView<char> ell;
    Offset slots;

    HALOSOLVE_HD bool inside(Offset begin, Offset end) const { return 0 <= begin && begin <= end && end <= slots; }
    HALOSOLVE_HD bool fits(Offset row) const {
        if (offsets) return inside(offsets[row], offsets[row + 1]) && offsets[row + 1] - offsets[row] <= max_local_size;
        const Offset slice = row / ell.height, length = ell.lengths[row];
        const Offset begin = ell.starts ? ell.starts[slice] : 0, end = ell.starts ? ell.starts[slice + 1] : slots;
        return inside(begin, end) && length >= 0 && length * ell.height <= end - begin;
    }
    HALOSOLVE_HD First operator()(Offset row) const { return First::where(!fits(row), row); }
};

// The row in the upper half of the result, and the column in the lower.
struct FindBadColumn {
    Index columns;

    HALOSOLVE_HD First operator()(Index row, Index /*k*/, Index column, char& /*value*/) const {
        return First::where(column < 0 || column >= columns,
                            (GlobalIndex{row} << 32) + static_cast<std::uint32_t>(column));
    }
};

struct CountEntry {
    HALOSOLVE_HD Index operator()(Index /*row*/, Index /*k*/, Index /*column*/, char& /*value*/) const { return 1; }
};

struct NoteLength {
    Index* lengths;  // or null

    HALOSOLVE_HD Index operator()(Index row, Index length) const {
        if (lengths) lengths[row] = length;
        return length > 0 ? 1 : 0;
    }
};

struct HasEntries {
    const Index* lengths;
    HALOSOLVE_HD bool operator()(Offset row) const { return lengths[row] > 0; }
};

struct DiagonalSlot {
    HALOSOLVE_HD First operator()(Index row, Index k, Index column, char& /*value*/) const {
        return First::where(column == row, k);
    }
};

struct NoteDiagonal {
    Index columns;
    Index* slots;

    HALOSOLVE_HD Sums<First, 2> operator()(Index row, First first) const {
        const Index slot = row >= columns ? 0 : first.found() ? static_cast<Index>(first.index) : -1;
        if (slots) slots[row] = slot;
        return {{First::where(slot != 0, row), First::where(slot < 0, row)}};
    }
};

}  // namespace

void check(const PatternView& A, std::string_view label) {
    First extent;
    if (A.format != Format::sliced) {
        extent = for_each(A.stream, A.rows,
                          FindBadExtent{A.format == Format::csr ? A.csr.offsets : nullptr, A.ell, A.slots});
    }
    SparseView<char> sound = A;  // the rows before that one, which are safe to read
    if (extent.found()) sound.rows = static_cast<Index>(extent.index);
    if (const First bad = for_each_entry(sound, FindBadColumn{A.columns}); bad.found()) {
        bad_input("{}: row {} has an entry in column {}, but the matrix has {} columns, numbered from 0", label,
                  bad.index >> 32, static_cast<Index>(bad.index), A.columns);
    }
    if (extent.found()) {
        bad_input("{}: row {} has a negative length, or does not fit in its part of the {} slots", label, extent.index,
                  A.slots);
    }
}

Buffer<Index> row_lengths(const PatternView& A) {
    Buffer<Index> lengths(A.stream, A.rows);
    reduce_rows(A, CountEntry{}, NoteLength{lengths.data()});
    return lengths;
}

Index count_non_empty_rows(const PatternView& A) { return reduce_rows(A, CountEntry{}, NoteLength{nullptr}); }

Buffer<Index> non_empty_rows(const PatternView& A) {
    const Buffer<Index> lengths = row_lengths(A);
    return select_rows(A.stream, A.rows, HasEntries{lengths.data()}).list;
}

DiagonalFaults find_diagonal(const PatternView& A, Index* slots) {
    const Sums<First, 2> faults = reduce_rows(A, DiagonalSlot{}, NoteDiagonal{A.columns, slots});
    const auto row = [](First first) { return first.found() ? static_cast<Index>(first.index) : -1; };
    return {row(faults[0]), row(faults[1])};
}

}  // namespace halosolve
