// Who sends how many items to whom. Halos, and entries meant for other ranks, travel along these.
#pragma once

#include <vector>

#include <halosolve/halo/carrier.hpp>
#include <halosolve/halo/communicator.hpp>

namespace halosolve {

struct Neighbor {
    int rank;
    Offset count;
};

// Where each neighbour's items lie in an array that has them in order.
std::vector<Leg> legs_of(const std::vector<Neighbor>& neighbors, Offset item_bytes);

// MPI's messages on their way.
class Transfer {
public:
    static constexpr Offset longest = Offset{1} << 30;  // MPI counts in int, so more travels as several

    explicit Transfer(Communicator communicator) : communicator_(std::move(communicator)) {}
    Transfer(const Transfer&) = delete;
    Transfer& operator=(const Transfer&) = delete;
    // After a failure, it withdraws the receives, whose memory is about to go.
    ~Transfer();

    // Receives come before sends.
    void receive(int rank, void* data, Offset bytes);
    void send(int rank, const void* data, Offset bytes);
    // Waits for them all, and calls done(k) as the k-th ends.
    void wait(const std::function<void(std::size_t)>& done = {});

private:
    Communicator communicator_;
    std::vector<MPI_Request> requests_;
    std::size_t receives_ = 0;  // the first of those
    std::vector<int> ended_;
};

class Route {
public:
    // Each rank names its targets, ascending, and learns its sources by talking to them alone. Collective.
    Route(Communicator communicator, std::vector<Neighbor> targets);

    // Where each rank already knows both. It does not communicate.
    Route(Communicator communicator, std::vector<Neighbor> targets, std::vector<Neighbor> sources)
        : communicator_(std::move(communicator)), targets_(std::move(targets)), sources_(std::move(sources)) {}

    // The same route, travelled the other way.
    Route reversed() const;
    // The same route, with `width` items for each one.
    Route widened(int width) const;

    const Communicator& communicator() const { return communicator_; }
    const std::vector<Neighbor>& targets() const { return targets_; }
    const std::vector<Neighbor>& sources() const { return sources_; }  // ascending
    Offset sent() const { return total(targets_); }
    Offset received() const { return total(sources_); }

    // Moves items between host arrays, which are grouped by rank in the order of targets() and sources().
    template <class T>
    void move(const T* outgoing, T* incoming) const {
        move(outgoing, incoming, sizeof(T));
    }

private:
    static Offset total(const std::vector<Neighbor>& neighbors);
    void move(const void* outgoing, void* incoming, Offset item_bytes) const;

    Communicator communicator_;
    std::vector<Neighbor> targets_, sources_;
};

}  // namespace halosolve
