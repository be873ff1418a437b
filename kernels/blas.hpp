// Level-1 BLAS, on local arrays and on distributed vectors, whose reductions go through MPI. A coefficient may be on
// the device (coefficient.hpp), and a reduction's last argument says where its result goes (result.hpp).
#pragma once

#include <array>

#include <halosolve/kernels/coefficient.hpp>
#include <halosolve/kernels/result.hpp>

namespace halosolve {

// x <- value. Also for integers.
template <class T>
void fill(View<T> x, Factor<T> value);

// y <- x. Also for integers, and between the types that conversions.hpp pairs.
template <class X, class Y = X>
void copy(const ConstView<X>& x, View<Y> y);

// (x, y) <- (y, x)
template <class T>
void swap_values(View<T> x, View<T> y);

// x <- a x
template <class T>
void scal(Factor<T> a, View<T> x);

// y <- y + a x
template <class T>
void axpy(Factor<T> a, const ConstView<T>& x, View<T> y);

// z <- a x + b y. With b = 0, y has no effect even if it holds NaN.
template <class T>
void add(Factor<T> a, const ConstView<T>& x, Factor<T> b, const ConstView<T>& y, View<T> z);

// (x, y) <- (c x + s y, c y - s x)
template <class T>
void rot(View<T> x, View<T> y, RealFactor<T> c, RealFactor<T> s);

// (x, y) <- (h11 x + h12 y, h21 x + h22 y), where P = (flag, h11, h21, h12, h22) is on the host or the device.
// Flag -1 takes all four from P, 0 means h11 = h22 = 1, 1 means h12 = -h21 = 1, and -2 is the identity.
template <class T>
void rotm(View<T> x, View<T> y, const std::array<Real<T>, 5>& P);
template <class T>
void rotm(View<T> x, View<T> y, const ConstView<Real<T>>& P);

// Σ conj(xᵢ) yᵢ
template <class T, class To = Now>
Answer<To, Wide<T>> dot(const ConstView<T>& x, const ConstView<T>& y, To to = {});

// ‖x‖₂, at any scale
template <class T, class To = Now>
Answer<To, double> nrm2(const ConstView<T>& x, To to = {});

// Σ |xᵢ|, with the modulus of a complex number
template <class T, class To = Now>
Answer<To, double> asum(const ConstView<T>& x, To to = {});

// The lowest i with a NaN, or else with the largest |xᵢ|; -1 if x is empty. Global for a distributed vector.
template <class T, class To = Now>
Answer<To, GlobalIndex> iamax(const ConstView<T>& x, To to = {});

// x[iamax(x)], or 0 if x is empty
template <class T, class To = Now>
Answer<To, T> viamax(const ConstView<T>& x, To to = {});

}  // namespace halosolve
