// Times waits as the device sees them. The host runs ahead of it, or replays a graph, and so cannot.
#pragma once

#include <halosolve/halo/traffic.hpp>
#include <halosolve/storage/buffer.hpp>

namespace halosolve {

// While it is off it queues nothing.
class Meter {
public:
    explicit Meter(Stream stream) : stream_(std::move(stream)) {}

    // Returns whether it was on. The first time on allocates.
    bool turn(bool on);

    void start();
    // Adds the counts, and the time since start(): as a reduction's if that is what they count, and else as a wait.
    void stop(const Traffic& counts);
    // All so far. It waits for the device.
    Traffic read() const { return state_.empty() ? Traffic{} : state_.at(0).total; }

    struct State {
        Traffic total;
        std::int64_t started;
    };

private:
    Stream stream_;
    bool on_ = false;
    Buffer<State> state_;
};

}  // namespace halosolve
