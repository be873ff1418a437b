// Ranks of one node whose kernels write into each other's memory and signal each other. The host only queues kernels,
// so a graph can hold an exchange.
//
// Each rank has an inbox with two slots for each peer. Pieces between two ranks are counted, and alternate between the
// slots. An exchange is four steps on the stream: put the pieces in the peers' slots; await theirs, for a limited time;
// pass the gate, which is shut only if that time ran out; take the pieces out.
#pragma once

#include <memory>
#include <optional>

#include <halosolve/halo/carrier.hpp>
#include <halosolve/halo/takeover.hpp>
#include <halosolve/halo/window.hpp>
#include <halosolve/storage/buffer.hpp>

namespace halosolve {

class Link {
public:
    // `peers` are up to most_linked_ranks of one node, and `ranks` their numbers in consignments, ascending.
    // Collective: unless data gets from each to each, all throw.
    Link(const Communicator& peers, std::vector<int> ranks, const Stream& stream, Offset inbox_bytes,
         double patience_seconds);
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    ~Link();

    int size() const { return static_cast<int>(ranks_.size()); }
    bool reaches(int rank) const;
    // Every leg is to a peer, and a whole number of 4-byte words. The link outlives it.
    std::unique_ptr<Carrier> carrier(const Consignment& what);
    // See Team::gather_on_device().
    const void* gather(const void* mine, Offset bytes);
    // Completes the parcel that is under way, if any. All peers must do so before any starts another.
    void finish_parcel();
    // How often the host has taken over a wait.
    Offset takeovers() const { return takeover_->times(); }

    // The kernels' own.
    struct Peer;
    struct Round;

private:
    class Parcel;
    void put(const Round& round);
    void await_and_take(const Round& round);
    void take(const Round& round);
    void probe(const Communicator& peers);

    std::vector<int> ranks_;
    Stream stream_;
    Index slot_words_;
    std::int64_t patience_ns_;
    Window inboxes_, signals_;
    int me_;
    Signals* mine_;
    Buffer<Peer> peers_;
    Buffer<char> gathered_;
    std::optional<Takeover> takeover_;
    Parcel* under_way_ = nullptr;  // at most one is, so that two slots are enough
};

}  // namespace halosolve
