// Pipelined CG (Ghysels and Vanroose). An iteration has one reduction, which travels while M and A are applied.
//
// It carries u = M⁻¹ r, w = A u, s = A p, q = M⁻¹ s and z = A q by recurrences, which drift faster than CG's. So they
// are recomputed whenever the residual has fallen a hundredfold.
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/method.hpp>

namespace halosolve {
namespace {

struct Scalars {
    double gamma, alpha, beta, previous_gamma, previous_alpha;

    // From <r, u> and <w, u>.
    HALOSOLVE_HD void next(double ru, double wu) {
        gamma = ru;
        beta = previous_gamma != 0 ? gamma / previous_gamma : 0;
        alpha = gamma / (beta != 0 ? wu - beta * gamma / previous_alpha : wu);
    }
};

using Dots = Sums<double, 3>;

// m = M⁻¹ w and n = A m.
template <class T>
struct Update : MethodKernel<Scalars> {
    Dots* local;  // where this rank's sums wait for MPI; null where the device adds them up
    Real<T> alpha = 0, beta = 0;

    HALOSOLVE_HD bool init() {
        alpha = usable(s->alpha) ? static_cast<Real<T>>(s->alpha) : 0;
        beta = static_cast<Real<T>>(s->beta);
        return MethodKernel::init();
    }
    HALOSOLVE_HD Dots operator()(T m, T n, T& z, T& q, T& ap, T& p, T& e, T& r, T& u, T& w) const {
        z = n + beta * z;
        q = m + beta * q;
        ap = w + beta * ap;
        p = u + beta * p;
        e += alpha * p;
        r -= alpha * ap;
        u -= alpha * q;
        w -= alpha * z;
        return {{real_part(inner(r, u)), real_part(inner(w, u)), squared(r)}};
    }
    HALOSOLVE_HD void finish(Dots dots) const {
        if (local) {
            *local = dots;
            return;
        }
        if (alpha == 0) return progress->halt(Stop::breakdown);
        s->previous_gamma = s->gamma;
        s->previous_alpha = s->alpha;
        s->next(dots[0], dots[1]);
        progress->record(dots[2]);
    }
};

template <class T>
struct Renew {
    Scalars* s;
    HALOSOLVE_HD Sums<double, 2> operator()(T r, T u, T w) const {
        return {{real_part(inner(r, u)), real_part(inner(w, u))}};
    }
    HALOSOLVE_HD void finish(Sums<double, 2> dots) const { s->next(dots[0], dots[1]); }
};

template <class T>
class PipelinedCg final : public Method<T> {
    using Method<T>::A, Method<T>::r, Method<T>::e, Method<T>::setup, Method<T>::progress;

public:
    explicit PipelinedCg(const MethodSetup<T>& given)
        : Method<T>(given),
          u_(A.rows()),
          w_(A.rows()),
          n_(A.rows()),
          p_(A.rows()),
          s_(A.rows()),
          q_(A.rows()),
          z_(A.rows()),
          m_(this->vector_if(setup.M)),
          scalars_(A.context()),
          summed_(r.stream()) {
        if (!A.rows().team().sums_on_device()) local_ = Buffer<Dots>(r.stream(), 1, Memory::staging);
    }

    void start() override {
        fill(p_, T{});
        scalars_.set({});
        resume();
    }

    void iterate() override {
        Update<T> update{{{progress}, scalars_.get()}, local_.data()};
        const auto part = [&](Vector<T>& v) { return local_.empty() ? View<T>(v) : v.local(); };
        elementwise(update, in(part(m_ ? *m_ : w_)), in(part(n_)), inout(part(z_)), inout(part(q_)), inout(part(s_)),
                    inout(part(p_)), inout(part(e)), inout(part(r)), inout(part(u_)), inout(part(w_)));
        if (local_.empty()) return A.apply(this->precondition(w_, m_), n_, progress);

        summed_.record();
        summed_.wait();
        Dots dots = *local_.data();
        A.context().communicator().sum_during(dots.part, [&] { A.apply(this->precondition(w_, m_), n_, progress); });
        update.local = nullptr;
        finish_on_device(r.stream(), update, dots);
    }

    bool resumes() const override { return true; }
    double drop_between_updates() const override { return 1e-2; }
    void resume() override {
        copy(this->precondition(r, m_), u_);
        A.apply(u_, w_);
        A.apply(p_, s_);
        copy(this->precondition(s_, m_), q_);
        A.apply(q_, z_);
        A.apply(this->precondition(w_, m_), n_);
        elementwise(Renew<T>{scalars_.get()}, in(r), in(u_), in(w_));
    }

private:
    Vector<T> u_, w_, n_, p_, s_, q_, z_;
    std::optional<Vector<T>> m_;
    OnDevice<Scalars> scalars_;
    Buffer<Dots> local_;
    Event summed_;
};

}  // namespace

HALOSOLVE_DEFINE_METHOD(make_pipelined_cg, PipelinedCg)

}  // namespace halosolve
