#include <halosolve/kernels/fused.hpp>
#include <halosolve/kernels/reductions.hpp>
#include <halosolve/kernels/updates.hpp>

namespace halosolve {

using namespace functors;

namespace {

// Operands are loaded before the update, so a z that is y would still hold the old values.
template <class T>
struct AxpyDot : Axpy<T> {
    bool z_is_y;

    HALOSOLVE_HD Wide<T> operator()(T x, T& y, T z) const {
        Axpy<T>::operator()(x, y);
        return Dot{}(z_is_y ? T(y) : T(z), y);
    }
};

}  // namespace

template <class T>
void ax(RealFactor<T> a, View<T> x) {
    if constexpr (is_complex<T>)
        update(Ax<Real<T>>{a}, {a}, inout(x));
    else
        scal(a, x);
}

template <class T>
void axpbyz(RealFactor<T> a, const ConstView<T>& x, RealFactor<T> b, const ConstView<T>& y, View<T> z) {
    update(Axpbyz<Real<T>>{a, b}, {a, b}, in(x), in(y), out(z));
}

template <class T>
void caxpby(Factor<T> a, const ConstView<T>& x, Factor<T> b, View<T> y) {
    update(Axpby<T>{a, b}, {a, b}, in(x), inout(y));
}

template <class T>
void caxpbypczw(Factor<T> a, const ConstView<T>& x, Factor<T> b, const ConstView<T>& y, Factor<T> c,
                const ConstView<T>& z, View<T> w) {
    update(Axpbypczw<T>{a, b, c}, {a, b, c}, in(x), in(y), in(z), out(w));
}

template <class T>
void axpy_bzpcx(RealFactor<T> a, View<T> x, View<T> y, RealFactor<T> b, const ConstView<T>& z, RealFactor<T> c) {
    update(AxpyBzpcx<Real<T>>{a, b, c}, {a, b, c}, inout(x), inout(y), in(z));
}

template <class T>
void axpy_zpbx(RealFactor<T> a, View<T> x, View<T> y, const ConstView<T>& z, RealFactor<T> b) {
    update(AxpyZpbx<Real<T>>{a, b}, {a, b}, inout(x), inout(y), in(z));
}

template <class T>
void caxpy_bzpx(Factor<T> a, View<T> x, View<T> y, Factor<T> b, const ConstView<T>& z) {
    update(AxpyBzpx<T>{a, b}, {a, b}, inout(x), inout(y), in(z));
}

template <class T>
void caxpy_bxpz(Factor<T> a, const ConstView<T>& x, View<T> y, Factor<T> b, View<T> z) {
    update(AxpyBxpz<T>{a, b}, {a, b}, in(x), inout(y), inout(z));
}

template <class T>
void caxpbypz_ymbw(Factor<T> a, const ConstView<T>& x, Factor<T> b, View<T> y, View<T> z, const ConstView<T>& w) {
    update(AxpbypzYmbw<T>{a, b}, {a, b}, in(x), inout(y), inout(z), in(w));
}

template <class T>
void cabxpy_ax(RealFactor<T> a, Factor<T> b, View<T> x, View<T> y) {
    update(AbxpyAx<T>{a, b}, {a, b}, inout(x), inout(y));
}

template <class T>
void caxpy_xmaz(Factor<T> a, View<T> x, View<T> y, const ConstView<T>& z) {
    update(AxpyXmaz<T>{a}, {a}, inout(x), inout(y), in(z));
}

template <class T>
void caxpy_xmaz_mr(RealFactor<T> omega, const ConstView<ThreeDots<T>>& dots, View<T> x, View<T> y,
                   const ConstView<T>& z) {
    dots.require_contiguous(x.stream(), 1, "the result of three_dots");
    update(AxpyXmazMr<T>{omega, dots.data()}, {omega}, inout(x), inout(y), in(z));
}

template <class T>
void triple_cg_update(RealFactor<T> a, RealFactor<T> b, const ConstView<T>& x, View<T> y, View<T> z, View<T> w) {
    update(TripleCgUpdate<Real<T>>{a, b}, {a, b}, in(x), inout(y), inout(z), inout(w));
}

template <class T>
void double_cg3_init(RealFactor<T> a, View<T> x, View<T> y, const ConstView<T>& z) {
    update(DoubleCg3Init<Real<T>>{a}, {a}, inout(x), out(y), in(z));
}

template <class T>
void double_cg3_update(RealFactor<T> a, RealFactor<T> b, View<T> x, View<T> y, const ConstView<T>& z) {
    update(DoubleCg3Update<Real<T>>{a, b}, {a, b}, inout(x), inout(y), in(z));
}

template <class T, class To>
Answer<To, double> axpy_nrm2(Factor<T> a, const ConstView<T>& x, View<T> y, To to) {
    check_coefficients({a}, inout(y));
    return reduce(to, measured<Of<Nrm2, 1>>(Axpy<T>{a}), in(x), inout(y));
}

template <class T, class To>
Answer<To, Wide<T>> axpy_dot(Factor<T> a, const ConstView<T>& x, View<T> y, const ConstView<T>& z, To to) {
    check_coefficients({a}, inout(y));
    return reduce(to, AxpyDot<T>{{a}, z.data() == y.data()}, in(x), inout(y), in(z));
}

template <class T, class To>
Answer<To, ThreeDots<T>> three_dots(const ConstView<T>& x, const ConstView<T>& y, To to) {
    return reduce(to, DotsOfPair{}, in(x), in(y));
}

#define INSTANTIATE(T)                                                                                               \
    template decltype(ax<T>) ax<T>;                                                                                  \
    template decltype(axpbyz<T>) axpbyz<T>;                                                                          \
    template decltype(caxpby<T>) caxpby<T>;                                                                          \
    template decltype(caxpbypczw<T>) caxpbypczw<T>;                                                                  \
    template decltype(axpy_bzpcx<T>) axpy_bzpcx<T>;                                                                  \
    template decltype(axpy_zpbx<T>) axpy_zpbx<T>;                                                                    \
    template decltype(caxpy_bzpx<T>) caxpy_bzpx<T>;                                                                  \
    template decltype(caxpy_bxpz<T>) caxpy_bxpz<T>;                                                                  \
    template decltype(caxpbypz_ymbw<T>) caxpbypz_ymbw<T>;                                                            \
    template decltype(cabxpy_ax<T>) cabxpy_ax<T>;                                                                    \
    template decltype(caxpy_xmaz<T>) caxpy_xmaz<T>;                                                                  \
    template decltype(caxpy_xmaz_mr<T>) caxpy_xmaz_mr<T>;                                                            \
    template decltype(triple_cg_update<T>) triple_cg_update<T>;                                                      \
    template decltype(double_cg3_init<T>) double_cg3_init<T>;                                                        \
    template decltype(double_cg3_update<T>) double_cg3_update<T>;                                                    \
    HALOSOLVE_INSTANTIATE_REDUCTION(double, axpy_nrm2, Factor<T>, const ConstView<T>&, View<T>)                      \
    HALOSOLVE_INSTANTIATE_REDUCTION(Wide<T>, axpy_dot, Factor<T>, const ConstView<T>&, View<T>, const ConstView<T>&) \
    HALOSOLVE_INSTANTIATE_REDUCTION(ThreeDots<T>, three_dots, const ConstView<T>&, const ConstView<T>&)
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
