// Measures which launch profiles are fastest on one device. It involves no other rank.
#pragma once

#include <halosolve/kernels/tuning_tasks.hpp>

namespace halosolve {

struct Tuning {
    ProfileSet measured;                // an entry for each key that was reached; generic unless another proved faster
    std::vector<ProfileKey> unreached;  // for want of time or memory
    int wrong_results = 0;              // how many candidates were dropped for one
};

using TaskMaker = std::function<std::vector<TuningTask>(const Stream&, const ProfileKey&, Offset size)>;

// The keys whose kernels have something to choose, the most important first.
std::vector<ProfileKey> tunable_keys();

// Takes those keys in turn, and starts nothing that it expects to end after `seconds`. A candidate must give the
// generic profile's results, be faster beyond noise than the profile in force, and be slower on no task than that or
// the generic one. The stream is left with the profiles of `in_force`.
Tuning tune(const Stream& stream, double seconds, const ProfileDatabase& in_force = default_profiles(),
            const TaskMaker& make_tasks = tuning_tasks);

}  // namespace halosolve
