// Every product has its update fused in, and the first smoothing step, which starts from zero, is never stored. With
// one step on each side a level is four kernels: residual, restriction, interpolation and smoothing.
#include <numbers>

#include <halosolve/distribution/matrix_rows.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/amg/cycle.hpp>

namespace halosolve::amg {
namespace {

struct Skippable {
    const Progress* running;
    HALOSOLVE_HD bool init() const { return !running || running->running(); }
};

// factor * vector
struct Term {
    const Vector<float>* vector = nullptr;
    float factor = 0;
};

// out <- a u + b v + c (M x), where u and v may be null
struct Combine : Skippable {
    float a, b, c;
    const float *u, *v;
    float* out;

    HALOSOLVE_HD float value(Index i, float sum) const { return (u ? a * u[i] : 0) + (v ? b * v[i] : 0) + c * sum; }
    HALOSOLVE_HD void operator()(Index i, float sum) const { out[i] = value(i, sum); }
    HALOSOLVE_HD void add(Index i, float sum) const { out[i] += c * sum; }
};

// The same, taken back to the caller's scale.
template <class T>
struct Leave : Combine {
    const float* weights;
    const double* unscale;
    T* z;

    HALOSOLVE_HD T unscaled(Index i, float x) const { return static_cast<T>(*unscale * std::fabs(weights[i]) * x); }
    HALOSOLVE_HD void operator()(Index i, float sum) const { z[i] = unscaled(i, value(i, sum)); }
    HALOSOLVE_HD void add(Index i, float sum) const { z[i] += unscaled(i, c * sum); }
};

template <class T>
struct Enter : Skippable {
    HALOSOLVE_HD void operator()(T r, float weight, float& b) const { b = static_cast<float>(widen(r) * weight); }
};

// The largest scale, and one over the smallest that is not 0.
struct MeasureScale {
    HALOSOLVE_HD Sums<Max<double>, 2> operator()(double s) const {
        return {{{std::fabs(s)}, {s != 0 ? 1 / std::fabs(s) : 0}}};
    }
};

struct MakeWeight {
    double g;
    HALOSOLVE_HD void operator()(double s, float& weight) const { weight = static_cast<float>(g * s); }
};

// Reading the flag costs a small kernel more than skipping it would save.
Combine combine(const Progress* running, Term u, Term v, float c, Vector<float>& out) {
    const auto data = [](Term term) { return term.vector ? term.vector->data() : nullptr; };
    return {{out.size() > 100000 ? running : nullptr}, u.factor, v.factor, c, data(u), data(v), out.data()};
}

// x + w (b - Â x), into whichever of the level's two vectors x is not.
struct Sweep {
    Combine step;
    Term from, result;
};

Sweep sweep(Level& level, const Progress* running, Term x, float w) {
    Vector<float>& out = x.vector == &level.x ? level.t : level.x;
    return {combine(running, x, {&level.b, w}, -w * x.factor, out), x, {&out, 1}};
}

Term run(Level& level, const Sweep& sweep) {
    multiply_rows(level.A->matrix(), *sweep.from.vector, sweep.step);
    return sweep.result;
}

// All of the cycle from level l down but its last smoothing step, which is returned.
Sweep descend(std::deque<Level>& levels, std::size_t l, const Progress* running) {  // NOLINT(misc-no-recursion)
    Level& level = levels[l];
    Term x{&level.b, level.weights[0]};
    for (std::size_t k = 1; k < level.weights.size(); ++k) x = run(level, sweep(level, running, x, level.weights[k]));

    if (l + 1 < levels.size()) {
        Level& coarse = levels[l + 1];
        Vector<float>& residual = x.vector == &level.t ? level.x : level.t;
        multiply_rows(level.A->matrix(), *x.vector, combine(running, {&level.b, 1}, {}, -x.factor, residual));
        multiply_rows(level.R->matrix(), residual, combine(running, {}, {}, 1, coarse.b));
        if (coarse.exact) coarse.exact->solve(coarse.b, coarse.x);
        const Vector<float>& correction =
            coarse.exact ? coarse.x : *run(coarse, descend(levels, l + 1, running)).vector;
        multiply_rows(level.P->matrix(), correction, combine(running, x, {}, 1, residual));
        x = {&residual, 1};
    }
    for (std::size_t k = level.weights.size() - 1; k > 0; --k)
        x = run(level, sweep(level, running, x, level.weights[k]));
    return sweep(level, running, x, level.weights[0]);
}

}  // namespace

// They are the inverse roots of Chebyshev's polynomial. That grows fast off the real axis, so a nonsymmetric matrix
// repeats the single step.
std::vector<float> smoother_weights(int sweeps, bool symmetric) {
    const int degree = symmetric ? sweeps : 1;
    const double high = 2, low = high / (degree == 1 ? 5 : 4 * degree);
    std::vector<float> weights(sweeps);
    for (int k = 0; k < sweeps; ++k) {
        const double angle = std::numbers::pi * (k % degree + 0.5) / degree;
        weights[k] = static_cast<float>(2 / (high + low + (high - low) * std::cos(angle)));
    }
    return weights;
}

Level::Level(const Partition& rows, const Blocks& matrix, ScalingKind kind, bool coarse, std::vector<float> steps)
    : scaling(matrix, kind, coarse), weights(std::move(steps)), b(rows), x(rows), t(rows) {}

void Cycle::refresh(const Scaling& finest) {
    const Vector<double> scales =
        Vector<double>::wrap(weights_.partition(), const_cast<double*>(finest.values().data()));
    const auto range = elementwise(MeasureScale{}, in(scales));
    const double g = range[0].value > 0 ? std::sqrt(range[1].value) / std::sqrt(range[0].value) : 1,
                 unscale = 1 / g / g;
    elementwise(MakeWeight{g}, in(scales), out(weights_));
    unscale_.upload({&unscale, 1});
}

template <class T>
void Cycle::apply(std::deque<Level>& levels, const Progress* running, const Vector<T>& r, Vector<T>& z) const {
    elementwise(Enter<T>{{running}}, in(r), in(weights_), out(levels[0].b));
    const Sweep last = descend(levels, 0, running);
    multiply_rows(levels[0].A->matrix(), *last.from.vector,
                  Leave<T>{last.step, weights_.data(), unscale_.data(), z.data()});
}

#define INSTANTIATE(T) \
    template void Cycle::apply(std::deque<Level>&, const Progress*, const Vector<T>&, Vector<T>&) const;
HALOSOLVE_FOR_REALS(INSTANTIATE)

}  // namespace halosolve::amg
