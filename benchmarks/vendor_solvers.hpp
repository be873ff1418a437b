// Jacobi-preconditioned CG and GMRES from cuSPARSE and cuBLAS calls, with their scalars on the host, as most codes
// write them.
#pragma once

#include <memory>

#include <cublas_v2.h>

#include <halosolve/storage/error.hpp>

#include "cusparse_product.hpp"

namespace halosolve::bench {

class VendorSolvers {
public:
    VendorSolvers(const Stream& stream, const PlainCsr<double>& A, CusparseKernel kernel, const std::vector<double>& b)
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

    // From x = 0 to ‖r‖ <= rtol ‖b‖. Returns the iterations.
    Offset cg(double rtol) {
        cublasHandle_t blas = blas_.get();
        x_.clear();
        p_.clear();
        check(cublasDcopy(blas, n_, b_.data(), 1, r_.data(), 1));
        double previous = 1;
        Offset iterations = 0;
        for (const double target = rtol * norm(r_); norm(r_) > target; ++iterations) {
            double rho = 0, curvature = 0;
            precondition(r_.data(), z_.data());
            check(cublasDdot(blas, n_, r_.data(), 1, z_.data(), 1, &rho));
            const double beta = rho / std::exchange(previous, rho);
            check(cublasDscal(blas, n_, &beta, p_.data(), 1));
            check(cublasDaxpy(blas, n_, &one, z_.data(), 1, p_.data(), 1));
            product_();
            check(cublasDdot(blas, n_, p_.data(), 1, q_.data(), 1, &curvature));
            const double alpha = rho / curvature, minus_alpha = -alpha;
            check(cublasDaxpy(blas, n_, &alpha, p_.data(), 1, x_.data(), 1));
            check(cublasDaxpy(blas, n_, &minus_alpha, q_.data(), 1, r_.data(), 1));
        }
        return iterations;
    }

    // The Arnoldi steps of one cycle, with two passes of Gram-Schmidt by gemv. The rotations, the update of x and the
    // restart are left out, in its favour.
    void gmres_cycle(int steps) {
        cublasHandle_t blas = blas_.get();
        if (basis_.empty()) basis_ = Buffer<double>(b_.stream(), Offset{n_} * steps + steps);
        double *V = basis_.data(), *h = V + Offset{n_} * steps;
        check(cublasDcopy(blas, n_, b_.data(), 1, q_.data(), 1));
        for (int j = 0; j < steps; ++j) {
            const double scale = 1 / norm(q_);
            double* v = V + Offset{n_} * j;
            check(
                cublasDgeam(blas, CUBLAS_OP_N, CUBLAS_OP_N, n_, 1, &scale, q_.data(), n_, &zero, q_.data(), n_, v, n_));
            precondition(v, p_.data());
            product_();
            for (int pass = 0; pass < 2; ++pass) {
                check(cublasDgemv(blas, CUBLAS_OP_T, n_, j + 1, &one, V, n_, q_.data(), 1, &zero, h, 1));
                check(cublasDgemv(blas, CUBLAS_OP_N, n_, j + 1, &minus_one, V, n_, h, 1, &one, q_.data(), 1));
            }
        }
    }

private:
    static constexpr double zero = 0, one = 1, minus_one = -1;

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

    double norm(const Buffer<double>& v) const {
        double result = 0;
        check(cublasDnrm2(blas_.get(), n_, v.data(), 1, &result));
        return result;
    }

    void precondition(const double* from, double* to) const {
        check(cublasDdgmm(blas_.get(), CUBLAS_SIDE_LEFT, n_, 1, from, n_, inverse_diagonal_.data(), 1, to, n_));
    }

    Index n_;
    Buffer<double> b_, inverse_diagonal_, x_, r_, z_, p_, q_, basis_;
    CusparseProduct<double> product_;
    std::unique_ptr<cublasContext, decltype(&cublasDestroy)> blas_{nullptr, cublasDestroy};
};

}  // namespace halosolve::bench
