// Operations on distributed matrices. All are collective.
#pragma once

#include <halosolve/distribution/matrix.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {

// y <- alpha A x + beta y. With beta = 0, y is not read. The halo of x travels while the local part is multiplied.
template <class T>
void multiply(As<T> alpha, const Matrix<T>& A, const Vector<T>& x, As<T> beta, Vector<T>& y);
// y <- A x
template <class T>
void multiply(const Matrix<T>& A, const Vector<T>& x, Vector<T>& y) {
    multiply(T{1}, A, x, T{0}, y);
}

// y <- |A| |x|, the scale of the rounding errors in A x.
template <class T>
void multiply_magnitudes(const Matrix<T>& A, const Vector<T>& x, Vector<Real<T>>& y);

// u <- old + omega D⁻¹ (b - A old), where d is A's diagonal: `jacobi` while the halo travels, then `jacobi_halo`.
template <class T>
void jacobi_step(const Matrix<T>& A, const Vector<T>& d, const Vector<T>& b, const Vector<T>& old, Real<T> omega,
                 Vector<T>& u);

// d <- the diagonal of a square A, with 0 where none is stored.
template <class T>
void get_diagonal(const Matrix<T>& A, Vector<T>& d);

// largest <- the largest magnitude in each row.
template <class T>
void row_maxima(const Matrix<T>& A, Vector<Real<T>>& largest);

template <class T>
double frobenius_norm(const Matrix<T>& A);

}  // namespace halosolve
