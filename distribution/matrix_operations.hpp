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

// y <- alpha Aᵀ x + beta y, and the same with Aᴴ. The first call stores the transpose, which takes as much memory as A
// and 4 bytes more for each entry; the first call after a change of values copies those. For complex A, each of the two
// forms that is used has values of its own.
template <class T>
void multiply_transposed(As<T> alpha, const Matrix<T>& A, const Vector<T>& x, As<T> beta, Vector<T>& y);
template <class T>
void multiply_adjoint(As<T> alpha, const Matrix<T>& A, const Vector<T>& x, As<T> beta, Vector<T>& y);
template <class T>
void multiply_transposed(const Matrix<T>& A, const Vector<T>& x, Vector<T>& y) {
    multiply_transposed(T{1}, A, x, T{0}, y);
}
template <class T>
void multiply_adjoint(const Matrix<T>& A, const Vector<T>& x, Vector<T>& y) {
    multiply_adjoint(T{1}, A, x, T{0}, y);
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

// A <- diag(d) A, and A <- A diag(d). U is T or Real<T>.
template <class T, class U>
void scale_rows(Matrix<T>& A, const Vector<U>& d);
template <class T, class U>
void scale_columns(Matrix<T>& A, const Vector<U>& d);

// A <- A + s I, in place. If a row stores no diagonal entry, it throws and leaves A as it was.
template <class T>
void shift(Matrix<T>& A, As<T> s);
// A + s I for any square A, as a new matrix that stores its whole diagonal. Its update_values() takes, row by row, the
// values that A.to_host() lists and then that row's s.
template <class T>
Matrix<T> shifted(const Matrix<T>& A, As<T> s, Format format = Format::automatic);

// Each is NaN if an entry is, and 0 if there are none.
template <class T>
double one_norm(const Matrix<T>& A);  // the largest Σ |aᵢⱼ| of a column; it transposes A unless a product has
template <class T>
double infinity_norm(const Matrix<T>& A);  // the same of a row
template <class T>
double max_norm(const Matrix<T>& A);  // the largest |aᵢⱼ|
template <class T>
double frobenius_norm(const Matrix<T>& A);

}  // namespace halosolve
