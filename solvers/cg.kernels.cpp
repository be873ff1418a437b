// Conjugate gradients (Hestenes and Stiefel), for a Hermitian definite A, with a diagonal preconditioner M or none.
//
// An iteration is three kernels. Besides the matrix they move 80 bytes a row in double, and 88 with M.
#include <cstring>

#include <halosolve/distribution/matrix_rows.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/registry.hpp>

namespace halosolve {
namespace {

// An entry of M⁻¹: the upper half of a double. Six digits serve a preconditioner as well as sixteen, and unlike a float
// it has the range of any matrix.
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

// z = M⁻¹ r, with a weight or without.
template <class T>
HALOSOLVE_HD T precondition(T r, auto... weight) {
    return (r * ... * weight.value());
}

// M = |diag A| is definite whatever the sign of A. A row with no diagonal takes its largest entry instead.
template <class T>
struct MakeWeight {
    HALOSOLVE_HD void operator()(T diagonal, double largest, Weight& weight) const {
        const double size = diagonal != T{} ? magnitude(diagonal) : largest;
        weight = Weight::of(size > 0 ? 1 / size : 1);
    }
};

struct Scalars {
    double rho, alpha, beta;
};

struct CgKernel : WhileRunning {
    Scalars* scalars;
};

// e <- 0; p <- 0; r <- factor * given; rho <- <r, M⁻¹ r>
template <class T>
struct Start {
    Scalars* scalars;
    double factor;

    HALOSOLVE_HD double operator()(T given, T& e, T& p, T& r, auto... weight) const {
        e = p = T{};
        r = factor * given;
        return real_part(conjugate(r) * precondition(r, weight...));
    }
    HALOSOLVE_HD void finish(double rho) const { *scalars = {rho, 0, 0}; }
};

// e <- e + alpha p, left over from the previous iteration so that p is read once; p <- M⁻¹ r + beta p
template <class T>
struct NewDirection : CgKernel {
    double alpha = 0, beta = 0;

    HALOSOLVE_HD bool init() {
        alpha = scalars->alpha;
        beta = scalars->beta;
        return CgKernel::init();
    }
    HALOSOLVE_HD void operator()(T r, T& e, T& p, auto... weight) const {
        e += alpha * p;
        p = precondition(r, weight...) + beta * p;
    }
};

// q <- A p; alpha <- rho / <p, q>
template <class T>
struct StepLength : CgKernel {
    const T* p;
    T* q;

    HALOSOLVE_HD void operator()(Index i, T sum) const { q[i] = sum; }
    HALOSOLVE_HD void add(Index i, T sum) const { q[i] += sum; }
    HALOSOLVE_HD double measure(Index i) const { return real_part(conjugate(p[i]) * q[i]); }
    HALOSOLVE_HD void finish(double curvature) const {
        const double alpha = scalars->rho / curvature;
        const bool usable = is_finite(alpha) && alpha != 0;
        scalars->alpha = usable ? alpha : 0;
        if (!usable) progress->stop = Stop::breakdown;
    }
};

// r <- r - alpha q; rho <- <r, M⁻¹ r>; beta <- rho / the previous rho
template <class T>
struct NewResidual : CgKernel {
    double alpha = 0;

    HALOSOLVE_HD bool init() {
        alpha = scalars->alpha;
        return CgKernel::init();
    }
    HALOSOLVE_HD Sums<double, 2> operator()(T q, T& r, auto... weight) const {
        r -= alpha * q;
        return {{precondition(squared(r), weight...), squared(r)}};
    }
    HALOSOLVE_HD void finish(Sums<double, 2> sums) const {
        scalars->beta = sums[0] / scalars->rho;
        scalars->rho = sums[0];
        ++progress->iterations;
        progress->judge(sums[1]);
    }
};

// x <- x + (e + alpha p) / factor, and e <- -alpha p, which the next iteration cancels.
template <class T>
struct AddCorrection {
    const Scalars* scalars;
    double unscale;
    double alpha = 0;

    HALOSOLVE_HD void init() { alpha = scalars->alpha; }
    HALOSOLVE_HD void operator()(T p, T& e, T& x) const {
        x += unscale * (e + alpha * p);
        e = -alpha * p;
    }
};

template <class T>
class Cg final : public Method<T> {
public:
    explicit Cg(const MethodSetup<T>& setup)
        : setup_(setup),
          e_(setup.A.rows()),
          r_(setup.A.rows()),
          p_(setup.A.rows()),
          q_(setup.A.rows()),
          weights_(setup.A.rows()),
          scalars_(e_.stream(), 1) {}

    // A multiple of the identity changes no iterate, so it is not applied.
    bool refresh() override {
        const Analysis<T>& analysis = setup_.analysis;
        const bool weighted = setup_.plan.precond == "jacobi" && !analysis.uniform_diagonal;
        if (weighted) elementwise(MakeWeight<T>{}, in(analysis.diagonal), in(analysis.largest), out(weights_));
        return std::exchange(weighted_, weighted) != weighted;
    }

    void start(const Vector<T>& r, double factor) override {
        with_weights(Start<T>{scalars_.data(), factor}, in(r), out(e_), out(p_), out(r_));
    }

    void iterate() override {
        const CgKernel cg{{setup_.progress}, scalars_.data()};
        for (int i = 0; i < this->batch; ++i) {
            with_weights(NewDirection<T>{cg}, in(r_), inout(e_), inout(p_));
            multiply_rows(setup_.A, p_, StepLength<T>{cg, p_.data(), q_.data()});
            with_weights(NewResidual<T>{cg}, in(q_), inout(r_));
        }
    }

    void add_correction(Offset /*steps*/, double factor, Vector<T>& x) override {
        elementwise(AddCorrection<T>{scalars_.data(), 1 / factor}, in(p_), inout(e_), inout(x));
    }

    bool resumes() const override { return true; }
    // The recurrence goes on falling after the true residual has met its floor.
    double deepest_reduction() const override { return 1e-17; }

private:
    template <class F, class... Operands>
    void with_weights(const F& f, const Operands&... operands) {
        if (weighted_)
            elementwise(f, operands..., in(weights_));
        else
            elementwise(f, operands...);
    }

    MethodSetup<T> setup_;
    Vector<T> e_, r_, p_, q_;
    Vector<Weight> weights_;
    Buffer<Scalars> scalars_;
    bool weighted_ = false;
};

}  // namespace

template <class T>
std::unique_ptr<Method<T>> make_cg(const MethodSetup<T>& setup) {
    return std::make_unique<Cg<T>>(setup);
}

#define INSTANTIATE(T) template std::unique_ptr<Method<T>> make_cg(const MethodSetup<T>&);
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
