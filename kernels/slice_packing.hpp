// Packs rows into the sliced layout of storage/sliced.hpp.
#pragma once

#include <halosolve/kernels/sparse_pattern.hpp>

namespace halosolve {

inline constexpr Index max_slice_width = 4096;

// Sets `values` to the number of values that the slices need.
SlicedPattern pack_slices(const Stream& stream, const RowRanges& ranges, Offset& values);

// Lets slices of diagonals with identical values read the first one's.
class ValueSharing {
public:
    ValueSharing(const Stream& stream, const SlicedPattern& pattern);

    // Call it whenever the values have changed. Returns how many slices borrow; once none does, it stops looking.
    Offset update(const SlicedPattern& pattern, const void* values, int value_bytes, Offset value_count);

    // The headers for products. Their address never changes.
    const Slice* borrowing(const SlicedPattern& pattern) const {
        return borrowing_.empty() ? pattern.slices.data() : borrowing_.data();
    }
    Offset bytes() const { return borrowing_.bytes() + table_.bytes(); }

private:
    Buffer<Slice> borrowing_;
    Buffer<std::uint64_t> table_;
};

}  // namespace halosolve
