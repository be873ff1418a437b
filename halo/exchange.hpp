// Brings in the entries of a vector that other ranks own, while kernels run.
#pragma once

#include <memory>
#include <vector>

#include <halosolve/halo/route.hpp>
#include <halosolve/storage/buffer.hpp>

namespace halosolve {

// What each rank sends so that every rank gets its halo.
class HaloPlan {
public:
    // The halo has owners[k].count entries from each owners[k].rank, ascending, and `offsets` says where each entry
    // lies in its owner's part. Collective.
    HaloPlan(const Communicator& communicator, const Stream& stream, std::vector<Neighbor> owners,
             const std::vector<Index>& offsets);

    const Route& route() const { return route_; }                   // from owners to the ranks that need their entries
    const ConstView<Index>& boundary() const { return boundary_; }  // the owned entries to send, in the route's order

private:
    Route route_;
    Buffer<Index> boundary_;
};

// The values travel through host memory, so any MPI will do. Every rank calls start() and then finish().
template <class T>
class HaloExchange {
public:
    explicit HaloExchange(std::shared_ptr<const HaloPlan> plan);

    // Queues the packing of the boundary values. Kernels queued next run while those travel.
    void start(const ConstView<T>& owned);
    // Moves the values and returns the halo, which kernels queued from now on can read until the next start().
    const ConstView<T>& finish();

    const HaloPlan& plan() const { return *plan_; }

private:
    std::shared_ptr<const HaloPlan> plan_;
    Buffer<T> outgoing_, incoming_, halo_;  // the CPU receives straight into halo_
    Event packed_;
    Transfer transfer_;
};

}  // namespace halosolve
