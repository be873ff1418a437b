#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/distribution/matrix_rows.hpp>
#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/sparse.hpp>
#include <halosolve/kernels/sparse_entries.hpp>

namespace halosolve {
namespace {

template <class T>
struct DiagonalTerm {
    HALOSOLVE_HD T operator()(Index row, Index /*k*/, Index column, const T& value) const {
        return column == row ? value : T{};
    }
};

template <class T>
struct LargestTerm {
    HALOSOLVE_HD Max<Real<T>> operator()(Index /*row*/, Index /*k*/, Index /*column*/, const T& value) const {
        return {magnitude(value)};
    }
};

template <class T>
struct MagnitudeTerm {
    const T* x;
    HALOSOLVE_HD Real<T> operator()(Index /*row*/, Index /*k*/, Index column, const T& value) const {
        return magnitude(value) * magnitude(x[column]);
    }
};

template <class T>
struct NormTerm {
    HALOSOLVE_HD Norm operator()(Index /*row*/, Index /*k*/, Index /*column*/, const T& value) const {
        return Norm::of(value);
    }
};

template <class R>
struct StoreLargest {
    R* y;
    HALOSOLVE_HD void operator()(Index i, Max<R> largest) const { y[i] = (largest + Max<R>{0}).value; }
    HALOSOLVE_HD void add(Index i, Max<R> largest) const { y[i] = (largest + Max<R>{y[i]}).value; }
};

// Before the exchange starts, and so that every rank throws.
template <class T, class Result>
void check_product(const Matrix<T>& A, const Vector<T>& x, const Vector<Result>& y) {
    A.columns().require(x.partition(), "the vector to multiply", "columns of the matrix");
    A.rows().require(y.partition(), "the result", "rows of the matrix");
    if (static_cast<const void*>(&x) == &y)
        throw Error(Cause::input, "the result of a sparse product cannot be the vector that it multiplies", true);
}

}  // namespace

template <class T>
void multiply(As<T> alpha, const Matrix<T>& A, const Vector<T>& x, As<T> beta, Vector<T>& y) {
    check_product(A, x, y);
    A.exchange().start(x);
    gemv(alpha, A.local(), x, beta, y, y);
    sparse_gemv(alpha, A.halo(), A.halo_rows().list, A.exchange().finish(), y);
}

template <class T>
void jacobi_step(const Matrix<T>& A, const Vector<T>& d, const Vector<T>& b, const Vector<T>& old, Real<T> omega,
                 Vector<T>& u) {
    check_product(A, old, u);
    for (const Vector<T>* v : {&d, &b, &old})
        A.rows().require(v->partition(), "a vector of the Jacobi step", "rows of the matrix");
    A.exchange().start(old);
    jacobi(A.local(), d, b, old, omega, u);
    jacobi_halo(A.halo(), A.halo_rows().list, d, A.exchange().finish(), omega, u);
}

template <class T>
void multiply_magnitudes(const Matrix<T>& A, const Vector<T>& x, Vector<Real<T>>& y) {
    check_product(A, x, y);
    A.exchange().start(x);
    reduce_rows(A, MagnitudeTerm<T>{x.data()}, MagnitudeTerm<T>{A.exchange().finish().data()},
                StoreSum<Real<T>>{y.data()});
}

template <class T>
void get_diagonal(const Matrix<T>& A, Vector<T>& d) {
    require_square(A);
    A.rows().require(d.partition(), "the diagonal", "rows of the matrix");
    reduce_rows(A.local().view(), DiagonalTerm<T>{}, StoreSum<T>{d.data()});
}

template <class T>
void row_maxima(const Matrix<T>& A, Vector<Real<T>>& largest) {
    A.rows().require(largest.partition(), "the result", "rows of the matrix");
    reduce_rows(A, LargestTerm<T>{}, LargestTerm<T>{}, StoreLargest<Real<T>>{largest.data()});
}

template <class T>
double infinity_norm(const Matrix<T>& A) {
    Vector<double> sums = A.context().communicator().agree([&] { return Vector<double>(A.rows()); });
    EntryKernels<T>::add_magnitudes(A.local(), nullptr, sums.data());
    EntryKernels<T>::add_magnitudes(A.halo(), A.halo_rows().list.data(), sums.data());
    return abs_max(sums);
}

template <class T>
double max_norm(const Matrix<T>& A) {
    Vector<Real<T>> largest = A.context().communicator().agree([&] { return Vector<Real<T>>(A.rows()); });
    row_maxima(A, largest);
    return abs_max(largest);
}

template <class T>
double frobenius_norm(const Matrix<T>& A) {
    const Norm mine = for_each_entry(A.local().view(), NormTerm<T>{}) + for_each_entry(A.halo().view(), NormTerm<T>{});
    return A.context().communicator().sum(mine).value();
}

#define INSTANTIATE(T)                                                                                            \
    template void multiply<T>(T, const Matrix<T>&, const Vector<T>&, T, Vector<T>&);                              \
    template void jacobi_step<T>(const Matrix<T>&, const Vector<T>&, const Vector<T>&, const Vector<T>&, Real<T>, \
                                 Vector<T>&);                                                                     \
    template void multiply_magnitudes<T>(const Matrix<T>&, const Vector<T>&, Vector<Real<T>>&);                   \
    template void get_diagonal<T>(const Matrix<T>&, Vector<T>&);                                                  \
    template void row_maxima<T>(const Matrix<T>&, Vector<Real<T>>&);                                              \
    template double infinity_norm<T>(const Matrix<T>&);                                                           \
    template double max_norm<T>(const Matrix<T>&);                                                                \
    template double frobenius_norm<T>(const Matrix<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
