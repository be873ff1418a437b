// Lets products read each value of a symmetric matrix from memory once; see MirroredSlot in storage/sliced.hpp.
#pragma once

#include <halosolve/kernels/sparse_pattern.hpp>

namespace halosolve {

// A smaller matrix stays in a GPU's cache between products.
inline constexpr Offset mirror_from_entries = Offset{1} << 22;

// Gives a square matrix's pattern its mirrored slots, if it is large and mostly slices of diagonals.
void find_mirrors(SlicedPattern& pattern, Offset value_count);

// Makes a slice `mirrored` where each of its values has the same bits as the one that it would read instead.
class Mirroring {
public:
    explicit Mirroring(const SlicedPattern& pattern);

    // Call it whenever the values have changed, with the headers that products would otherwise use. Once few slices are
    // symmetric, it stops looking.
    void update(const SlicedPattern& pattern, const Slice* borrowing, const void* values, int value_bytes);

    // The headers for products. Their address never changes.
    const Slice* headers(const Slice* borrowing) const { return headers_.empty() ? borrowing : headers_.data(); }
    Offset bytes() const { return headers_.bytes(); }

private:
    Buffer<Slice> headers_;
    bool looking_ = true;
};

}  // namespace halosolve
