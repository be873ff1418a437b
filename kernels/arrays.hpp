// Array utilities, for the four scalar types and for 32- and 64-bit integers. fill() and copy() are in blas.hpp, and
// a view's at() fetches one element.
#pragma once

#include <halosolve/kernels/blas.hpp>

namespace halosolve {

// Σ xᵢ
template <class T, class To = Now>
Answer<To, Wide<T>> sum(const ConstView<T>& x, To to = {});

// max xᵢ, or the type's lowest finite value if x is empty. Not for complex types.
template <class T, class To = Now>
Answer<To, T> max_value(const ConstView<T>& x, To to = {});

// max |xᵢ|, or 0 if x is empty
template <class T, class To = Now>
Answer<To, Real<Wide<T>>> abs_max(const ConstView<T>& x, To to = {});

// max |xᵢ - yᵢ|, or 0 if they are empty
template <class T, class To = Now>
Answer<To, Real<Wide<T>>> abs_max_diff(const ConstView<T>& x, const ConstView<T>& y, To to = {});

// xᵢ <- i, the global index if x is distributed
template <class T>
void set_order(View<T> x);

// xᵢ <- 1 / xᵢ. Not for integers.
template <class T>
void invert(View<T> x);

// scale(), in the arithmetic of W: a 64-bit integer for integers, double for any type, or Complex<double>.
template <class W, class T>
void scale_in(Factor<W> v, View<T> x);

// xᵢ <- v xᵢ. The product is taken in double or in 64-bit integers, and then converted.
template <class V, class T>
void scale(const V& v, View<T> x) {
    if constexpr (requires { v.stream(); }) {
        scale_in<Wide<typename V::value_type>>(v, x);
    } else if constexpr (std::is_integral_v<V> && std::is_integral_v<T>) {
        scale_in<std::int64_t>(v, x);
    } else {
        scale_in<std::conditional_t<std::is_arithmetic_v<V>, double, Complex<double>>>(v, x);
    }
}

// toᵢ <- from[indicesᵢ] and to[indicesᵢ] <- fromᵢ, converting as copy() does. A scatter's indices must be distinct.
// Indices count this rank's elements, and nothing is communicated. An index that is out of range touches no memory:
// a gather gives 0 for it. The result is the first position of such an index, or -1; the waiting form throws instead.
template <class X, class Y, class To = Now>
Answer<To, GlobalIndex> gather(const ConstView<X>& from, const ConstView<Index>& indices, View<Y> to, To where = {});
template <class X, class Y, class To = Now>
Answer<To, GlobalIndex> scatter(const ConstView<X>& from, const ConstView<Index>& indices, View<Y> to, To where = {});

}  // namespace halosolve
