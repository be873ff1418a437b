// Diagonal preconditioners: Jacobi's, M = diag A, and l1-Jacobi, whose entries are the rows' sums of magnitudes.
#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/preconditioner.hpp>

namespace halosolve {
namespace {

// The diagonal gives its sign or phase, unless M must be definite. `size` stands in for a zero one.
template <class T>
struct Invert {
    bool definite, always_size;

    HALOSOLVE_HD void operator()(Real<T> size, T& d) const {
        const Real<T> own = magnitude(d), length = always_size || own == 0 ? size : own;
        const T phase = definite || own == 0 ? T{1} : conjugate(d) / own;
        d = length > 0 ? phase / length : T{1};
    }
};

template <class T>
struct CountZeros {
    HALOSOLVE_HD Offset operator()(T d) const { return magnitude(d) == 0 ? 1 : 0; }
};

template <class T>
struct Multiply {
    HALOSOLVE_HD void operator()(T inverse, T r, T& z) const { z = inverse * r; }
};

template <class T>
class Diagonal final : public Preconditioner<T> {
public:
    Diagonal(const PreconditionerSetup<T>& setup, bool l1)
        : A_(setup.A), definite_(setup.hermitian), l1_(l1), inverse_(A_.rows()), sizes_(A_.rows()) {}

    void refresh() override {
        if (l1_) {
            fill(inverse_, T{1});
            multiply_magnitudes(A_, inverse_, sizes_);
        }
        get_diagonal(A_, inverse_);
        if (!l1_ && elementwise(CountZeros<T>{}, in(inverse_.local())) > 0) row_maxima(A_, sizes_);
        elementwise(Invert<T>{definite_, l1_}, in(sizes_), inout(inverse_));
    }

    void apply(const Vector<T>& r, Vector<T>& z) override { elementwise(Multiply<T>{}, in(inverse_), in(r), out(z)); }
    bool capturable() const override { return true; }
    const Vector<T>* inverse_diagonal() const override { return &inverse_; }

private:
    const Matrix<T>& A_;
    bool definite_, l1_;
    Vector<T> inverse_;
    Vector<Real<T>> sizes_;
};

}  // namespace

template <class T>
std::unique_ptr<Preconditioner<T>> make_jacobi_preconditioner(const PreconditionerSetup<T>& setup) {
    return setup.A.context().communicator().agree([&] { return std::make_unique<Diagonal<T>>(setup, false); });
}

template <class T>
std::unique_ptr<Preconditioner<T>> make_l1_jacobi(const PreconditionerSetup<T>& setup) {
    return setup.A.context().communicator().agree([&] { return std::make_unique<Diagonal<T>>(setup, true); });
}

#define INSTANTIATE(T)                                                                                     \
    template std::unique_ptr<Preconditioner<T>> make_jacobi_preconditioner(const PreconditionerSetup<T>&); \
    template std::unique_ptr<Preconditioner<T>> make_l1_jacobi(const PreconditionerSetup<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
