// Methods that step along M⁻¹ r: Richardson's by omega, the minimal residual method by omega times the best length, and
// Chebyshev's, which adds part of the previous step.
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/method.hpp>
#include <halosolve/solvers/spectrum.hpp>

namespace halosolve {
namespace {

enum class Rule { richardson, minimal_residual, chebyshev };

template <class T>
struct Scalars {
    ProductDots<T> rq;
    ChebyshevSteps chebyshev;
};

template <class T>
using Kernel = MethodKernel<Scalars<T>>;

template <class T>
struct ChebyshevDirection : Kernel<T> {
    Real<T> of_d = 0, of_z = 0;

    HALOSOLVE_HD bool init() {
        of_d = static_cast<Real<T>>(this->s->chebyshev.of_d);
        of_z = static_cast<Real<T>>(this->s->chebyshev.of_z);
        return Kernel<T>::init();
    }
    HALOSOLVE_HD void operator()(T z, T& d) const { d = of_d * d + of_z * z; }
};

// e <- e + length d; r <- r - length q, where q = A d
template <class T>
struct Step : Kernel<T> {
    Rule rule;
    T length;

    HALOSOLVE_HD bool init() {
        if (rule == Rule::minimal_residual) length *= static_cast<T>(conjugate(this->s->rq.wy) / this->s->rq.yy);
        if (!usable(length)) length = 0;
        return Kernel<T>::init();
    }
    HALOSOLVE_HD double operator()(T d, T q, T& e, T& r) const {
        e += length * d;
        r -= length * q;
        return squared(r);
    }
    HALOSOLVE_HD void finish(double rr) const {
        if (rule == Rule::chebyshev) this->s->chebyshev.advance();
        length != T{} ? this->progress->record(rr) : this->progress->halt(Stop::breakdown);
    }
};

template <class T>
class Relaxation final : public Method<T> {
    using Method<T>::A, Method<T>::r, Method<T>::e, Method<T>::setup, Method<T>::progress;

public:
    Relaxation(const MethodSetup<T>& given, Rule rule)
        : Method<T>(given),
          rule_(rule),
          q_(A.rows()),
          z_(this->vector_if(setup.M)),
          d_(this->vector_if(rule == Rule::chebyshev)),
          scalars_(A.context()) {}

    bool refresh() override {
        if (d_) spectrum_ = estimate_spectrum(A, setup.M, 1000, {&r, &*d_, &q_});
        return false;
    }

    void start() override {
        if (d_) fill(*d_, T{});
        scalars_.set({{}, ChebyshevSteps(spectrum_)});
    }

    void iterate() override {
        const Kernel<T> relax{{progress}, scalars_.get()};
        const Vector<T>& z = this->precondition(r, z_);
        if (d_) elementwise(ChebyshevDirection<T>{relax}, in(z), inout(*d_));
        const Vector<T>& d = d_ ? *d_ : z;
        rule_ == Rule::minimal_residual ? A.apply(d, q_, progress, r, &relax.s->rq) : A.apply(d, q_, progress);
        const auto length = static_cast<Real<T>>(d_ ? 1 : setup.options.omega);
        elementwise(Step<T>{relax, rule_, length}, in(d), in(q_), inout(e), inout(r));
    }

    bool resumes() const override { return true; }

private:
    Rule rule_;
    Interval spectrum_{1, 1};
    Vector<T> q_;
    std::optional<Vector<T>> z_, d_;
    OnDevice<Scalars<T>> scalars_;
};

}  // namespace

HALOSOLVE_DEFINE_METHOD(make_richardson, Relaxation, Rule::richardson)
HALOSOLVE_DEFINE_METHOD(make_minimal_residual, Relaxation, Rule::minimal_residual)
HALOSOLVE_DEFINE_METHOD(make_chebyshev, Relaxation, Rule::chebyshev)

}  // namespace halosolve
