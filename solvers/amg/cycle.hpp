// The V-cycle, in float, on the scaled matrices of scaling.hpp.
#pragma once

#include <deque>

#include <halosolve/solvers/amg/coarsest.hpp>
#include <halosolve/solvers/amg/scaled_matrix.hpp>
#include <halosolve/solvers/progress.hpp>

namespace halosolve::amg {

// The weights of Richardson steps that damp the upper part of (0, 2].
std::vector<float> smoother_weights(int sweeps, bool symmetric);

struct Level {
    // Allocates, and does not communicate. `rows` are scalar.
    Level(const Partition& rows, const Blocks& matrix, ScalingKind kind, bool coarse, std::vector<float> steps);

    Scaling scaling;
    std::vector<float> weights;  // of the smoother's steps
    Vector<float> b, x, t;
    std::optional<ScaledMatrix> A;     // unless it is solved exactly
    std::optional<ScaledMatrix> P, R;  // unless it is the last
    std::optional<Coarsest> exact;
    std::optional<GhostExchange<double>> loss_exchange;  // for R's columns, on a coarse level
};

// Takes vectors to the finest level's scale and back. One factor for all rows keeps them in float's range.
class Cycle {
public:
    // Allocates, and does not communicate. The rest is collective.
    explicit Cycle(const Partition& rows) : weights_(rows), unscale_(rows.context().stream(), 1) {}

    void refresh(const Scaling& finest);
    // z <- M⁻¹ r. With `running`, the large levels are skipped once the method has stopped.
    template <class T>
    void apply(std::deque<Level>& levels, const Progress* running, const Vector<T>& r, Vector<T>& z) const;

private:
    Vector<float> weights_;   // g σ S
    Buffer<double> unscale_;  // 1 / g²
};

}  // namespace halosolve::amg
