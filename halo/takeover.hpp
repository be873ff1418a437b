// The signals between linked ranks, and the thread that waits for them once a kernel has run out of patience.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include <halosolve/halo/vigil.hpp>

namespace halosolve {

inline constexpr int most_linked_ranks = 16;

// A count that another rank raises, and the value that a kernel here last gave up on.
struct alignas(64) Signal {
    std::uint64_t count, awaited;
};

// A rank's own, in staging memory that its peers map.
struct Signals {
    Signal delivered[most_linked_ranks];  // the pieces that each peer has put in this rank's inbox
    Signal taken[most_linked_ranks];      // those of this rank that each peer has taken out of its own
    unsigned gone[most_linked_ranks];     // whether each peer has ended its link
    unsigned gate;                        // while it is not 0, the stream stands still
};

// Opens the gate when every count has reached what is awaited. It calls neither CUDA, whose locks the program's thread
// may hold while it waits for the stream, nor MPI.
class Takeover {
public:
    // `names` are the peers' ranks, for the watchdog's message.
    Takeover(Signals& signals, std::vector<int> names, std::shared_ptr<const Watchdog> watchdog);
    Takeover(const Takeover&) = delete;
    Takeover& operator=(const Takeover&) = delete;
    ~Takeover();

    std::int64_t times() const { return times_; }

private:
    std::vector<int> late_ranks() const;
    void run();

    Signals& signals_;
    std::vector<int> names_;
    std::shared_ptr<const Watchdog> watchdog_;
    std::atomic<bool> ending_ = false;
    std::atomic<std::int64_t> times_ = 0;
    std::thread thread_;
};

}  // namespace halosolve
