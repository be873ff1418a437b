// Some of the indices 0 <= i < n, at 3 bits an index.
#pragma once

#include <halosolve/storage/bits.hpp>
#include <halosolve/storage/buffer.hpp>

namespace halosolve {

struct SubsetView {
    const Mask* masks = nullptr;     // the members among each 32 indices; null for no members
    const Offset* before = nullptr;  // how many members come before each 32

    HALOSOLVE_HD Mask mask(Offset group) const { return masks ? masks[group] : 0; }
    HALOSOLVE_HD bool contains(Offset i) const { return has_lane(mask(i >> 5), static_cast<int>(i & 31)); }
    // How many members are below i, for 0 <= i <= n.
    HALOSOLVE_HD Offset position(Offset i) const {
        return masks ? before[i >> 5] + lanes_below(masks[i >> 5], static_cast<int>(i & 31)) : 0;
    }
};

// kernels/select.hpp makes these.
struct Subset {
    Offset size = 0;
    Buffer<Mask> masks;
    Buffer<Offset> before;

    SubsetView view() const { return {masks.data(), before.data()}; }
    Offset bytes() const { return masks.bytes() + before.bytes(); }
};

// Some of a matrix's rows, also as an ascending list.
struct RowSet : Subset {
    Buffer<Index> list;
};

}  // namespace halosolve
