// A line on standard error that follows a long solve, where a person is watching.
#pragma once

#include <chrono>

#include <halosolve/distribution/context.hpp>
#include <halosolve/solvers/options.hpp>

namespace halosolve::cli {

class ProgressLine {
public:
    // Becomes the options' monitor if rank 0's standard error is a terminal. It must outlive their use.
    ProgressLine(const Context& context, Options& options);
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine();  // wipes the line

private:
    using Clock = std::chrono::steady_clock;
    void show(Offset iteration, double residual);

    Clock::time_point start_ = Clock::now(), next_ = start_ + std::chrono::seconds(1);
    bool shown_ = false;
};

}  // namespace halosolve::cli
