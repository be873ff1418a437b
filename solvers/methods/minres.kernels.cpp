// MINRES (Paige and Saunders), for a Hermitian A that may be indefinite, with a definite M.
//
// It minimises the residual in the norm of M⁻¹. The residual itself is carried by a recurrence, to stop on its 2-norm.
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/method.hpp>

namespace halosolve {
namespace {

template <class T>
struct Scalars {
    ProductDots<T> vq;                           // alpha = <v, A v>
    double sign, beta, previous_beta;            // of M, and of Lanczos
    double cosine, sine, delta_bar, epsilon;     // the last rotation, and what it left in the next column
    double phi_bar;                              // the residual's norm
    double of_v, of_w1, of_w2, phi, of_lanczos;  // the coefficients of this step's update
};

template <class T>
using Kernel = MethodKernel<Scalars<T>>;

// beta <- √<r, M⁻¹ r>
template <class T>
struct FirstBeta {
    Scalars<T>* s;

    HALOSOLVE_HD double operator()(T r, T z) const { return real_part(inner(r, z)); }
    HALOSOLVE_HD void finish(double rz) const {
        *s = {};
        s->sign = rz < 0 ? -1 : 1;
        s->phi_bar = s->beta = std::sqrt(s->sign * rz);
        s->cosine = -1;
    }
};

template <class T>
struct FirstVectors {
    const Scalars<T>* s;

    HALOSOLVE_HD void operator()(T r, T z, T& v, T& older, T& newer, T& w1, T& w2) const {
        v = static_cast<Real<T>>(s->sign / s->beta) * z;
        newer = r;
        older = w1 = w2 = T{};
    }
};

// The next Lanczos vector, not yet normalised, from q = A v and the last two.
template <class T>
struct Lanczos : Kernel<T> {
    Real<T> of_newer = 0, of_older = 0;

    HALOSOLVE_HD bool init() {
        const Scalars<T>& now = *this->s;
        of_newer = static_cast<Real<T>>(real_part(now.vq.wy) / now.beta);
        of_older = static_cast<Real<T>>(now.previous_beta != 0 ? now.beta / now.previous_beta : 0);
        return Kernel<T>::init();
    }
    HALOSOLVE_HD void operator()(T q, T& older, T& newer) const {
        const T next = q - of_older * older - of_newer * newer;
        older = newer;
        newer = next;
    }
};

// The next beta, and one more rotation in the QR factorisation of the tridiagonal matrix.
template <class T>
struct Rotate : Kernel<T> {
    HALOSOLVE_HD double operator()(T newer, T z) const { return real_part(inner(newer, z)); }
    HALOSOLVE_HD void finish(double dot) const {
        Scalars<T>& now = *this->s;
        const double alpha = real_part(now.vq.wy), beta = std::sqrt(now.sign * dot);
        const double delta = now.cosine * now.delta_bar + now.sine * alpha;
        const double gamma_bar = now.sine * now.delta_bar - now.cosine * alpha, gamma = std::hypot(gamma_bar, beta);
        if (!usable(gamma)) return this->progress->halt(Stop::breakdown);
        now.of_v = 1 / gamma;
        now.of_w1 = -now.epsilon / gamma;
        now.of_w2 = -delta / gamma;
        now.epsilon = now.sine * beta;
        now.delta_bar = -now.cosine * beta;
        now.cosine = gamma_bar / gamma;
        now.sine = beta / gamma;
        now.phi = now.cosine * now.phi_bar;
        now.phi_bar *= now.sine;
        now.of_lanczos = now.phi / gamma;
        now.previous_beta = now.beta;
        now.beta = beta;
    }
};

// The new direction w, the step along it, the residual, and the next v.
template <class T>
struct Update : Kernel<T> {
    Real<T> of_v = 0, of_w1 = 0, of_w2 = 0, phi = 0, of_r = 0, of_lanczos = 0, normalizer = 0;

    HALOSOLVE_HD bool init() {
        const Scalars<T>& now = *this->s;
        of_v = static_cast<Real<T>>(now.of_v);
        of_w1 = static_cast<Real<T>>(now.of_w1);
        of_w2 = static_cast<Real<T>>(now.of_w2);
        phi = static_cast<Real<T>>(now.phi);
        of_r = static_cast<Real<T>>(now.sine * now.sine);
        of_lanczos = static_cast<Real<T>>(now.of_lanczos);
        normalizer = static_cast<Real<T>>(now.sign / now.beta);
        return Kernel<T>::init();
    }
    HALOSOLVE_HD double operator()(T newer, T z, T& v, T& w1, T& w2, T& e, T& r) const {
        const T w = of_v * v + of_w1 * w1 + of_w2 * w2;
        w1 = w2;
        w2 = w;
        e += phi * w;
        r = of_r * r - of_lanczos * newer;
        v = normalizer * z;
        return squared(r);
    }
    HALOSOLVE_HD void finish(double rr) const { this->progress->record(rr); }
};

template <class T>
class Minres final : public Method<T> {
    using Method<T>::A, Method<T>::r, Method<T>::e, Method<T>::setup, Method<T>::progress;

public:
    explicit Minres(const MethodSetup<T>& given)
        : Method<T>(given),
          v_(A.rows()),
          q_(A.rows()),
          older_(A.rows()),
          newer_(A.rows()),
          w1_(A.rows()),
          w2_(A.rows()),
          z_(this->vector_if(setup.M)),
          scalars_(A.context()) {}

    void start() override {
        const Vector<T>& z = this->precondition(r, z_);
        elementwise(FirstBeta<T>{scalars_.get()}, in(r), in(z));
        elementwise(FirstVectors<T>{scalars_.get()}, in(r), in(z), out(v_), out(older_), out(newer_), out(w1_),
                    out(w2_));
    }

    void iterate() override {
        const Kernel<T> minres{{progress}, scalars_.get()};
        A.apply(v_, q_, progress, v_, &minres.s->vq);
        elementwise(Lanczos<T>{minres}, in(q_), inout(older_), inout(newer_));
        const Vector<T>& z = this->precondition(newer_, z_);
        elementwise(Rotate<T>{minres}, in(newer_), in(z));
        elementwise(Update<T>{minres}, in(newer_), in(z), inout(v_), inout(w1_), inout(w2_), inout(e), inout(r));
    }

    // Its recurrences do not depend on r, so it just goes on.
    bool resumes() const override { return sizeof(Real<T>) == sizeof(double); }

private:
    Vector<T> v_, q_, older_, newer_, w1_, w2_;
    std::optional<Vector<T>> z_;
    OnDevice<Scalars<T>> scalars_;
};

}  // namespace

HALOSOLVE_DEFINE_METHOD(make_minres, Minres)

}  // namespace halosolve
