#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>

namespace halosolve {
namespace {

template <class T>
struct Fill {
    T value;
    HALOSOLVE_HD void operator()(T& x) const { x = value; }
};

template <class T>
struct Copy {
    HALOSOLVE_HD void operator()(T x, T& y) const { y = x; }
};

template <class T>
struct Axpy {
    T a;
    HALOSOLVE_HD void operator()(T x, T& y) const { y += a * x; }
};

template <class T>
struct Dot {
    HALOSOLVE_HD Wide<T> operator()(T x, T y) const { return conjugate(widen(x)) * widen(y); }
};

template <class T>
struct Nrm2 {
    HALOSOLVE_HD Norm operator()(T x) const { return Norm::of(x); }
};

}  // namespace

template <class T>
void fill(View<T> x, As<T> value) {
    elementwise(Fill<T>{value}, out(x));
}

template <class T>
void copy(const ConstView<T>& x, View<T> y) {
    elementwise(Copy<T>{}, in(x), out(y));
}

template <class T>
void axpy(As<T> a, const ConstView<T>& x, View<T> y) {
    elementwise(Axpy<T>{a}, in(x), inout(y));
}

template <class T>
Wide<T> dot(const ConstView<T>& x, const ConstView<T>& y) {
    return elementwise(Dot<T>{}, in(x), in(y));
}

template <class T>
double nrm2(const ConstView<T>& x) {
    return elementwise(Nrm2<T>{}, in(x)).value();
}

#define INSTANTIATE(T)                                                 \
    template void fill<T>(View<T>, T);                                 \
    template void copy<T>(const ConstView<T>&, View<T>);               \
    template void axpy<T>(T, const ConstView<T>&, View<T>);            \
    template Wide<T> dot<T>(const ConstView<T>&, const ConstView<T>&); \
    template double nrm2<T>(const ConstView<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
