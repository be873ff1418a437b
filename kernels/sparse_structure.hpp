// Questions about where a local matrix, in any layout, has entries. Each waits for the device.
#pragma once

#include <string_view>

#include <halosolve/storage/sparse_view.hpp>

namespace halosolve {

// A matrix of any scalar type, for kernels that never touch a value and so are compiled once.
struct PatternView : SparseView<char> {
    template <class T>
    PatternView(const SparseView<T>& A) : SparseView<char>{A.stream, A.format, A.rows, A.columns, A.entries, A.slots} {
        const auto bytes = [](T* values) { return reinterpret_cast<char*>(values); };
        const LongRowsView<T>& tail = A.long_rows;
        csr = {A.csr.offsets, A.csr.indices, bytes(A.csr.values)};
        ell = {A.ell.height, A.ell.starts, A.ell.lengths, A.ell.indices, bytes(A.ell.values)};
        sliced = {A.sliced.slices, nullptr, nullptr, A.sliced.pattern, nullptr, bytes(A.sliced.values)};
        long_rows = {tail.count,       tail.pieces,       tail.members, tail.rows,
                     tail.first_piece, tail.row_of_piece, {},           tail.sums};
        long_rows.entries = {tail.entries.offsets, tail.entries.indices, bytes(tail.entries.values)};
        long_entries = A.long_entries;
    }
};

// Throws unless every row lies within the arrays and every column is in range. The message begins with `label`, and
// names the first bad row. The other operations take this for granted.
void check(const PatternView& A, std::string_view label);

Buffer<Index> row_lengths(const PatternView& A);
Index count_non_empty_rows(const PatternView& A);
Buffer<Index> non_empty_rows(const PatternView& A);  // ascending

// Among the rows i < min(rows, columns), the first that does not begin with column i, and the first that does not
// have it at all. Each is -1 if there is none.
struct DiagonalFaults {
    Index not_first, missing;
};
// slots[i], if given, is set to where column i first stands in row i: -1 if nowhere, and 0 for i >= columns.
DiagonalFaults find_diagonal(const PatternView& A, Index* slots = nullptr);

inline bool has_diagonal_first(const PatternView& A) { return find_diagonal(A).not_first < 0; }
inline bool stores_diagonal(const PatternView& A) { return find_diagonal(A).missing < 0; }

}  // namespace halosolve
