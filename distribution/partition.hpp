// Which rank owns which indices. A rank may own none.
//
// A rank's entries lie one after another, and the ranks' follow each other: that gives each entry a position. In a
// partition into runs the position is the index. In any other, the caller still speaks of indices, and the library
// works with positions.
#pragma once

#include <memory>
#include <span>

#include <halosolve/distribution/context.hpp>
#include <halosolve/distribution/entries.hpp>
#include <halosolve/storage/buffer.hpp>

namespace halosolve {

// Copies are cheap. Making one is collective; an error is then thrown on every rank. partitioners.hpp has those that
// look at a matrix.
class Partition {
public:
    // `size` indices in runs whose lengths differ by at most one.
    static Partition equal(const Context& context, GlobalIndex size);
    // Each rank gives the length of its own run.
    static Partition from_local_size(const Context& context, GlobalIndex local_size);
    // Runs of `block` indices, dealt to the ranks in turn.
    static Partition block_cyclic(const Context& context, GlobalIndex size, GlobalIndex block);
    // Each rank lists its indices, in the order that it keeps them. Together they are 0 to size - 1, once each.
    static Partition from_indices(const Context& context, const Indices& owned);
    // Each rank names the new owner of each entry that it has now. Their indices ascend there.
    static Partition from_owners(const Partition& now, std::span<const int> owners);
    // Every rank has all indices, and works on its copy alone: the partition's context is context.alone().
    static Partition replicated(const Context& context, GlobalIndex size);

    const Context& context() const;
    GlobalIndex size() const { return first(context().ranks()); }
    // This rank has the positions first() <= p < last().
    GlobalIndex first() const { return first(context().rank()); }
    GlobalIndex last() const { return first(context().rank() + 1); }
    Index local_size() const { return static_cast<Index>(last() - first()); }
    // The index of each of this rank's entries, on the device.
    Buffer<GlobalIndex> indices() const;
    // Of one of them. It may wait for the device.
    GlobalIndex index(Index local) const;

    GlobalIndex first(int rank) const;
    int owner(GlobalIndex position) const;
    const Team& team() const;
    bool operator==(const Partition& other) const { return team().matches(other.team()); }
    // Throws, on every rank, unless `other` is this partition. `name` is what has it, and `mine` what has this.
    void require(const Partition& other, const char* name, const char* mine) const;

    // Whether every position is its index. The answer is the same on every rank.
    bool in_order() const;
    // The partition into runs of the same lengths.
    Partition runs() const;

    // The rest is collective. Arrays are on the device, with any valid entries, and are translated in place.
    void to_indices(const View<GlobalIndex>& positions) const;
    void to_positions(const View<GlobalIndex>& indices) const;
    // Every rank gives the same.
    GlobalIndex index_at(GlobalIndex position) const;
    // Whether each node, which is `size` indices from a multiple of that, lies in order on one rank.
    bool keeps_nodes(int size) const;
    // The same indices in the same order, of which this rank has so many.
    Partition recut(GlobalIndex local_size) const;

private:
    class Runs;
    struct Order;
    explicit Partition(std::shared_ptr<const Runs> runs) : runs_(std::move(runs)) {}
    const Order* order() const;
    Partition with(std::shared_ptr<const Order> order) const;

    std::shared_ptr<const Runs> runs_;
};

// For a partition that is not in order.
struct Partition::Order {
    Buffer<GlobalIndex> indices;    // of this rank's positions
    Buffer<GlobalIndex> positions;  // of the indices first() <= i < last(), whoever owns them
    std::uint64_t fingerprint;      // of all ranks' indices
};

}  // namespace halosolve
