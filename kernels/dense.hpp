// Dense operations on one rank. As in BLAS, a coefficient of 0 leaves its operand out, even if that holds NaN.
#pragma once

#include <halosolve/kernels/coefficient.hpp>
#include <halosolve/storage/dense.hpp>

namespace halosolve {

// op(A) is A, Aᵀ or Aᴴ.
enum class Op { plain, transposed, adjoint };

// C <- alpha A + beta B. C may be A or B.
template <class T>
void matrix_axpy(Factor<T> alpha, const ConstDenseView<T>& A, Factor<T> beta, const ConstDenseView<T>& B,
                 const DenseView<T>& C);

// y <- alpha op(A) x + beta y
template <class T>
void gemv(Factor<T> alpha, Op op, const ConstDenseView<T>& A, const ConstView<T>& x, Factor<T> beta, View<T> y);

// C <- alpha op_a(A) op_b(B) + beta C
template <class T>
void gemm(Factor<T> alpha, Op op_a, const ConstDenseView<T>& A, Op op_b, const ConstDenseView<T>& B, Factor<T> beta,
          const DenseView<T>& C);

}  // namespace halosolve
