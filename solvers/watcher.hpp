// What the host does each time it looks at a running method: history, the monitor, the time limit, and stalls.
#pragma once

#include <chrono>
#include <optional>
#include <span>

#include <halosolve/distribution/context.hpp>
#include <halosolve/solvers/progress.hpp>
#include <halosolve/solvers/recipes.hpp>

namespace halosolve {

// Shown the relative residuals of some iterations, from that one on; returns whether to go on.
using Observer = std::function<bool(Offset first, std::span<const double> residuals)>;

// One for each solve. Its verdicts are the same on every rank.
class Watcher {
public:
    Watcher(const Context& context, const Options& options, const Observer& observer, std::vector<double>& history)
        : context_(context), options_(options), observer_(observer), history_(history) {}

    void begin_attempt(const Recipe& recipe, Offset iterations, double excess);
    // What a norm of 1, by the method's own account, stands for from now on: as ‖r‖ / ‖b‖, and over the tolerance.
    void calibrate(double relative, double excess);
    // Collective. Returns whether to go on.
    bool look(const Progress& progress);

    std::optional<Status> verdict() const { return verdict_; }

private:
    const Context& context_;
    const Options& options_;
    const Observer& observer_;
    std::vector<double>& history_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    const Recipe* recipe_ = nullptr;
    double relative_ = 0, excess_ = 0;
    double milestone_ = 0;  // the excess when it last fell by the recipe's gain, and when that was
    Offset milestone_at_ = 0;
    std::optional<Status> verdict_;
};

}  // namespace halosolve
