// GMRES (Saad and Schultz), preconditioned on the right, and Saad's flexible form, which keeps each M⁻¹ v.
//
// A step reads the basis V twice and has two reductions, and is as stable as modified Gram-Schmidt: that is the same as
// w <- w - V (I + L)⁻¹ Vᴴ w, where L is the strict lower triangle of Vᴴ V (Świrydowicz et al.). One pass gives both
// Vᴴ w and L's new row.
#include <algorithm>

#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/solvers/method.hpp>
#include <halosolve/solvers/methods/basis.hpp>

namespace halosolve {
namespace {

// The small matrices, on the device. S is double or its complex form.
template <class S>
struct Small {
    int m;
    S *dots, *L, *R;       // L by rows; R by columns, which rotations make from the Hessenberg matrix's
    S *cosine, *sine, *g;  // g is the rotated right-hand side, and in the end the solution
    double* inverse_norm;  // of the newest vector

    HALOSOLVE_HD S* column(int j) const { return R + Offset{j} * m; }
};

// Column j <- (I + L)⁻¹ Vᴴ w
template <class S>
struct Project : WhileRunning {
    Small<S> small;
    int j;

    HALOSOLVE_HD void operator()(Offset /*one warp*/) const {
        warp::sum(j, [&](Offset i) { small.L[Offset{j} * small.m + i] = conjugate(small.dots[2 * i + 1]); });
        S* h = small.column(j);
        for (Offset i = 0; i <= j; ++i) {
            const S earlier = warp::sum(i, [&](Offset k) { return small.L[i * small.m + k] * h[k]; });
            warp::once([&] { h[i] = small.dots[2 * i] - earlier; });
        }
    }
};

// ‖w‖ completes column j. The earlier rotations and a new one make it triangular, and give the residual's norm.
template <class T>
struct Rotate : WhileRunning {
    using S = Wide<T>;
    Small<S> small;
    int j;

    HALOSOLVE_HD Norm operator()(T w) const { return Norm::of(w); }
    HALOSOLVE_HD void finish(Norm norm) const {
        const double below = norm.value();
        *small.inverse_norm = below > 0 ? 1 / below : 0;
        if (j < 0) {  // the first vector, r itself
            small.g[0] = below;
            return;
        }
        S* h = small.column(j);
        S top = h[0];
        for (int i = 0; i < j; ++i) {
            const S next = h[i + 1];
            h[i] = conjugate(small.cosine[i]) * top + small.sine[i] * next;
            top = small.cosine[i] * next - small.sine[i] * top;
        }
        const double length = std::hypot(magnitude(top), below);
        if (!usable(length)) return progress->halt(Stop::breakdown);
        h[j] = length;
        small.cosine[j] = top / length;
        small.sine[j] = below / length;
        small.g[j + 1] = -small.sine[j] * small.g[j];
        small.g[j] = conjugate(small.cosine[j]) * small.g[j];
        progress->record(squared(small.g[j + 1]));
        if (j + 1 == small.m) progress->halt(Stop::cycle_ended);
    }
};

// g <- R⁻¹ g, over the first `steps` columns.
template <class S>
struct BackSubstitute {
    Small<S> small;
    int steps;

    HALOSOLVE_HD void operator()(Offset /*one warp*/) const {
        for (int i = steps - 1; i >= 0; --i) {
            const S later = warp::sum(steps - 1 - i, [&](Offset k) {
                return small.column(i + 1 + static_cast<int>(k))[i] * small.g[i + 1 + k];
            });
            warp::once([&] { small.g[i] = (small.g[i] - later) / small.column(i)[i]; });
        }
    }
};

template <class T>
class Gmres final : public Method<T> {
    using Method<T>::A, Method<T>::r, Method<T>::e, Method<T>::setup, Method<T>::progress;
    using S = Wide<T>;

public:
    Gmres(const MethodSetup<T>& given, bool flexible)
        : Method<T>(given),
          m_(static_cast<int>(std::clamp<GlobalIndex>(A.rows().size(), 1, setup.options.restart))),
          flexible_(flexible && setup.M),
          V_(A.rows(), m_ + 1),
          Z_(A.rows(), flexible_ ? m_ : 0),
          z_(this->vector_if(setup.M && !flexible_)),
          numbers_(Buffer<S>::zeros(r.stream(), Offset{2} * m_ * m_ + Offset{5} * m_ + 1)),
          inverse_norm_(r.stream(), 1) {
        S* next = numbers_.data();
        const auto take = [&](Offset count) { return std::exchange(next, next + count); };
        small_ = {m_,       take(2 * m_), take(Offset{m_} * m_), take(Offset{m_} * m_),
                  take(m_), take(m_),     take(m_ + 1),          inverse_norm_.data()};
    }

    void start() override { j_ = -1; }

    // The first vector waits until here, where the method counts as running.
    void iterate() override {
        if (j_ < 0) {
            copy(r, V_[0]);
            normalize(j_++);
        }
        if (j_ == m_) return;
        const int j = j_++;
        if (flexible_) setup.M->apply(V_[j], Z_[j]);
        A.apply(flexible_ ? Z_[j] : this->precondition(V_[j], z_), V_[j + 1], progress);

        const Stream& stream = r.stream();
        dots_with_two(V_.range(0, j + 1), V_[j + 1], V_[j], View<S>(stream, small_.dots, 2 * (j + 1)));
        for_each_warp(stream, 1, Project<S>{{progress}, small_, j});
        add_multiples(ConstView<S>(stream, small_.column(j), j + 1), V_.range(0, j + 1), V_[j + 1], -1);
        normalize(j);
    }

    // e <- M⁻¹ V g
    void settle(Offset iterations) override {
        const int steps = static_cast<int>(iterations);
        if (steps == 0) return;
        for_each_warp(r.stream(), 1, BackSubstitute<S>{small_, steps});
        add_multiples(ConstView<S>(r.stream(), small_.g, steps), (flexible_ ? Z_ : V_).range(0, steps), e);
        if (z_) copy(this->precondition(e, z_), e);
    }

    bool repeats() const override { return false; }

private:
    void normalize(int j) {
        elementwise(Rotate<T>{{progress}, small_, j}, in(V_[j + 1]));
        scal(inverse_norm_, V_[j + 1]);
    }

    int m_, j_ = 0;
    bool flexible_;
    Basis<T> V_, Z_;
    std::optional<Vector<T>> z_;
    Buffer<S> numbers_;
    Buffer<double> inverse_norm_;
    Small<S> small_{};
};

}  // namespace

HALOSOLVE_DEFINE_METHOD(make_gmres, Gmres, false)
HALOSOLVE_DEFINE_METHOD(make_flexible_gmres, Gmres, true)

}  // namespace halosolve
