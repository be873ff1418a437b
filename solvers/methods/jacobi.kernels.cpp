// The weighted Jacobi method: e <- e + omega D⁻¹ (r - A e), for a stored A.
//
// An iteration is one kernel on one rank. Besides the matrix it moves 32 bytes a row in double.
#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/distribution/matrix_rows.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/method.hpp>

namespace halosolve {
namespace {

template <class T>
struct FirstStep {
    Real<T> omega;
    HALOSOLVE_HD void operator()(T r, T d, T& e) const { e = omega * (r / d); }
};

// The step of jacobi() and jacobi_halo(), which also tells the residual of the iterate that it started from. That is
// the one that counts, so the method is always a step ahead.
template <class T>
struct MeasuredStep : WhileRunning, JacobiStep<T> {
    HALOSOLVE_HD double measure(Index i) const { return squared(this->d[i] * (this->u[i] - this->old[i])); }
    HALOSOLVE_HD void finish(double sum) const { progress->record(sum / squared(this->omega)); }
};

template <class T>
class Jacobi final : public Method<T> {
    using Method<T>::A, Method<T>::r, Method<T>::e, Method<T>::setup, Method<T>::progress;

public:
    explicit Jacobi(const MethodSetup<T>& given)
        : Method<T>(given), omega_(static_cast<Real<T>>(setup.options.omega)), d_(A.rows()), odd_(A.rows()) {}

    bool refresh() override {
        get_diagonal(*A.matrix(), d_);
        return false;
    }

    void start() override { elementwise(FirstStep<T>{omega_}, in(r), in(d_), out(odd_)); }

    void iterate() override {
        step(odd_, e);
        step(e, odd_);
    }

    void settle(Offset iterations) override {
        if (iterations % 2 == 1) copy(odd_, e);
    }

    // Its residual is a true one, with a floor, and a new start loses nothing.
    double drop_between_updates() const override { return sizeof(Real<T>) == sizeof(double) ? 1e-10 : 1e-2; }
    int iterations_per_call() const override { return 2; }

private:
    void step(const Vector<T>& old, Vector<T>& u) {
        multiply_rows(*A.matrix(), old,
                      MeasuredStep<T>{{progress}, {omega_, d_.data(), r.data(), old.data(), u.data()}});
    }

    Real<T> omega_;
    Vector<T> d_, odd_;  // e after an odd number of steps
};

}  // namespace

HALOSOLVE_DEFINE_METHOD(make_jacobi, Jacobi)

}  // namespace halosolve
