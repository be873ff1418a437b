// The column codes of storage/block_rows.hpp: a rank's own indices, and its ghosts, which are those of other ranks that
// it refers to.
#pragma once

#include <memory>
#include <vector>

#include <halosolve/distribution/partition.hpp>
#include <halosolve/halo/exchange.hpp>
#include <halosolve/storage/block_rows.hpp>

namespace halosolve {

// Copies share their data. Only plan() communicates.
class Numbering {
public:
    // The ghosts are those of `indices` that other ranks own. They may come in any order, and repeat.
    explicit Numbering(Partition owners, std::vector<GlobalIndex> indices = {});
    // The same for indices on the device, and any more on the host.
    static Numbering of(const Partition& owners, const ConstView<GlobalIndex>& indices,
                        std::vector<GlobalIndex> more = {});

    const Partition& owners() const { return state_->owners; }
    const std::vector<GlobalIndex>& ghosts() const { return state_->ghosts; }  // ascending
    Index owned() const { return owners().local_size(); }
    // The codes are first() <= code < last().
    Index first() const { return -state_->below; }
    Index last() const { return first() + owned() + static_cast<Index>(ghosts().size()); }
    Index code(GlobalIndex index) const;

    // What brings in the ghosts' values. The first call is collective.
    const std::shared_ptr<const HaloPlan>& plan() const;

    // Between global indices and codes. An index that has no code here, such as -1, gets `no_code`.
    Buffer<Index> encode(const ConstView<GlobalIndex>& indices) const;
    Buffer<GlobalIndex> decode(const ConstView<Index>& codes) const;
    // to[k] <- the code in `other` of codes[k], or `no_code` if it has none there. It may work in place.
    void translate(const ConstView<Index>& codes, const Numbering& other, Index* to) const;
    // The same numbering without the ghosts that are not among the codes.
    Numbering used_by(const ConstView<Index>& codes) const;

    static constexpr Index no_code = std::numeric_limits<Index>::max();

private:
    struct State {
        Partition owners;
        std::vector<GlobalIndex> ghosts;
        Index below;
        Buffer<GlobalIndex> on_device;
        std::shared_ptr<const HaloPlan> plan;
    };
    struct Codes;
    Codes codes() const;

    std::shared_ptr<State> state_;
};

// Brings in `width` values for each ghost. Making one is collective.
template <class T>
class GhostExchange {
public:
    explicit GhostExchange(const Numbering& numbering, int width = 1)
        : shape_{nullptr, nullptr, numbering.owned(), -numbering.first(), width},
          exchange_(numbering.owners().context().communicator().agree(
              [&, plan = numbering.plan()] { return HaloExchange<T>(plan, width); })) {}

    // Collective. Kernels can read the result until the next call.
    Ghosted<T> fetch(const ConstView<T>& owned) {
        exchange_.start(owned);
        return {owned.data(), exchange_.finish().data(), shape_.count, shape_.below, shape_.width};
    }

private:
    Ghosted<T> shape_;
    HaloExchange<T> exchange_;
};

}  // namespace halosolve
