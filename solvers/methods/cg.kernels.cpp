// Conjugate gradients (Hestenes and Stiefel) for a Hermitian definite A, and Notay's flexible form.
//
// With a diagonal M or none, an iteration is three kernels. Besides the matrix they move 80 bytes a row in double, and
// 88 with M.
#include <cstring>
#include <utility>

#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/kernels/passing.hpp>
#include <halosolve/solvers/method.hpp>

namespace halosolve {

// See Backwards in elementwise.hpp.
template <class Scalars>
struct BackwardKernel : MethodKernel<Scalars> {
    static constexpr bool backwards = true;
};

namespace {

// An entry of a diagonal M⁻¹: the upper half of a double. Six digits serve a preconditioner as well as sixteen, and
// unlike a float it has the range of any matrix.
struct Weight {
    std::uint32_t upper_half;

    HALOSOLVE_HD static Weight of(double value) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &value, sizeof(bits));
        return {static_cast<std::uint32_t>(bits >> 32)};
    }
    HALOSOLVE_HD double value() const {
        const std::uint64_t bits = std::uint64_t{upper_half} << 32;
        double result = 0;
        std::memcpy(&result, &bits, sizeof(bits));
        return result;
    }
};

// v times a weight, if there is one.
template <class T>
HALOSOLVE_HD T weighted(T v, auto... weight) {
    return (v * ... * static_cast<Real<T>>(weight.value()));
}

// Returns the largest weight, and the smallest negated.
template <class T>
struct MakeWeight {
    HALOSOLVE_HD Sums<Max<double>, 2> operator()(T inverse, Weight& weight) const {
        weight = Weight::of(real_part(inverse));
        return {{{weight.value()}, {-weight.value()}}};
    }
};

template <class T>
struct ApplyWeight {
    HALOSOLVE_HD void operator()(T r, Weight weight, T& z) const { z = weighted(r, weight); }
};

template <class T>
struct Scalars {
    ProductDots<T> pq;
    double rho, previous_rho, alpha, beta, first_alpha;
    Wide<T> gamma;  // 1, except where it makes p orthogonal to a recomputed r
};

template <class T>
using Kernel = MethodKernel<Scalars<T>>;

// e <- e + alpha p, left over from the previous iteration so that p is read once; p <- gamma z + beta p
template <class T>
struct NewDirection : Kernel<T> {
    Real<T> alpha = 0, beta = 0;
    T gamma = 0;

    HALOSOLVE_HD bool init() {
        alpha = static_cast<Real<T>>(this->s->alpha);
        beta = static_cast<Real<T>>(this->s->beta);
        gamma = static_cast<T>(this->s->gamma);
        return Kernel<T>::init();
    }
    HALOSOLVE_HD void operator()(T z, T& e, T& p, auto... weight) const {
        e += alpha * p;
        p = gamma * weighted(z, weight...) + beta * p;
    }
};

// alpha <- rho / <p, q>; r <- r - alpha q. Also the next rho and beta, which NewRho redoes if M is not diagonal.
template <class T>
struct NewResidual : BackwardKernel<Scalars<T>> {
    double alpha = 0;

    HALOSOLVE_HD bool init() {
        alpha = this->s->rho / real_part(this->s->pq.wy);
        if (!usable(alpha)) alpha = 0;
        return Kernel<T>::init();
    }
    HALOSOLVE_HD Sums<double, 2> operator()(T q, T& r, auto... weight) const {
        r -= static_cast<Real<T>>(alpha) * q;
        return {{weighted(squared(r), weight...), squared(r)}};
    }
    HALOSOLVE_HD void finish(Sums<double, 2> sums) const {
        Scalars<T>& now = *this->s;
        now.alpha = alpha;
        if (alpha == 0) return this->progress->halt(Stop::breakdown);
        now.previous_rho = now.rho;
        now.rho = sums[0];
        now.beta = now.rho / now.previous_rho;
        now.gamma = 1;
        this->progress->record(sums[1]);
        if (now.first_alpha == 0) now.first_alpha = alpha;
        if (this->progress->needs_definite && (alpha < 0) != (now.first_alpha < 0))
            this->progress->halt(Stop::indefinite);
    }
};

