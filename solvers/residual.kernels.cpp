#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/distribution/matrix_rows.hpp>
#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/residual.hpp>
#include <halosolve/solvers/spectrum.hpp>

namespace halosolve {
namespace {

// An empty row has no scale.
template <class V>
HALOSOLVE_HD Wide<V> row_scaled(V v, double largest) {
    return widen(v) / (largest > 0 ? largest : INFINITY);
}

template <class V>
HALOSOLVE_HD Sums<Norm, 2> both_norms(V v, double largest) {
    return {{Norm::of(v), Norm::of(row_scaled(v, largest))}};
}

Norms norms_from(Sums<Norm, 2> sums) { return {sums[0].value(), sums[1].value()}; }

template <class T>
struct Measure {
    HALOSOLVE_HD Sums<Norm, 2> operator()(T v, double largest) const { return both_norms(v, largest); }
};

// r <- b - product
template <class T, class P>
struct Subtract {
    HALOSOLVE_HD Sums<Norm, 2> operator()(T b, P product, double largest, Wide<T>& r) const {
        r = widen(b) - widen(product);
        return both_norms(r, largest);
    }
};

template <class T>
struct WideTerm {
    const T* x;
    HALOSOLVE_HD Wide<T> operator()(Index /*row*/, Index /*k*/, Index column, const T& value) const {
        return widen(value) * widen(x[column]);
    }
};

template <class T>
struct MeasureRounding {
    double factor;
    HALOSOLVE_HD Sums<Norm, 2> operator()(T b, double size, double largest) const {
        return both_norms(factor * size + magnitude(b), largest);
    }
};

template <class T>
struct ScaleRow {
    double normalizer;
    bool by_largest;
    HALOSOLVE_HD void operator()(Wide<T> r, double largest, T& y) const {
        y = static_cast<T>(normalizer * (by_largest ? row_scaled(r, largest) : r));
    }
};

}  // namespace

template <class T>
Norms Residual<T>::norms_of(const Vector<T>& v) const {
    return norms_from(elementwise(Measure<T>{}, in(v), in(analysis_.largest)));
}

template <class T>
Norms Residual<T>::update(const Vector<T>& b, const Vector<T>& x) {
    if constexpr (!std::is_same_v<T, Wide<T>>) {
        if (const Matrix<T>* A = A_.matrix()) {
            A->exchange().start(x);
            reduce_rows(*A, WideTerm<T>{x.data()}, WideTerm<T>{A->exchange().finish().data()},
                        StoreSum<Wide<T>>{r_.data()});
            return norms_from(elementwise(Subtract<T, Wide<T>>{}, in(b), in(r_), in(analysis_.largest), out(r_)));
        }
    }
    A_.apply(x, analysis_.y);
    return norms_from(elementwise(Subtract<T, T>{}, in(b), in(analysis_.y), in(analysis_.largest), out(r_)));
}

// An operator does not tell |A| |x|, so each row's scale times the largest entry of x stands in.
template <class T>
Norms Residual<T>::rounding_scale(const Vector<T>& b, const Vector<T>& x) {
    const Matrix<T>* A = A_.matrix();
    auto sizes = Vector<Real<T>>::wrap(A_.rows(), reinterpret_cast<Real<T>*>(analysis_.y.data()));
    if (A) multiply_magnitudes(*A, x, sizes);
    return norms_from(elementwise(MeasureRounding<T>{A ? 1 : abs_max(x)}, in(b), in(A ? sizes : analysis_.largest),
                                  in(analysis_.largest)));
}

template <class T>
GlobalIndex Residual<T>::worst_row(bool scaled) {
    elementwise(ScaleRow<T>{1, scaled}, in(r_), in(analysis_.largest), out(analysis_.y));
    return iamax(analysis_.y);
}

template <class T>
void Residual<T>::measure_columns() {
    A_.context().communicator().agree([&] {
        if (!columns_) columns_.emplace(A_.columns());
    });
    fill(*columns_, 0);
    for (int seed = 0; seed < 4; ++seed) {
        fill_random(analysis_.y, seed);
        A_.apply_adjoint(analysis_.y, analysis_.x);
        smallest_column_ = 1 / elementwise(KeepLargest<T>{}, in(analysis_.x), inout(*columns_)).value;
    }
}

template <class T>
double Residual<T>::gradient() {
    elementwise(ScaleRow<T>{1 / nrm2(r_), false}, in(r_), in(analysis_.largest), out(analysis_.y));
    A_.apply_adjoint(analysis_.y, analysis_.x);
    return norms_from(elementwise(Measure<T>{}, in(analysis_.x), in(*columns_))).scaled;
}

#define INSTANTIATE(T) template class Residual<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
