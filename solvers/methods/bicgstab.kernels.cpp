// BiCGStab (van der Vorst), preconditioned on the right.
//
// Without M an iteration is two products and three updates, which move 120 bytes a row in double besides the products'.
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/method.hpp>

namespace halosolve {
namespace {

template <class T>
struct Scalars {
    ProductDots<T> shadow_v, st;
    Wide<T> rho, omega, beta;

    HALOSOLVE_HD Wide<T> alpha() const {
        const Wide<T> value = rho / shadow_v.wy;
        return usable(value) ? value : Wide<T>{};
    }
    // beta = (rho / previous rho) (alpha / omega), or 0 at the start.
    HALOSOLVE_HD void next(Wide<T> new_rho) {
        rho = new_rho;
        beta = omega != Wide<T>{} ? rho / shadow_v.wy / omega : Wide<T>{};
    }
};

template <class T>
using Kernel = MethodKernel<Scalars<T>>;

// p <- r + beta (p - omega v)
template <class T>
struct NewDirection : Kernel<T> {
    T beta = 0, omega = 0;

    HALOSOLVE_HD bool init() {
        beta = static_cast<T>(this->s->beta);
        omega = static_cast<T>(this->s->omega);
        return Kernel<T>::init();
    }
    HALOSOLVE_HD void operator()(T r, T v, T& p) const { p = r + beta * (p - omega * v); }
};

// s <- r - alpha v, in r's place
template <class T>
struct HalfStep : Kernel<T> {
    T alpha = 0;

    HALOSOLVE_HD bool init() {
        alpha = static_cast<T>(this->s->alpha());
        return Kernel<T>::init();
    }
    HALOSOLVE_HD void operator()(T v, T& r) const { r -= alpha * v; }
};

// omega <- <t, s> / <t, t>; e <- e + alpha M⁻¹ p + omega M⁻¹ s; r <- s - omega t; rho <- <shadow, r>
template <class T>
struct FullStep : Kernel<T> {
    T alpha = 0, omega = 0;

    HALOSOLVE_HD bool init() {
        const Wide<T> best = conjugate(this->s->st.wy) / this->s->st.yy;
        alpha = static_cast<T>(this->s->alpha());
        omega = usable(best) ? static_cast<T>(best) : T{};
        return Kernel<T>::init();
    }
    HALOSOLVE_HD ProductDots<T> operator()(T mp, T ms, T t, T shadow, T& e, T& r) const {
        e += alpha * mp + omega * ms;
        r -= omega * t;
        return {inner(shadow, r), squared(r)};
    }
    HALOSOLVE_HD void finish(ProductDots<T> dots) const {
        this->s->omega = widen(omega);
        this->s->next(dots.wy);
        this->progress->record(dots.yy);
        if (alpha == T{} || !usable(this->s->beta)) this->progress->halt(Stop::breakdown);
    }
};

template <class T>
struct Renew {
    Scalars<T>* s;
    HALOSOLVE_HD Wide<T> operator()(T shadow, T r) const { return inner(shadow, r); }
    HALOSOLVE_HD void finish(Wide<T> rho) const { s->next(rho); }
};

template <class T>
class Bicgstab final : public Method<T> {
    using Method<T>::A, Method<T>::r, Method<T>::e, Method<T>::setup, Method<T>::progress;

public:
    explicit Bicgstab(const MethodSetup<T>& given)
        : Method<T>(given),
          shadow_(A.rows()),
          p_(A.rows()),
          v_(A.rows()),
          t_(A.rows()),
          mp_(this->vector_if(setup.M)),
          ms_(this->vector_if(setup.M)),
          scalars_(A.context()) {}

    void start() override {
        copy(r, shadow_);
        fill(p_, T{});
        fill(v_, T{});
        scalars_.set({});
        resume();
    }

    void iterate() override {
        const Kernel<T> step{{progress}, scalars_.get()};
        elementwise(NewDirection<T>{step}, in(r), in(v_), inout(p_));
        const Vector<T>& mp = this->precondition_while_running(p_, mp_);
        A.apply(mp, v_, progress, shadow_, &step.s->shadow_v);
        elementwise(HalfStep<T>{step}, in(v_), inout(r));
        const Vector<T>& ms = this->precondition_while_running(r, ms_);
        A.apply(ms, t_, progress, r, &step.s->st);
        elementwise(FullStep<T>{step}, in(mp), in(ms), in(t_), in(shadow_), inout(e), inout(r));
    }

    // In float, rho is lost in the difference between the recurrence and a recomputed residual.
    bool resumes() const override { return sizeof(Real<T>) == sizeof(double); }
    void resume() override { elementwise(Renew<T>{scalars_.get()}, in(shadow_), in(r)); }

private:
    Vector<T> shadow_, p_, v_, t_;
    std::optional<Vector<T>> mp_, ms_;
    OnDevice<Scalars<T>> scalars_;
};

}  // namespace

HALOSOLVE_DEFINE_METHOD(make_bicgstab, Bicgstab)

}  // namespace halosolve
