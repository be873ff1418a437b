// The product of two distributed matrices, and the transpose of one, as matrices of their own. All calls are
// collective.
#pragma once

#include <memory>

#include <halosolve/distribution/matrix.hpp>

namespace halosolve {

// A matrix that is made from others and can follow their values. They must outlive it, and stay where they are.
template <class T>
class DerivedMatrix {
public:
    // A B. Its rows are spread like A's, and its columns like B's. Each entry is summed in the order of A's columns, so
    // the bits do not depend on the ranks. An entry whose terms cancel is stored.
    static DerivedMatrix product(const Matrix<T>& A, const Matrix<T>& B);
    // Aᵀ, or Aᴴ.
    static DerivedMatrix transpose(const Matrix<T>& A, bool conjugated = false);

    // Recomputes the values, with no symbolic work and no allocation.
    void refresh();

    const Matrix<T>& matrix() const& { return matrix_; }
    Matrix<T> matrix() && { return std::move(matrix_); }

private:
    struct Steps;
    explicit DerivedMatrix(std::shared_ptr<Steps> steps);

    std::shared_ptr<Steps> steps_;
    Matrix<T> matrix_;
};

// The same, once.
template <class T>
Matrix<T> product(const Matrix<T>& A, const Matrix<T>& B) {
    return DerivedMatrix<T>::product(A, B).matrix();
}
template <class T>
Matrix<T> transposed(const Matrix<T>& A) {
    return DerivedMatrix<T>::transpose(A).matrix();
}
template <class T>
Matrix<T> adjoint(const Matrix<T>& A) {
    return DerivedMatrix<T>::transpose(A, true).matrix();
}

}  // namespace halosolve
