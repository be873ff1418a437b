// Reads and changes the values of a local matrix, in any layout. Entries with the same row and column count as their
// sum.
#pragma once

#include <halosolve/kernels/any_array.hpp>
#include <halosolve/kernels/local_matrix.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {

// Which of its elements a vector of factors gives to an entry.
struct Factors {
    AnyInput values;
    bool by_column = false;
    const Index* rows = nullptr;  // row j takes element rows[j]; null for j
};

// The kernels behind the operations below and their distributed forms. They check no sizes, and leave
// LocalMatrix::values_changed() to the caller.
template <class T>
struct EntryKernels {
    static void add_row(const SparseView<T>& A, Index row, AnyOutput dense);
    static void scale(const SparseView<T>& A, const Factors& factors);
    // Adds s to each stored diagonal entry.
    static void shift(const SparseView<T>& A, T s);
    // sums[rows[j]] += Σ |entries of row j|; null `rows` stands for j.
    static void add_magnitudes(const SparseView<T>& A, const Index* rows, double* sums);
};

// dense <- row `row` of A, with zeros where it has no entry.
template <class T, class U>
requires ConvertsTo<T, U>
void get_row(const SparseView<T>& A, Index row, View<U> dense) {
    dense.require_contiguous(A.stream, A.columns, "the dense row");
    if (row < 0 || row >= A.rows) bad_input("a matrix of {} rows has no row {}", A.rows, row);
    A.stream.zero(dense.data(), dense.size() * Offset{sizeof(U)});
    EntryKernels<T>::add_row(A, row, dense.data());
}

// One entry, to the host; 0 if it is not stored.
template <class T>
T get_value(const SparseView<T>& A, Index row, Index column);

// A <- diag(d) A. Each product is formed in double, and rounded once.
template <class T, ConvertsTo<T> U>
void scale_rows(SparseView<T>& A, const ConstView<U>& d) {
    d.require_contiguous(A.stream, A.rows, "the vector of factors");
    EntryKernels<T>::scale(A, {d.data()});
}

// A <- A diag(d)
template <class T, ConvertsTo<T> U>
void scale_columns(SparseView<T>& A, const ConstView<U>& d) {
    d.require_contiguous(A.stream, A.columns, "the vector of factors");
    EntryKernels<T>::scale(A, {d.data(), true});
}

template <class T, ConvertsTo<T> U>
void scale_rows(LocalMatrix<T>& A, const ConstView<U>& d) {
    SparseView<T> view = A;
    scale_rows(view, d);
    A.values_changed();
}

template <class T, ConvertsTo<T> U>
void scale_columns(LocalMatrix<T>& A, const ConstView<U>& d) {
    SparseView<T> view = A;
    scale_columns(view, d);
    A.values_changed();
}

}  // namespace halosolve
