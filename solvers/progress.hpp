// How far a method has come. It lives on the device, and is the same on every rank.
#pragma once

#include <halosolve/storage/types.hpp>

namespace halosolve {

enum class Stop {
    running,
    reached,        // the target, or the drop after which the residual is to be recomputed
    limit,          // of iterations
    cycle_ended,    // the method must be restarted
    breakdown,      // it cannot take another step
    indefinite,     // CG has met curvature of both signs
    least_squares,  // no x has a smaller residual
    overflow
};

struct Progress {
    static constexpr int history_size = 512;
    static constexpr double overflow_at = 1e80;  // the first squared residual is near 1

    Offset iterations = 0, limit = 0;
    // Squared norms of the residual by the method's own account. It stops at the target, or at `drop` times the peak.
    double squared = 0, target = 0, peak = 0, drop = 0;
    double gradient_target = 0;  // for ‖Aᴴ r‖ / ‖r‖
    bool needs_definite = false;
    Stop stop = Stop::running;
    double history[history_size]{};  // the latest values of `squared`, by iteration, in a ring

    HALOSOLVE_HD bool running() const { return stop == Stop::running; }

    // Counts an iteration.
    HALOSOLVE_HD void record(double squared_norm) {
        squared = history[++iterations % history_size] = squared_norm;
        peak = greater(peak, squared);
        if (iterations >= limit) stop = Stop::limit;
        if (squared <= target || squared <= drop * peak) stop = Stop::reached;
        if (!(squared < overflow_at)) stop = Stop::overflow;
    }
    // Keeps an earlier reason.
    HALOSOLVE_HD void halt(Stop reason) {
        if (running()) stop = reason;
    }
};

// A base for functors that do nothing once the method has stopped.
struct WhileRunning {
    Progress* progress;
    HALOSOLVE_HD bool init() const { return progress->running(); }
};

}  // namespace halosolve
