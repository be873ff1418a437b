// Brings in the entries of a vector that other ranks own, or sends them sums for those entries, while kernels run.
#pragma once

#include <memory>
#include <vector>

#include <halosolve/halo/shipment.hpp>
#include <halosolve/kernels/primitives.hpp>

namespace halosolve {

// What each rank sends so that every rank gets its halo.
class HaloPlan {
public:
    // The halo has owners[k].count entries from each owners[k].rank, ascending, and `offsets` says where each entry
    // lies in its owner's part. Collective.
    HaloPlan(const Communicator& communicator, const Stream& stream, std::vector<Neighbor> owners,
             const std::vector<Index>& offsets);
    // Where each rank already knows what to send. It does not communicate.
    HaloPlan(Route route, Buffer<Index> boundary) : route_(std::move(route)), boundary_(std::move(boundary)) {}

    const Route& route() const { return route_; }                   // from owners to the ranks that need their entries
    const ConstView<Index>& boundary() const { return boundary_; }  // the owned entries to send, in the route's order

private:
    Route route_;
    Buffer<Index> boundary_;
};

// From the owners to the halos.
template <class T>
class HaloExchange {
public:
    // Each of the plan's entries is `width` consecutive values.
    explicit HaloExchange(std::shared_ptr<const HaloPlan> plan, int width = 1);

    // Queues the packing of the boundary values. Kernels queued next run while those travel.
    void start(const ConstView<T>& owned);
    // Returns the halo, which kernels queued from now on can read until the next start().
    const ConstView<T>& finish() { return shipment_.finish(); }

    const std::shared_ptr<const HaloPlan>& plan() const { return plan_; }

private:
    std::shared_ptr<const HaloPlan> plan_;
    int width_;
    Shipment<T> shipment_;
};

// From the halos back to the owners, who add what they get in the order of the ranks that sent it.
template <class T>
class ReverseExchange {
public:
    explicit ReverseExchange(const HaloPlan& plan);

    // A term for each entry of the halo. Queue the kernels that write them, then start().
    View<T> halo() { return shipment_.outgoing(); }
    void start() { shipment_.start(); }
    // Queues the additions to this rank's entries.
    void finish(const View<T>& owned);

private:
    Shipment<T> shipment_;
    Buffer<Index> targets_;   // the plan's boundary, sorted
    Buffer<Origin> origins_;  // where each of those stands in it
};

}  // namespace halosolve
