// Updates that do several steps in one pass over memory, and those that also return sums. The steps run in order,
// each seeing the last. Coefficients are real unless the name starts with c. updates.hpp has the functors.
#pragma once

#include <halosolve/kernels/blas.hpp>

namespace halosolve {

template <class T>
struct ThreeDots {
    Wide<T> xy;
    double xx, yy;

    HALOSOLVE_HD ThreeDots operator+(const ThreeDots& other) const {
        return {xy + other.xy, xx + other.xx, yy + other.yy};
    }
};

// x <- a x
template <class T>
void ax(RealFactor<T> a, View<T> x);

// z <- a x + b y
template <class T>
void axpbyz(RealFactor<T> a, const ConstView<T>& x, RealFactor<T> b, const ConstView<T>& y, View<T> z);

// y <- y + a x
template <class T>
void caxpy(Factor<T> a, const ConstView<T>& x, View<T> y) {
    axpy(a, x, y);
}

// y <- a x + b y
template <class T>
void caxpby(Factor<T> a, const ConstView<T>& x, Factor<T> b, View<T> y);

// w <- a x + b y + c z
template <class T>
void caxpbypczw(Factor<T> a, const ConstView<T>& x, Factor<T> b, const ConstView<T>& y, Factor<T> c,
                const ConstView<T>& z, View<T> w);

// y <- y + a x; x <- b z + c x
template <class T>
void axpy_bzpcx(RealFactor<T> a, View<T> x, View<T> y, RealFactor<T> b, const ConstView<T>& z, RealFactor<T> c);

// y <- y + a x; x <- z + b x
template <class T>
void axpy_zpbx(RealFactor<T> a, View<T> x, View<T> y, const ConstView<T>& z, RealFactor<T> b);

// y <- y + a x; x <- x + b z
template <class T>
void caxpy_bzpx(Factor<T> a, View<T> x, View<T> y, Factor<T> b, const ConstView<T>& z);

// y <- y + a x; z <- z + b x
template <class T>
void caxpy_bxpz(Factor<T> a, const ConstView<T>& x, View<T> y, Factor<T> b, View<T> z);

// z <- z + a x + b y; y <- y - b w
template <class T>
void caxpbypz_ymbw(Factor<T> a, const ConstView<T>& x, Factor<T> b, View<T> y, View<T> z, const ConstView<T>& w);

// x <- a x, with a real; y <- y + b x
template <class T>
void cabxpy_ax(RealFactor<T> a, Factor<T> b, View<T> x, View<T> y);

// y <- y + a x; x <- x - a z
template <class T>
void caxpy_xmaz(Factor<T> a, View<T> x, View<T> y, const ConstView<T>& z);

// The same with a = ω <z, x> / <z, z>, or 0 if z = 0, after three_dots(z, x, into(dots)): the minimal-residual step.
template <class T>
void caxpy_xmaz_mr(RealFactor<T> omega, const ConstView<ThreeDots<T>>& dots, View<T> x, View<T> y,
                   const ConstView<T>& z);

// y <- y + a w; z <- z - a x; w <- z + b w
template <class T>
void triple_cg_update(RealFactor<T> a, RealFactor<T> b, const ConstView<T>& x, View<T> y, View<T> z, View<T> w);

// y <- x; x <- x + a z
template <class T>
void double_cg3_init(RealFactor<T> a, View<T> x, View<T> y, const ConstView<T>& z);

// (x, y) <- (b (x + a z) + (1 - b) y, x)
template <class T>
void double_cg3_update(RealFactor<T> a, RealFactor<T> b, View<T> x, View<T> y, const ConstView<T>& z);

// y <- y + a x; then ‖y‖₂
template <class T, class To = Now>
Answer<To, double> axpy_nrm2(Factor<T> a, const ConstView<T>& x, View<T> y, To to = {});

// y <- y + a x; then <z, y>. If z is y, that is <y, y> of the new y.
template <class T, class To = Now>
Answer<To, Wide<T>> axpy_dot(Factor<T> a, const ConstView<T>& x, View<T> y, const ConstView<T>& z, To to = {});

// <x, y>, <x, x> and <y, y>
template <class T, class To = Now>
Answer<To, ThreeDots<T>> three_dots(const ConstView<T>& x, const ConstView<T>& y, To to = {});

}  // namespace halosolve
