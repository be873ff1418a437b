// Wall time of collective work.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>

#include <halosolve/distribution/context.hpp>

namespace halosolve {

// Runs `work` and returns the slowest rank's wall time in seconds, with every rank's device drained before and after.
template <class Work>
double time_seconds(const Context& context, Work&& work) {
    context.stream().synchronize();
    context.communicator().barrier();
    const auto start = std::chrono::steady_clock::now();
    work();
    context.stream().synchronize();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    return context.communicator().max(elapsed.count());
}

// Microseconds for each call of `work`, which is collective: the median of five rounds after a warm-up, each round as
// many calls as fill about `round_seconds`, with the device drained at both ends.
template <class Work>
double microseconds(const Context& context, Work&& work, double round_seconds = 0.01) {
    const auto round = [&](int calls) {
        return time_seconds(context,
                            [&] {
                                for (int i = 0; i < calls; ++i) work();
                            }) /
               calls;
    };
    round(1);
    const int calls = static_cast<int>(std::clamp(round_seconds / round(1), 1.0, 2000.0));
    std::array<double, 5> rounds{};
    for (double& seconds : rounds) seconds = round(calls);
    std::sort(rounds.begin(), rounds.end());
    return 1e6 * rounds[2];
}

}  // namespace halosolve
