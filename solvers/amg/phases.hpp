// Where the time of a set-up or refresh goes. It is only reported: no choice depends on it.
#pragma once

#include <array>
#include <chrono>
#include <utility>

#include <halosolve/distribution/context.hpp>
#include <halosolve/solvers/report.hpp>

namespace halosolve::amg {

enum class Phase { smoothers, aggregation, interpolation, transposes, product_patterns, product_values, packing, coarsest };

class Phases {
public:
    explicit Phases(Context context) : context_(std::move(context)) {}

    // Counts the time since the last call, with the device drained, for that phase.
    void end(Phase phase) {
        context_.stream().synchronize();
        const auto before = std::exchange(last_, std::chrono::steady_clock::now());
        seconds_[static_cast<int>(phase)] += std::chrono::duration<double>(last_ - before).count();
    }

    // The slowest rank's, of the phases that there were. Collective.
    std::vector<PhaseTime> times() const {
        std::vector<PhaseTime> all;
        for (std::size_t k = 0; k < names.size(); ++k) {
            if (seconds_[k] > 0) all.push_back({names[k], context_.communicator().max(seconds_[k])});
        }
        return all;
    }

private:
    static constexpr std::array names{"smoothers",        "aggregation",    "interpolation", "transposes",
                                      "product patterns", "product values", "packing",       "coarsest solve"};
    Context context_;
    std::array<double, names.size()> seconds_{};
    std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace halosolve::amg
