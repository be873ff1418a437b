#include <algorithm>
#include <cmath>

#include <halosolve/solvers/reuse.hpp>

namespace halosolve {
namespace {

constexpr double refresh_cost = 8, rebuild_cost = 30;  // in iterations
constexpr int longest_backoff = 32;

}  // namespace

Reuse ReusePolicy::choose() const {
    if (lost_to_patterns_ >= rebuild_cost) return Reuse::rebuild;
    return !fresh_rate_ || refreshes_due_ > 0 || lost_to_values_ >= refresh_cost ? Reuse::refresh : Reuse::keep;
}

void ReusePolicy::did(Reuse reuse) {
    last_ = reuse;
    if (reuse == Reuse::keep) {
        if (++times_kept_ > 1) backoff_ = 0;
        return;
    }
    if (times_kept_ == 1 && lost_to_values_ >= refresh_cost)
        refreshes_due_ = backoff_ = std::clamp(2 * backoff_, 1, longest_backoff);
    else if (refreshes_due_ > 0)
        --refreshes_due_;
    times_kept_ = 0;
    lost_to_values_ = 0;
    fresh_rate_.reset();
    if (reuse != Reuse::rebuild) return;
    lost_to_patterns_ = 0;
    built_rate_.reset();
}

// One iteration more or less is chance.
void ReusePolicy::observe(Offset iterations, double decades) {
    if (iterations == 0 || !(decades >= 1)) return;
    const auto count = static_cast<double>(iterations);
    if (!built_rate_) built_rate_ = count / decades;
    if (!fresh_rate_) fresh_rate_ = count / decades;
    lost_to_values_ += std::max(0.0, count - 1 - *fresh_rate_ * decades);
    lost_to_patterns_ += std::max(0.0, std::min(count, *fresh_rate_ * decades) - 1 - *built_rate_ * decades);
}

std::optional<Offset> ReusePolicy::patience(double decades) const {
    if (last_ == Reuse::rebuild) return std::nullopt;
    const bool kept = last_ == Reuse::keep;
    const double rate = (kept ? fresh_rate_ : built_rate_).value_or(5);
    return std::llround(rate * decades + (kept ? refresh_cost : rebuild_cost));
}

void ReusePolicy::gave_up() { lost_to_values_ = refresh_cost; }

}  // namespace halosolve
