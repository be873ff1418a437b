// Who sends how many items to whom. Halos, and entries meant for other ranks, travel along these.
#pragma once

#include <vector>

#include <halosolve/halo/communicator.hpp>

namespace halosolve {

struct Neighbor {
    int rank;
    Offset count;
};

// Messages on their way.
class Transfer {
public:
    void wait();

private:
    friend class Route;
    std::vector<MPI_Request> requests_;
};

class Route {
public:
    // Each rank names its targets, ascending, and learns its sources by talking to them alone. Collective.
    Route(Communicator communicator, std::vector<Neighbor> targets);

    // The same route, travelled the other way.
    Route reversed() const;
    // The same route, with `width` items for each one.
    Route widened(int width) const;

    const std::vector<Neighbor>& targets() const { return targets_; }
    const std::vector<Neighbor>& sources() const { return sources_; }  // ascending
    Offset sent() const { return total(targets_); }
    Offset received() const { return total(sources_); }

    // Starts to move items between host arrays, which are grouped by rank in the order of targets() and sources().
    template <class T>
    void start(const T* outgoing, T* incoming, Transfer& transfer) const {
        start(outgoing, incoming, sizeof(T), transfer);
    }
    // The same, and waits.
    template <class T>
    void move(const T* outgoing, T* incoming) const {
        Transfer transfer;
        start(outgoing, incoming, transfer);
        transfer.wait();
    }

private:
    static Offset total(const std::vector<Neighbor>& neighbors);
    void start(const void* outgoing, void* incoming, Offset item_bytes, Transfer& transfer) const;

    Communicator communicator_;
    std::vector<Neighbor> targets_, sources_;
};

}  // namespace halosolve