// rho <- <r, z>, and beta. With q it is the flexible one, which keeps the next p conjugate to this one whatever z is.
template <class T>
struct NewRho : Kernel<T> {
    bool flexible;

    HALOSOLVE_HD Sums<double, 2> operator()(T r, T z, T q) const {
        return {{real_part(inner(r, z)), real_part(inner(q, z))}};
    }
    HALOSOLVE_HD void finish(Sums<double, 2> sums) const {
        Scalars<T>& now = *this->s;
        now.rho = sums[0];
        now.beta = flexible ? -sums[1] / real_part(now.pq.wy) : now.rho / now.previous_rho;
    }
};

// The scalars for a new r. The old direction is kept as p - z <r, p> / <r, z>.
template <class T>
struct Renew {
    Scalars<T>* s;

    HALOSOLVE_HD Sums<Wide<T>, 2> operator()(T r, T z, T p) const { return {{inner(r, z), inner(r, p)}}; }
    HALOSOLVE_HD void finish(Sums<Wide<T>, 2> sums) const {
        s->rho = real_part(sums[0]);
        s->alpha = 0;
        s->beta = s->previous_rho != 0 ? s->rho / s->previous_rho : 0;
        s->gamma = Wide<T>{1} - s->beta * (sums[1] / s->rho);
    }
};

template <class T>
class Cg final : public Method<T> {
    using Method<T>::A, Method<T>::r, Method<T>::e, Method<T>::setup, Method<T>::progress;

public:
    Cg(const MethodSetup<T>& given, bool flexible)
        : Method<T>(given),
          flexible_(flexible),
          fused_(!flexible && (!setup.M || setup.inverse_diagonal)),
          p_(A.rows()),
          q_(A.rows()),
          z_(this->vector_if(setup.M && !fused_)),
          scalars_(A.context()) {
        if (fused_ && setup.M) weights_.emplace(A.rows());
    }

    // A multiple of the identity changes no iterate, so it is not applied.
    bool refresh() override {
        if (!weights_) return false;
        const auto range = elementwise(MakeWeight<T>{}, in(*setup.inverse_diagonal), out(*weights_));
        const bool varied = range[0].value != -range[1].value;
        return std::exchange(weighted_, varied) != varied;
    }

    void start() override {
        fill(p_, T{});
        scalars_.set({});
        resume();
    }

    void iterate() override {
        const Kernel<T> cg{{progress}, scalars_.get()};
        with_weights</*Passing=*/true>(NewDirection<T>{cg}, passing(in(z_ ? *z_ : r)), passing(inout(e)), inout(p_));
        A.apply(p_, q_, progress, p_, &cg.s->pq);
        with_weights</*Passing=*/false>(NewResidual<T>{{cg}}, passing(in(q_)), inout(r));
        if (!fused_)
            elementwise(NewRho<T>{cg, flexible_}, in(r), in(this->precondition_while_running(r, z_)),
                        in(flexible_ ? q_ : r));
    }

    void settle(Offset /*iterations*/) override {
        axpy(ConstView<double>(e.stream(), &scalars_.get()->alpha, 1), p_, e);
    }

    bool resumes() const override { return !setup.M || !setup.M->varies(); }
    void resume() override {
        if (weighted_) elementwise(ApplyWeight<T>{}, in(r), in(*weights_), out(q_));
        const Vector<T>& z = !fused_ ? this->precondition(r, z_) : weighted_ ? q_ : r;
        elementwise(Renew<T>{scalars_.get()}, in(r), in(z), in(p_));
    }

private:
    template <bool Passing, class F, class... Operands>
    void with_weights(const F& f, const Operands&... operands) {
        if (!weighted_) return elementwise(f, operands...);
        if constexpr (Passing)
            elementwise(f, operands..., passing(in(*weights_)));
        else
            elementwise(f, operands..., in(*weights_));
    }

    bool flexible_, fused_, weighted_ = false;
    Vector<T> p_, q_;
    std::optional<Vector<T>> z_;
    std::optional<Vector<Weight>> weights_;
    OnDevice<Scalars<T>> scalars_;
};

}  // namespace

HALOSOLVE_DEFINE_METHOD(make_cg, Cg, false)
HALOSOLVE_DEFINE_METHOD(make_flexible_cg, Cg, true)

}  // namespace halosolve
