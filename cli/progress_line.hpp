// A line on standard error that follows long work, where a person is watching.
#pragma once

#include <chrono>

#include <halosolve/distribution/context.hpp>
#include <halosolve/solvers/options.hpp>

namespace halosolve::cli {

// It shows only if rank 0's standard error is a terminal, and only once the work has taken a while.
class ProgressLine {
public:
    explicit ProgressLine(const Context& context);
    // Becomes the options' monitor. It must outlive their use.
    ProgressLine(const Context& context, Options& options);
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine();  // wipes the line

    // A bar, for a share from 0 to 1.
    void show_share(const std::string& work, double share);

private:
    using Clock = std::chrono::steady_clock;
    bool due() const { return watched_ && Clock::now() >= next_; }
    void show(const std::string& text);

    Clock::time_point start_ = Clock::now(), next_ = start_ + std::chrono::milliseconds(500);
    bool watched_, shown_ = false;
};

}  // namespace halosolve::cli
