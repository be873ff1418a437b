// Where the time of collective work goes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <halosolve/distribution/context.hpp>

namespace halosolve {

// Seconds are means over the ranks that took part, and counts those of the rank that had most.
struct TimelinePhase {
    std::string name;
    double seconds = 0;    // the sum of the next three
    double compute = 0;    // the rank's own work, on the device or the host
    double wait = 0;       // for neighbours' data, as far as no kernel hid it
    double reduction = 0;  // in sums and whatever else all ranks do as one, with the wait for the last of them
    double imbalance = 0;  // the most compute on a rank over the mean, less 1
    Offset messages = 0, bytes = 0, reductions = 0;
};

// Runs `work` as an Activity of that name. With a timeline it also measures it, which costs two small kernels for each
// exchange, and adds the phase.
void run_phase(const Context& context, const char* name, std::vector<TimelinePhase>* timeline,
               const std::function<void()>& work);

}  // namespace halosolve
