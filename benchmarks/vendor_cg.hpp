// Jacobi-preconditioned CG from cuSPARSE and cuBLAS calls, with its scalars on the host, as most codes write it.
#pragma once

#include <memory>

#include <cublas_v2.h>

#include <halosolve/storage/error.hpp>

#include "cusparse_product.hpp"

namespace halosolve::bench {

class VendorCg {
public:
    VendorCg(const Stream& stream, const PlainCsr<double>& A, CusparseKernel kernel, const std::vector<double>& b)
        : n_(A.rows),
          b_(stream, b),
          inverse_diagonal_(stream, inverse_diagonal(A)),
          x_(stream, n_),
          r_(stream, n_),
          z_(stream, n_),
          p_(stream, n_),
          q_(stream, n_),
          product_(A, kernel, p_, q_) {
        cublasHandle_t handle = nullptr;
        check(cublasCreate(&handle));
        blas_.reset(handle);
        check(cublasSetStream(handle, stream.native()));
    }

    // Takes that many iterations from x = 0, and returns ‖r‖.
    double run(Offset iterations) {
        cublasHandle_t blas = blas_.get();
        x_.clear();
        p_.clear();
        check(cublasDcopy(blas, n_, b_.data(), 1, r_.data(), 1));
        double previous = 1, norm = 0;
        for (Offset i = 0; i < iterations; ++i) {
            double rho = 0, curvature = 0;
            check(
                cublasDdgmm(blas, CUBLAS_SIDE_LEFT, n_, 1, r_.data(), n_, inverse_diagonal_.data(), 1, z_.data(), n_));
            check(cublasDdot(blas, n_, r_.data(), 1, z_.data(), 1, &rho));
            const double beta = rho / std::exchange(previous, rho), one = 1;
            check(cublasDscal(blas, n_, &beta, p_.data(), 1));
            check(cublasDaxpy(blas, n_, &one, z_.data(), 1, p_.data(), 1));
            product_();
            check(cublasDdot(blas, n_, p_.data(), 1, q_.data(), 1, &curvature));
            const double alpha = rho / curvature, minus_alpha = -alpha;
            check(cublasDaxpy(blas, n_, &alpha, p_.data(), 1, x_.data(), 1));
            check(cublasDaxpy(blas, n_, &minus_alpha, q_.data(), 1, r_.data(), 1));
            check(cublasDnrm2(blas, n_, r_.data(), 1, &norm));
        }
        return norm;
    }

private:
    static void check(cublasStatus_t status) {
        if (status != CUBLAS_STATUS_SUCCESS) throw Error(Cause::system, cublasGetStatusString(status));
    }

    static std::vector<double> inverse_diagonal(const PlainCsr<double>& A) {
        std::vector<double> inverse(A.rows);
        for (Index i = 0; i < A.rows; ++i) {
            for (Index e = A.offsets[i]; e < A.offsets[i + 1]; ++e) {
                if (A.indices[e] == i) inverse[i] = 1 / A.values[e];
            }
        }
        return inverse;
    }

    Index n_;
    Buffer<double> b_, inverse_diagonal_, x_, r_, z_, p_, q_;
    CusparseProduct<double> product_;
    std::unique_ptr<cublasContext, decltype(&cublasDestroy)> blas_{nullptr, cublasDestroy};
};

}  // namespace halosolve::bench
