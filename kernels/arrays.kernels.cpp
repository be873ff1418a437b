#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/conversions.hpp>
#include <halosolve/kernels/reductions.hpp>
#include <halosolve/kernels/updates.hpp>

namespace halosolve {

using namespace functors;

namespace {

struct SetOrder {
    HALOSOLVE_HD void operator()(auto& x, GlobalIndex i) const { Copy{}(i, x); }
};

struct Invert {
    template <class T>
    HALOSOLVE_HD void operator()(T& x) const {
        x = T{1} / x;
    }
};

template <class W>
struct ScaleIn {
    Coefficient<W> v;

    HALOSOLVE_HD void init() { resolve(v); }
    template <class T>
    HALOSOLVE_HD void operator()(T& x) const {
        x = convert<T>(v * convert<std::conditional_t<is_complex<T>, Wide<T>, W>>(x));
    }
};

}  // namespace

template <class T>
void fill(View<T> x, Factor<T> value) {
    update(Fill<T>{value}, {value}, out(x));
}

template <class X, class Y>
void copy(const ConstView<X>& x, View<Y> y) {
    elementwise(Copy{}, in(x), out(y));
}

template <class T, class To>
Answer<To, Wide<T>> sum(const ConstView<T>& x, To to) {
    return reduce(to, Total{}, in(x));
}

template <class T, class To>
Answer<To, T> max_value(const ConstView<T>& x, To to) {
    return reduce(to, MaxValue<T>{}, in(x));
}

template <class T, class To>
Answer<To, Real<Wide<T>>> abs_max(const ConstView<T>& x, To to) {
    return reduce(to, AbsMax<T>{}, in(x));
}

template <class T, class To>
Answer<To, Real<Wide<T>>> abs_max_diff(const ConstView<T>& x, const ConstView<T>& y, To to) {
    return reduce(to, AbsMaxDiff<T>{}, in(x), in(y));
}

template <class T>
void set_order(View<T> x) {
    elementwise(SetOrder{}, out(x), index_in(x));
}

template <class T>
void invert(View<T> x) {
    elementwise(Invert{}, inout(x));
}

template <class W, class T>
void scale_in(Factor<W> v, View<T> x) {
    if constexpr (std::is_floating_point_v<Real<T>> && std::is_same_v<W, T>) {
        scal(v, x);
    } else {
        update(ScaleIn<W>{v}, {v}, inout(x));
    }
}

#define INSTANTIATE(T)                                                           \
    template void fill(View<T>, Factor<T>);                                      \
    template void set_order(View<T>);                                            \
    template void scale_in<double>(Factor<double>, View<T>);                     \
    HALOSOLVE_INSTANTIATE_REDUCTION(Wide<T>, sum, const ConstView<T>&)           \
    HALOSOLVE_INSTANTIATE_REDUCTION(Real<Wide<T>>, abs_max, const ConstView<T>&) \
    HALOSOLVE_INSTANTIATE_REDUCTION(Real<Wide<T>>, abs_max_diff, const ConstView<T>&, const ConstView<T>&)
HALOSOLVE_FOR_SCALARS(INSTANTIATE)
HALOSOLVE_FOR_INTEGERS(INSTANTIATE)

#define INSTANTIATE_ORDERED(T) HALOSOLVE_INSTANTIATE_REDUCTION(T, max_value, const ConstView<T>&)
HALOSOLVE_FOR_REALS(INSTANTIATE_ORDERED)
HALOSOLVE_FOR_INTEGERS(INSTANTIATE_ORDERED)

#define INSTANTIATE_INVERT(T) template void invert(View<T>);
HALOSOLVE_FOR_SCALARS(INSTANTIATE_INVERT)

#define INSTANTIATE_SCALE(T) template void scale_in<Wide<T>>(Factor<Wide<T>>, View<T>);
HALOSOLVE_FOR_INTEGERS(INSTANTIATE_SCALE)
INSTANTIATE_SCALE(Complex<float>)
INSTANTIATE_SCALE(Complex<double>)

#define INSTANTIATE_COPY(X, Y) template void copy(const ConstView<X>&, View<Y>);
HALOSOLVE_FOR_CONVERSIONS(INSTANTIATE_COPY)

}  // namespace halosolve
