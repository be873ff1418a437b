// A sweep of SOR over each rank's rows from a zero start, M = D/ω + L, where A = L + D + U. For a Hermitian M a
// backward sweep follows (SSOR), and M = (D/ω + L) (D/ω)⁻¹ (D/ω + U) / (2 - ω). Gauss-Seidel has ω = 1.
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/solvers/preconditioners/triangular.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

template <class T>
struct InvertDiagonal {
    Real<T> omega;
    bool hermitian;
    T* diagonal;

    HALOSOLVE_HD First operator()(Offset p) const {
        const T d = hermitian ? T{real_part(diagonal[p])} : diagonal[p];
        diagonal[p] = T{omega} / d;
        return First::where(d == T{}, p);
    }
};

template <class T>
class Sor final : public TriangularPreconditioner<T> {
public:
    Sor(const PreconditionerSetup<T>& setup, double omega)
        : TriangularPreconditioner<T>(setup.A, {.ordering = setup.options.ordering == "natural" ? "natural" : "colors",
                                                .upper = setup.hermitian ? UpperPart::adjoint : UpperPart::none,
                                                .definite = setup.hermitian,
                                                .weight = 2 - omega}),
          omega_(static_cast<Real<T>>(omega)) {}

    void refresh() override {
        this->context().communicator().agree([&] {
            const InvertDiagonal<T> invert{omega_, this->form().definite, this->load().diagonal};
            const First zero = for_each(this->context().stream(), this->size(), invert);
            if (!zero.found()) return;
            bad_input("row {} has a zero on the diagonal, which gs and sor divide by; use the preconditioner ilu",
                      this->global_row(zero.index));
        });
    }

private:
    Real<T> omega_;
};

}  // namespace

template <class T>
std::unique_ptr<Preconditioner<T>> make_gauss_seidel(const PreconditionerSetup<T>& setup) {
    return std::make_unique<Sor<T>>(setup, 1);
}

template <class T>
std::unique_ptr<Preconditioner<T>> make_sor(const PreconditionerSetup<T>& setup) {
    const double omega = setup.options.omega;
    if (!(omega > 0 && omega < 2)) bad_input_everywhere("sor needs an omega between 0 and 2, not {}", omega);
    return std::make_unique<Sor<T>>(setup, omega);
}

#define INSTANTIATE(T)                                                                            \
    template std::unique_ptr<Preconditioner<T>> make_gauss_seidel(const PreconditionerSetup<T>&); \
    template std::unique_ptr<Preconditioner<T>> make_sor(const PreconditionerSetup<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
