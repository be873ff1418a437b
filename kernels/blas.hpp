// Level-1 BLAS, on local arrays and on distributed vectors, whose reductions go through MPI.
#pragma once

#include <halosolve/storage/scalar.hpp>
#include <halosolve/storage/view.hpp>

namespace halosolve {

// x <- value
template <class T>
void fill(View<T> x, As<T> value);

// y <- x
template <class T>
void copy(const ConstView<T>& x, View<T> y);

// y <- y + a x
template <class T>
void axpy(As<T> a, const ConstView<T>& x, View<T> y);

// Σ conj(xᵢ) yᵢ
template <class T>
Wide<T> dot(const ConstView<T>& x, const ConstView<T>& y);

// ‖x‖₂, at any scale
template <class T>
double nrm2(const ConstView<T>& x);

}  // namespace halosolve
