// Jacobi's method on Aᵀ w = 0, from w = 1. The weights need only be right between neighbours, so a few steps do.
#include <halosolve/kernels/crews.hpp>
#include <halosolve/solvers/amg/row_weights.hpp>

namespace halosolve::amg {
namespace {

constexpr int steps = 20;

struct SetToOne {
    double* weights;
    HALOSOLVE_HD void operator()(Offset i) const { weights[i] = 1; }
};

// Returns 1 if the weight changes much.
struct Relax {
    BlockRows<double> transpose;
    const double* scales;
    Ghosted<double> weights;
    double* relaxed;

    HALOSOLVE_HD bool is_short(Offset i) const { return is_short_row(transpose, i); }
    template <class Crew>
    HALOSOLVE_HD Offset operator()(Offset i, Crew crew) const {
        const double sum = sum_row(crew, transpose, static_cast<Index>(i),
                                   [&](Offset /*k*/, Index j, const double* value) { return *value * weights[j]; });
        const double old = weights.owned[i];
        const double next = greater(0.3 * old, old - 0.7 * (scales[i] * sum) * std::fabs(scales[i]));
        Crew::once([&] { relaxed[i] = next; });
        return std::fabs(next - old) > 0.02 * old ? 1 : 0;
    }
};

struct WeighColumn {
    BlockRows<double> transpose;
    Ghosted<double> weights;
    HALOSOLVE_HD void operator()(Offset e) const { transpose.values[e] *= weights[transpose.pattern.indices[e]]; }
};

}  // namespace

Buffer<double> weigh_rows(const Blocks& transpose, const Scaling& scaling) {
    const Communicator& communicator = transpose.context().communicator();
    const Stream& stream = transpose.context().stream();
    const Index n = transpose.rows.local_size();
    Buffer<double> weights, relaxed;
    communicator.agree([&] { weights = {stream, n}, relaxed = {stream, n}; });
    GhostExchange<double> exchange(transpose.columns);
    for_each(stream, n, SetToOne{weights.data()});
    for (int step = 0; step < steps; ++step, std::swap(weights, relaxed)) {
        const Offset changed = for_each_with_crew(
            stream, n, Relax{transpose.view(), scaling.values().data(), exchange.fetch(weights), relaxed.data()});
        // The rows at the boundary change in any case.
        if (step == 0 && 4 * communicator.sum(changed) < transpose.rows.size()) return {};
    }
    for_each(stream, transpose.entries(), WeighColumn{transpose.view(), exchange.fetch(weights)});
    return weights;
}

}  // namespace halosolve::amg
