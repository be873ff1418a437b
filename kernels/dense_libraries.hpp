// The dense operations that differ by device, on checked arguments of which none is empty. See dense.hpp.
#pragma once

#include <halosolve/kernels/dense.hpp>

namespace halosolve {

template <class T>
struct OnHost {
    static void axpy(T alpha, const ConstDenseView<T>& A, T beta, const ConstDenseView<T>& B, const DenseView<T>& C);
    static void gemm(T alpha, Op op_a, const ConstDenseView<T>& A, Op op_b, const ConstDenseView<T>& B, T beta,
                     const DenseView<T>& C);
};

template <class T>
struct Cublas {
    T alpha, beta;
    const T* on_device;  // if not null, the two coefficients to use instead

    void axpy(const ConstDenseView<T>& A, const ConstDenseView<T>& B, const DenseView<T>& C) const;
    void gemv(Op op, const ConstDenseView<T>& A, const ConstView<T>& x, const View<T>& y) const;
    void gemm(Op op_a, const ConstDenseView<T>& A, Op op_b, const ConstDenseView<T>& B, const DenseView<T>& C) const;
};

}  // namespace halosolve
