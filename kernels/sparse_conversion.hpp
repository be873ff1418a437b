// Copies a local matrix from any layout to another, on its device. Entries keep their order in each row, and explicit
// zeros and repeated columns stay.
#pragma once

#include <halosolve/kernels/any_array.hpp>
#include <halosolve/kernels/local_matrix.hpp>
#include <halosolve/kernels/primitives.hpp>
#include <halosolve/kernels/sparse_structure.hpp>
#include <halosolve/storage/sparse_arrays.hpp>

namespace halosolve {

enum class RowOrder {
    kept,
    diagonal_first  // column i moves to the front of row i, which gains an explicit zero if it has no such entry
};

// Where a matrix's entries go in sliced ELL of some height. With height 1 that is CSR, and `starts` are its offsets.
struct Placement {
    Placement(const PatternView& A, Index slice_height, RowOrder order);

    Index height;
    Buffer<Index> lengths;
    Buffer<Index> diagonal_slots;  // see find_diagonal(); empty if the order is kept
    Buffer<Offset> starts;         // empty if unsliced
    Offset slots = 0;
};

// Writes A's entries to their places, and leaves the padding alone. `indices` may be null.
template <class T>
void place_entries(const SparseView<T>& A, const Placement& placement, Index* indices, AnyOutput values);

// Gives entry k of A's row i the value values[origins[offsets[i] + k]], or without origins values[offsets[i] + k].
template <class T>
void take_values(LocalMatrix<T>& A, const Offset* offsets, const Origin* origins, const T* values, bool conjugated);

// The placed indices and values, with zeros in the padding.
template <class U, class T>
requires ConvertsTo<T, U> std::pair<Buffer<Index>, Buffer<U>> placed_arrays(const SparseView<T>& A,
                                                                            const Placement& placement) {
    std::pair arrays{Buffer<Index>(A.stream, placement.slots), Buffer<U>(A.stream, placement.slots)};
    if (placement.height != 1) arrays.first.clear();
    if (placement.height != 1 || !placement.diagonal_slots.empty()) arrays.second.clear();
    place_entries(A, placement, arrays.first.data(), arrays.second.data());
    return arrays;
}

// to_csr(A) keeps the value type, and to_csr<float>(A) converts it.
template <class Wanted = void, class T, class U = std::conditional_t<std::is_void_v<Wanted>, T, Wanted>>
Csr<U> to_csr(const SparseView<T>& A, RowOrder order = RowOrder::kept) {
    Placement placement(A, 1, order);
    auto [indices, values] = placed_arrays<U>(A, placement);
    return {A.columns, std::move(placement.starts), std::move(indices), std::move(values)};
}

// Plain ELL, or sliced ELL with `height` rows in a slice. Each slice is as wide as its longest row.
template <class Wanted = void, class T, class U = std::conditional_t<std::is_void_v<Wanted>, T, Wanted>>
Ell<U> to_ell(const SparseView<T>& A, Index height = unsliced, RowOrder order = RowOrder::kept) {
    Placement placement(A, height, order);
    auto [indices, values] = placed_arrays<U>(A, placement);
    return {A.columns,          height,           std::move(placement.starts), std::move(placement.lengths),
            std::move(indices), std::move(values)};
}

// The form whose products are fastest, which also shares out very long rows. It checks A first.
template <class T>
LocalMatrix<T> pack(const SparseView<T>& A, Format format = Format::automatic);

}  // namespace halosolve
