// Lets products read each value of a symmetric matrix from memory once; see MirroredSlot in storage/sliced.hpp.
#pragma once

#include <halosolve/kernels/sparse_pattern.hpp>

namespace halosolve {

// Makes a slice `mirrored` where each of its values has the same bits as the one that it would read instead.
class Mirroring {
public:
    // Call it whenever the values have changed, with the headers that products would otherwise use, of which
    // `borrowers` borrow their values. The first call decides whether mirroring can pay. Once few slices are symmetric,
    // it stops looking.
    void update(const SparsePattern& pattern, const Slice* borrowing, Offset borrowers, const void* values,
                int value_bytes);

    // The headers for products. From the first update() on, their address never changes.
    const Slice* headers(const Slice* borrowing) const { return headers_.empty() ? borrowing : headers_.data(); }
    const MirroredSlot* slots() const { return slots_.data(); }
    Offset bytes() const { return headers_.bytes() + slots_.bytes() + first_slot_.bytes(); }

private:
    void find_slots(const SparsePattern& pattern);

    Buffer<Slice> headers_;
    Buffer<MirroredSlot> slots_;
    Buffer<std::uint32_t> first_slot_;  // of each slice
    bool decided_ = false;
};

}  // namespace halosolve
