#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/distribution/matrix_rows.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/linear_map.hpp>

namespace halosolve {
namespace {

template <class T>
struct Store : WhileRunning, StoreSum<T> {};

template <class T>
struct StoreAndDot : Store<T> {
    const T* w;
    ProductDots<T>* dots;
    HALOSOLVE_HD ProductDots<T> measure(Index i) const { return {inner(w[i], this->y[i]), squared(this->y[i])}; }
    HALOSOLVE_HD void finish(ProductDots<T> total) const { *dots = total; }
};

template <class T>
struct Dot : WhileRunning {
    ProductDots<T>* dots;
    HALOSOLVE_HD ProductDots<T> operator()(T w, T y) const { return {inner(w, y), squared(y)}; }
    HALOSOLVE_HD void finish(ProductDots<T> total) const { *dots = total; }
};

}  // namespace

template <class T>
void LinearMap<T>::apply(const Vector<T>& x, Vector<T>& y, Progress* progress) const {
    if (!matrix_) return operator_->apply(x, y);
    if (!progress) return multiply(*matrix_, x, y);
    multiply_rows(*matrix_, x, Store<T>{{progress}, {y.data()}});
}

template <class T>
void LinearMap<T>::apply(const Vector<T>& x, Vector<T>& y, Progress* progress, const Vector<T>& w,
                         ProductDots<T>* dots) const {
    if (matrix_) return multiply_rows(*matrix_, x, StoreAndDot<T>{{{progress}, {y.data()}}, w.data(), dots});
    operator_->apply(x, y);
    elementwise(Dot<T>{{progress}, dots}, in(w), in(y));
}

template <class T>
void LinearMap<T>::apply_adjoint(const Vector<T>& x, Vector<T>& y) const {
    matrix_ ? multiply_adjoint(*matrix_, x, y) : operator_->apply_adjoint(x, y);
}

#define INSTANTIATE(T) template class LinearMap<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
