#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/residual.hpp>

namespace halosolve {
namespace {

template <class T>
struct BothNorms {
    HALOSOLVE_HD Sums<Norm, 2> operator()(T v, double largest) const {
        return {{Norm::of(v), Norm::of(v / (largest > 0 ? largest : INFINITY))}};  // an empty row has no scale
    }
};

template <class T>
struct AddMagnitude {
    HALOSOLVE_HD void operator()(T b, double& sum) const { sum += magnitude(b); }
};

}  // namespace

template <class T>
Norms norms_of(const Vector<T>& v, const Vector<double>& largest) {
    const Sums<Norm, 2> sums = elementwise(BothNorms<T>{}, in(v), in(largest));
    return {sums[0].value(), sums[1].value()};
}

template <class T>
Norms true_residual(const Matrix<T>& A, const Vector<T>& b, const Vector<T>& x, const Vector<double>& largest,
                    Vector<T>& r) {
    copy(b, r);
    multiply(-1, A, x, 1, r);
    return norms_of(r, largest);
}

template <class T>
Norms rounding_scale(const Matrix<T>& A, const Vector<T>& b, const Vector<T>& x, const Vector<double>& largest,
                     Vector<double>& scratch) {
    multiply_magnitudes(A, x, scratch);
    elementwise(AddMagnitude<T>{}, in(b), inout(scratch));
    return norms_of(scratch, largest);
}

#define INSTANTIATE(T)                                                                                         \
    template Norms norms_of(const Vector<T>&, const Vector<double>&);                                          \
    template Norms true_residual(const Matrix<T>&, const Vector<T>&, const Vector<T>&, const Vector<double>&,  \
                                 Vector<T>&);                                                                  \
    template Norms rounding_scale(const Matrix<T>&, const Vector<T>&, const Vector<T>&, const Vector<double>&, \
                                  Vector<double>&);
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
