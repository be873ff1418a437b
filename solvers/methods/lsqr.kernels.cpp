// LSQR (Paige and Saunders), for A of any shape. It minimises ‖r - A e‖, and among the minimisers ‖e‖.
//
// Golub-Kahan bidiagonalisation gives beta u <- A v - alpha u and alpha v <- Aᴴ u - beta v. The method keeps u in r.
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/method.hpp>

namespace halosolve {
namespace {

struct Scalars {
    double alpha, beta, rho_bar, phi_bar;
};

// x <- product - other x, where `other` is the length that the other side found last; then this side's length.
template <class T>
struct Extend : MethodKernel<Scalars> {
    bool left;  // u, not v
    Real<T> other = 0;

    HALOSOLVE_HD bool init() {
        other = static_cast<Real<T>>(left ? s->alpha : s->beta);
        return MethodKernel::init();
    }
    HALOSOLVE_HD Norm operator()(T product, T& x) const { return Norm::of(x = product - other * x); }
    HALOSOLVE_HD void finish(Norm norm) const { (left ? s->beta : s->alpha) = norm.value(); }
};

template <class T>
HALOSOLVE_HD T over(T x, double length) {
    return length > 0 ? x / static_cast<Real<T>>(length) : x;
}

template <class T>
struct NormalizeU : MethodKernel<Scalars> {
    HALOSOLVE_HD void operator()(T& u) const { u = over(u, s->beta); }
};

// Normalises v, takes one more rotation of the bidiagonal matrix, and steps along w. The first call only sets w.
template <class T>
struct Update : MethodKernel<Scalars> {
    bool first;
    double alpha = 0, cosine = 0, sine = 0;
    Real<T> step = 0, of_w = 0;

    HALOSOLVE_HD bool init() {
        alpha = s->alpha;
        if (const double rho = std::hypot(s->rho_bar, s->beta); !first && rho > 0) {
            cosine = s->rho_bar / rho;
            sine = s->beta / rho;
            step = static_cast<Real<T>>(cosine * s->phi_bar / rho);
            of_w = static_cast<Real<T>>(-sine * alpha / rho);
        }
        return MethodKernel::init();
    }
    HALOSOLVE_HD int operator()(T& v, T& w, T& e) const {
        v = over(v, alpha);
        e += step * w;
        w = v + of_w * w;
        return 0;  // so that finish() runs after every thread has read the scalars
    }
    HALOSOLVE_HD void finish(int /*zero*/) const {
        s->rho_bar = first ? alpha : -cosine * alpha;
        s->phi_bar = first ? s->beta : sine * s->phi_bar;
        if (!first) progress->record(squared(s->phi_bar));
        if (std::fabs(s->rho_bar) <= progress->gradient_target) progress->halt(Stop::least_squares);  // ‖Aᴴ r‖ / ‖r‖
    }
};

template <class T>
class Lsqr final : public Method<T> {
    using Method<T>::A, Method<T>::r, Method<T>::e, Method<T>::progress;

public:
    explicit Lsqr(const MethodSetup<T>& given)
        : Method<T>(given), av_(A.rows()), v_(A.columns()), w_(A.columns()), au_(A.columns()), scalars_(A.context()) {}

    void start() override {
        scalars_.set({});
        fill(v_, T{});
        fill(w_, T{});
        fresh_ = true;
    }

    // With alpha = 0, r in the place of A v gives the first u.
    void iterate() override {
        if (std::exchange(fresh_, false)) advance(r, true);
        A.apply(v_, av_, progress);
        advance(av_, false);
    }

    bool repeats() const override { return false; }

private:
    void advance(const Vector<T>& product, bool first) {
        const MethodKernel<Scalars> lsqr{{progress}, scalars_.get()};
        elementwise(Extend<T>{lsqr, true}, in(product), inout(r));
        elementwise(NormalizeU<T>{lsqr}, inout(r));
        A.apply_adjoint(r, au_);
        elementwise(Extend<T>{lsqr, false}, in(au_), inout(v_));
        elementwise(Update<T>{lsqr, first}, inout(v_), inout(w_), inout(e));
    }

    Vector<T> av_, v_, w_, au_;
    OnDevice<Scalars> scalars_;
    bool fresh_ = false;
};

}  // namespace

HALOSOLVE_DEFINE_METHOD(make_lsqr, Lsqr)

}  // namespace halosolve
