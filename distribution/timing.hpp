// Wall time of collective work.
#pragma once

#include <chrono>

#include <halosolve/distribution/context.hpp>

namespace halosolve {

// Runs `work` and returns the slowest rank's wall time in seconds, with the device drained before and after.
template <class Work>
double time_seconds(const Context& context, Work&& work) {
    context.stream().synchronize();
    const auto start = std::chrono::steady_clock::now();
    work();
    context.stream().synchronize();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    return context.communicator().max(elapsed.count());
}

}  // namespace halosolve
