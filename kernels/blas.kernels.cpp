// fill() and copy(), which take more types, are with the array utilities.
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/reductions.hpp>
#include <halosolve/kernels/updates.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {

using namespace functors;

template <class T>
void swap_values(View<T> x, View<T> y) {
    elementwise(Swap{}, inout(x), inout(y));
}

template <class T>
void scal(Factor<T> a, View<T> x) {
    update(Ax<T>{a}, {a}, inout(x));
}

template <class T>
void axpy(Factor<T> a, const ConstView<T>& x, View<T> y) {
    update(Axpy<T>{a}, {a}, in(x), inout(y));
}

template <class T>
void add(Factor<T> a, const ConstView<T>& x, Factor<T> b, const ConstView<T>& y, View<T> z) {
    if (!b.is_zero()) return update(Add<T>{a, b}, {a, b}, in(x), in(y), out(z));
    x.require_like(y);
    update(Axy<T>{a}, {a}, in(x), out(z));
}

template <class T>
void rot(View<T> x, View<T> y, RealFactor<T> c, RealFactor<T> s) {
    update(Rotate<Real<T>>{c, -s, s, c}, {c, s}, inout(x), inout(y));
}

template <class T>
void rotm(View<T> x, View<T> y, const std::array<Real<T>, 5>& P) {
    if (P[0] != -2 && P[0] != -1 && P[0] != 0 && P[0] != 1) bad_input("rotm's flag is -2, -1, 0 or 1, not {}", P[0]);
    Rotate<Real<T>> rotate{{}, {}, {}, {}, P.data()};
    if (!rotate.init()) return check_operands({footprint(x, true), footprint(y, true)});
    rotate.modified = nullptr;
    elementwise(rotate, inout(x), inout(y));
}

template <class T>
void rotm(View<T> x, View<T> y, const ConstView<Real<T>>& P) {
    P.require_contiguous(x.stream(), 5, "rotm's P");
    if (overlap(footprint(P), footprint(x)) || overlap(footprint(P), footprint(y))) bad_input("P lies in an output");
    elementwise(Rotate<Real<T>>{{}, {}, {}, {}, P.data()}, inout(x), inout(y));
}

template <class T, class To>
Answer<To, Wide<T>> dot(const ConstView<T>& x, const ConstView<T>& y, To to) {
    return reduce(to, Dot{}, in(x), in(y));
}

template <class T, class To>
Answer<To, double> nrm2(const ConstView<T>& x, To to) {
    return reduce(to, Nrm2{}, in(x));
}

template <class T, class To>
Answer<To, double> asum(const ConstView<T>& x, To to) {
    return reduce(to, Asum{}, in(x));
}

template <class T, class To>
Answer<To, GlobalIndex> iamax(const ConstView<T>& x, To to) {
    return reduce(to, Iamax<T>{}, in(x), index_in(x));
}

template <class T, class To>
Answer<To, T> viamax(const ConstView<T>& x, To to) {
    return reduce(to, Viamax<T>{}, in(x), index_in(x));
}

#define INSTANTIATE(T)                                                                          \
    template void swap_values(View<T>, View<T>);                                                \
    template void scal(Factor<T>, View<T>);                                                     \
    template void axpy(Factor<T>, const ConstView<T>&, View<T>);                                \
    template void add(Factor<T>, const ConstView<T>&, Factor<T>, const ConstView<T>&, View<T>); \
    template void rot(View<T>, View<T>, RealFactor<T>, RealFactor<T>);                          \
    template void rotm(View<T>, View<T>, const std::array<Real<T>, 5>&);                        \
    template void rotm(View<T>, View<T>, const ConstView<Real<T>>&);                            \
    HALOSOLVE_INSTANTIATE_REDUCTION(Wide<T>, dot, const ConstView<T>&, const ConstView<T>&)     \
    HALOSOLVE_INSTANTIATE_REDUCTION(double, nrm2, const ConstView<T>&)                          \
    HALOSOLVE_INSTANTIATE_REDUCTION(double, asum, const ConstView<T>&)                          \
    HALOSOLVE_INSTANTIATE_REDUCTION(GlobalIndex, iamax, const ConstView<T>&)                    \
    HALOSOLVE_INSTANTIATE_REDUCTION(T, viamax, const ConstView<T>&)
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
