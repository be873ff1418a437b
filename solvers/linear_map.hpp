// The A that a method works with: a stored matrix, whose products are fused, or a user's operator.
#pragma once

#include <halosolve/distribution/matrix.hpp>
#include <halosolve/solvers/operator.hpp>
#include <halosolve/solvers/progress.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {

// <a, b>, in double.
template <class T>
HALOSOLVE_HD Wide<T> inner(T a, T b) {
    return conjugate(widen(a)) * widen(b);
}

template <class T>
struct ProductDots {
    Wide<T> wy;  // <w, y>
    double yy;   // <y, y>

    HALOSOLVE_HD ProductDots operator+(ProductDots other) const { return {wy + other.wy, yy + other.yy}; }
};

// It refers to the matrix or operator, which must outlive it.
template <class T>
class LinearMap {
public:
    LinearMap(const Matrix<T>& A) : matrix_(&A), rows_(A.rows()), columns_(A.columns()) {}
    LinearMap(Operator<T>& A, Partition rows, Partition columns)
        : operator_(&A), rows_(std::move(rows)), columns_(std::move(columns)) {}

    const Matrix<T>* matrix() const { return matrix_; }  // null if A is not stored
    const Partition& rows() const { return rows_; }
    const Partition& columns() const { return columns_; }
    const Context& context() const { return rows_.context(); }
    bool square() const { return rows_.size() == columns_.size(); }
    bool capturable() const { return matrix_ || operator_->capturable(); }

    // y <- A x. With `progress`, it may be skipped once the method has stopped.
    void apply(const Vector<T>& x, Vector<T>& y, Progress* progress = nullptr) const;
    // The same, leaving two dot products on the device.
    void apply(const Vector<T>& x, Vector<T>& y, Progress* progress, const Vector<T>& w, ProductDots<T>* dots) const;
    // y <- Aᴴ x
    void apply_adjoint(const Vector<T>& x, Vector<T>& y) const;

private:
    const Matrix<T>* matrix_ = nullptr;
    Operator<T>* operator_ = nullptr;
    Partition rows_, columns_;
};

}  // namespace halosolve
