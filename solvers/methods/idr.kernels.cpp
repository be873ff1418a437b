// IDR(s), in the biorthogonal form of van Gijzen and Sonneveld, preconditioned on the right.
//
// A cycle is s + 1 products, each of which counts as an iteration. G = A U is kept so that Pᴴ G is lower triangular,
// for s random vectors P.
#include <algorithm>

#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/solvers/method.hpp>
#include <halosolve/solvers/methods/basis.hpp>

namespace halosolve {
namespace {

template <class T>
struct Scalars {
    using S = Wide<T>;
    ProductDots<T> rt;
    S omega, step;
    S f[max_shadows], d[max_shadows], c[max_shadows];  // Pᴴ r; Pᴴ g for the new g; coefficients of the next sum
    S PG[max_shadows][max_shadows];

    // c <- PG⁻¹ b, within the rows and columns first <= i < last.
    HALOSOLVE_HD void solve(const S* b, int first, int last) {
        for (int i = first; i < last; ++i) {
            S sum = b[i];
            for (int j = first; j < i; ++j) sum -= PG[i][j] * c[j];
            c[i] = sum / PG[i][i];
        }
    }
};

template <class T>
using Kernel = MethodKernel<Scalars<T>>;

template <class T>
struct Shadow {
    int k;
    HALOSOLVE_HD void operator()(GlobalIndex i, T& p) const {
        p = static_cast<Real<T>>(signed_uniform(2 * (i * max_shadows + k)));
        if constexpr (is_complex<T>) p.im = static_cast<Real<T>>(signed_uniform(2 * (i * max_shadows + k) + 1));
    }
};

// The c that makes r - G c orthogonal to P.
template <class T>
struct Combine : Kernel<T> {
    int k, count;
    HALOSOLVE_HD void operator()(Offset /*once*/) const { this->s->solve(this->s->f, k, count); }
};

// The c that makes the new g orthogonal to the first k of P; then its column of Pᴴ G, the step along it, and f after
// it.
template <class T>
struct Biorthogonalize : Kernel<T> {
    int k, count;

    HALOSOLVE_HD void operator()(Offset /*once*/) const {
        Scalars<T>& now = *this->s;
        now.solve(now.d, 0, k);
        for (int i = k; i < count; ++i) {
            now.PG[i][k] = now.d[i];
            for (int j = 0; j < k; ++j) now.PG[i][k] -= now.PG[i][j] * now.c[j];
        }
        now.step = now.f[k] / now.PG[k][k];
        for (int i = k + 1; i < count; ++i) now.f[i] -= now.step * now.PG[i][k];
    }
};

// The omega that minimises r - omega t, enlarged where they are near orthogonal (Sleijpen and van der Vorst).
template <class T>
struct ChooseOmega : Kernel<T> {
    HALOSOLVE_HD void operator()(Offset /*once*/) const {
        constexpr double least_cosine = 0.7;
        const ProductDots<T> rt = this->s->rt;
        const double cosine = magnitude(rt.wy) / std::sqrt(rt.yy * this->progress->squared);
        this->s->step = this->s->omega = greater(1.0, least_cosine / cosine) * (conjugate(rt.wy) / rt.yy);
    }
};

// e <- e + step u; r <- r - step g
template <class T>
struct Step : Kernel<T> {
    T step = 0;

    HALOSOLVE_HD bool init() {
        step = static_cast<T>(this->s->step);
        return Kernel<T>::init();
    }
    HALOSOLVE_HD double operator()(T u, T g, T& e, T& r) const {
        if (!is_finite(step)) return 0;
        e += step * u;
        r -= step * g;
        return squared(r);
    }
    HALOSOLVE_HD void finish(double rr) const {
        is_finite(step) ? this->progress->record(rr) : this->progress->halt(Stop::breakdown);
    }
};

template <class T>
class Idr final : public Method<T> {
    using Method<T>::A, Method<T>::r, Method<T>::e, Method<T>::setup, Method<T>::progress;
    using S = Wide<T>;

public:
    explicit Idr(const MethodSetup<T>& given)
        : Method<T>(given),
          count_(static_cast<int>(std::clamp<GlobalIndex>(A.rows().size(), 1, setup.options.shadows))),
          P_(A.rows(), count_),
          G_(A.rows(), count_),
          U_(A.rows(), count_),
          v_(A.rows()),
          z_(this->vector_if(setup.M)),
          scalars_(A.context()) {
        for (int k = 0; k < count_; ++k) elementwise(Shadow<T>{k}, index_in(r), out(P_[k]));
    }

    void start() override {
        G_.clear();
        U_.clear();
        Scalars<T> first{};
        first.omega = 1;
        for (int k = 0; k < count_; ++k) first.PG[k][k] = 1;
        scalars_.set(first);
    }

    void iterate() override {
        const Stream& stream = r.stream();
        const Kernel<T> idr{{progress}, scalars_.get()};
        const auto part = [&](S* array, int first, int last) { return View<S>(stream, array + first, last - first); };
        S* c = idr.s->c;

        dots(P_.range(0, count_), r, into(part(idr.s->f, 0, count_)));
        for (int k = 0; k < count_; ++k) {
            // u <- U c + omega M⁻¹ (r - G c), and g <- A u
            for_each(stream, 1, Combine<T>{idr, k, count_});
            copy(r, v_);
            add_multiples(part(c, k, count_), G_.range(k, count_), v_, -1);
            add(part(&idr.s->omega, 0, 1), this->precondition(v_, z_), part(c, k, k + 1), U_[k], U_[k]);
            add_multiples(part(c, k + 1, count_), U_.range(k + 1, count_), U_[k]);
            A.apply(U_[k], G_[k], progress);

            dots(P_.range(0, count_), G_[k], into(part(idr.s->d, 0, count_)));
            for_each(stream, 1, Biorthogonalize<T>{idr, k, count_});
            add_multiples(part(c, 0, k), G_.range(0, k), G_[k], -1);
            add_multiples(part(c, 0, k), U_.range(0, k), U_[k], -1);
            elementwise(Step<T>{idr}, in(U_[k]), in(G_[k]), inout(e), inout(r));
        }

        // Into the next, smaller space.
        const Vector<T>& z = this->precondition(r, z_);
        A.apply(z, v_, progress, r, &idr.s->rt);
        for_each(stream, 1, ChooseOmega<T>{idr});
        elementwise(Step<T>{idr}, in(z), in(v_), inout(e), inout(r));
    }

    int iterations_per_call() const override { return count_ + 1; }

private:
    int count_;
    Basis<T> P_, G_, U_;
    Vector<T> v_;
    std::optional<Vector<T>> z_;
    OnDevice<Scalars<T>> scalars_;
};

}  // namespace

HALOSOLVE_DEFINE_METHOD(make_idr, Idr)

}  // namespace halosolve
