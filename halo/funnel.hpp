// Gathers arrays of ranks that share a device into one array on the first of them, the leader, and back.
#pragma once

#include <optional>

#include <halosolve/halo/window.hpp>
#include <halosolve/storage/buffer.hpp>

namespace halosolve {

// Where the members can map the leader's array they use it themselves. Otherwise it goes through the host and MPI.
// Everything but whole() and inlet() is collective.
class Funnel {
public:
    // Where a rank's bytes lie in the leader's array. The ranks' shares follow each other.
    struct Share {
        Offset at, bytes;
    };

    // The leader's array has `bytes`; `inlet_bytes` is the longest share that this rank will ask an inlet for.
    Funnel(Communicator group, const Stream& stream, Offset bytes, Offset inlet_bytes, bool may_map,
           Memory memory = Memory::device);

    // The leader's array, on the leader.
    char* whole() const { return whole_; }
    // Whether each rank's copies are its own affair, and so need not be made in step.
    bool mapped() const { return window_.has_value(); }
    // Where kernels may write a share, so that send() from there has least to do.
    void* inlet(Share share) { return whole_ ? whole_ + share.at : own_.data(); }

    // The leader can read the shares after settle().
    void send(Share share, const void* from);
    // The leader has finished writing them.
    void receive(Share share, void* to);
    // Waits until every rank's copies are done.
    void settle() const;

private:
    Communicator group_;
    Stream stream_;
    std::optional<Window> window_;
    Buffer<char> own_;  // without a window: the leader's array, or a member's inlet
    char* whole_ = nullptr;
};

}  // namespace halosolve
