// M⁻¹ r is `degree` + 1 steps of the Chebyshev iteration with Jacobi's preconditioner, from zero: a polynomial in A,
// with no reduction. A should be Hermitian and definite.
#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/preconditioner.hpp>
#include <halosolve/solvers/spectrum.hpp>

namespace halosolve {
namespace {

// `inverse` is D⁻¹ over the far end of the spectrum of D⁻¹ A, so the coefficients never change.
template <class T>
struct FirstStep {
    Real<T> of_z;
    HALOSOLVE_HD void operator()(T inverse, T r, T& d, T& z) const { z = d = of_z * (inverse * r); }
};

template <class T>
struct NextStep {
    Real<T> of_d, of_z;
    HALOSOLVE_HD void operator()(T inverse, T r, T az, T& d, T& z) const {
        d = of_d * d + of_z * (inverse * (r - az));
        z += d;
    }
};

template <class T>
class Chebyshev final : public Preconditioner<T> {
public:
    Chebyshev(const PreconditionerSetup<T>& setup, std::unique_ptr<Preconditioner<T>> jacobi)
        : A_(setup.A),
          degree_(setup.options.degree),
          jacobi_(std::move(jacobi)),
          inverse_(A_.rows()),
          d_(A_.rows()),
          az_(A_.rows()) {}

    void refresh() override {
        jacobi_->refresh();
        const Interval ends = estimate_spectrum<T>(A_, jacobi_.get(), 15, {&inverse_, &d_, &az_});
        copy(*jacobi_->inverse_diagonal(), inverse_);
        scal(1 / ends.far, inverse_);
    }

    void apply(const Vector<T>& r, Vector<T>& z) override {
        // The polynomial damps as wide a part of the spectrum as its degree can.
        ChebyshevSteps steps({1.0 / ((degree_ + 1) * (degree_ + 1)), 1});
        elementwise(FirstStep<T>{static_cast<Real<T>>(steps.of_z)}, in(inverse_), in(r), out(d_), out(z));
        for (int k = 0; k < degree_; ++k) {
            steps.advance();
            multiply(A_, z, az_);
            const NextStep<T> step{static_cast<Real<T>>(steps.of_d), static_cast<Real<T>>(steps.of_z)};
            elementwise(step, in(inverse_), in(r), in(az_), inout(d_), inout(z));
        }
    }

    bool capturable() const override { return true; }

private:
    const Matrix<T>& A_;
    int degree_;
    std::unique_ptr<Preconditioner<T>> jacobi_;
    Vector<T> inverse_, d_, az_;
};

}  // namespace

template <class T>
std::unique_ptr<Preconditioner<T>> make_chebyshev_preconditioner(const PreconditionerSetup<T>& setup) {
    auto jacobi = make_preconditioner<T>("jacobi", {setup.A, setup.options, true});
    return setup.A.context().communicator().agree(
        [&] { return std::make_unique<Chebyshev<T>>(setup, std::move(jacobi)); });
}

#define INSTANTIATE(T) \
    template std::unique_ptr<Preconditioner<T>> make_chebyshev_preconditioner(const PreconditionerSetup<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
