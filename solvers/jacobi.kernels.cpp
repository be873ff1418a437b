// The weighted Jacobi method: e <- e + omega D⁻¹ (r - A e).
//
// An iteration is one kernel on one rank. Besides the matrix it moves 32 bytes a row in double.
#include <halosolve/distribution/matrix_rows.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/registry.hpp>

namespace halosolve {
namespace {

// The step of jacobi() and jacobi_halo(), which also tells the residual of the iterate that it started from. It counts
// only if that one was not good enough.
template <class T>
struct MeasuredStep : WhileRunning, JacobiStep<T> {
    HALOSOLVE_HD double measure(Index i) const { return squared(this->d[i] * (this->u[i] - this->old[i])); }
    HALOSOLVE_HD void finish(double sum) const {
        progress->judge(sum / (this->omega * this->omega));
        if (progress->running()) ++progress->iterations;
    }
};

template <class T>
struct Start {
    double factor;
    HALOSOLVE_HD void operator()(T given, T& r, T& e) const {
        r = factor * given;
        e = T{};
    }
};

template <class T>
class Jacobi final : public Method<T> {
public:
    explicit Jacobi(const MethodSetup<T>& setup)
        : setup_(setup), r_(setup.A.rows()), even_(setup.A.rows()), odd_(setup.A.rows()) {}

    void start(const Vector<T>& r, double factor) override {
        elementwise(Start<T>{factor}, in(r), out(r_), out(even_));
    }

    void iterate() override {
        for (int i = 0; i < this->batch; i += 2) {
            step(even_, odd_);
            step(odd_, even_);
        }
    }

    void add_correction(Offset steps, double factor, Vector<T>& x) override {
        axpy(1 / factor, steps % 2 == 0 ? even_ : odd_, x);
    }

    // Its residual is a true one, with a floor, and a new start loses nothing.
    double deepest_reduction() const override { return 1e-10; }

private:
    void step(const Vector<T>& old, Vector<T>& u) {
        const JacobiStep<T> jacobi{setup_.options.omega, setup_.analysis.diagonal.data(), r_.data(), old.data(),
                                   u.data()};
        multiply_rows(setup_.A, old, MeasuredStep<T>{{setup_.progress}, jacobi});
    }

    MethodSetup<T> setup_;
    Vector<T> r_, even_, odd_;  // e after an even and an odd number of steps
};

}  // namespace

template <class T>
std::unique_ptr<Method<T>> make_jacobi(const MethodSetup<T>& setup) {
    return std::make_unique<Jacobi<T>>(setup);
}

#define INSTANTIATE(T) template std::unique_ptr<Method<T>> make_jacobi(const MethodSetup<T>&);
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
