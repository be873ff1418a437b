// Picks entries of a distributed array, whoever owns them. Redistribution is built on it.
#pragma once

#include <halosolve/distribution/blocks/numbering.hpp>

namespace halosolve {

// The plan. A rank talks only to the owners of what it picks, and to those who pick from it. All is collective.
template <class T>
class Fetch {
public:
    // The positions may come in any order, and repeat.
    Fetch(const Partition& owners, const ConstView<GlobalIndex>& positions);

    // picked[k] <- the entry at positions[k]. It does not allocate.
    void apply(const ConstView<T>& owned, const View<T>& picked);

private:
    Buffer<Index> codes_;
    GhostExchange<T> exchange_;
};

}  // namespace halosolve
