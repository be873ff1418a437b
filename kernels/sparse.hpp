// Products with one rank's sparse matrix, in any layout. Vectors are contiguous.
#pragma once

#include <halosolve/storage/scalar.hpp>
#include <halosolve/storage/sparse_view.hpp>

namespace halosolve {

// r <- alpha A x + beta y. r may be y, never x. With beta = 0, y is not read.
template <class T>
void gemv(As<T> alpha, const As<SparseView<T>>& A, const ConstView<T>& x, As<T> beta, const ConstView<T>& y, View<T> r);

// r[rows[j]] += alpha (H x)[j]: the product with a matrix that keeps only its listed, distinct rows. An H that has more
// rows than are listed has all of r's, and then r[i] += alpha (H x)[i] for each listed i.
template <class T>
void sparse_gemv(As<T> alpha, const As<SparseView<T>>& H, const ConstView<Index>& rows, const ConstView<T>& x,
                 View<T> r);

// u <- old + omega (b - L old) / d, over the local part L whose diagonal is d. u and old do not overlap.
template <class T>
void jacobi(const As<SparseView<T>>& L, const ConstView<T>& d, const ConstView<T>& b, const ConstView<T>& old,
            Real<T> omega, View<T> u);

// u[rows[j]] -= omega (H h)[j] / d[rows[j]], where h is the halo of `old`. It completes jacobi(), and takes H in
// either form of sparse_gemv().
template <class T>
void jacobi_halo(const As<SparseView<T>>& H, const ConstView<Index>& rows, const ConstView<T>& d, const ConstView<T>& h,
                 Real<T> omega, View<T> u);

}  // namespace halosolve
