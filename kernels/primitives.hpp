// Scans and sorts of contiguous arrays. They have two bodies: primitives.cpp, and CUB's in primitives_gpu.cu.
#pragma once

#include <cstdint>

#include <halosolve/storage/buffer.hpp>

namespace halosolve {

// Where an entry stood before a sort. It limits a sort to 2³² - 1 entries.
using Origin = std::uint32_t;

// Turns n counts, and one spare element after them, into n + 1 offsets that start at 0.
void counts_to_offsets(const View<Offset>& array);

// Keys are not negative.
void sort(Buffer<GlobalIndex>& keys);

// These are stable, and move each origin with its key. Keys are in 0..largest.
void sort_pairs(Buffer<Index>& keys, Buffer<Origin>& origins, Index largest);
// Sorts within each row. The rows cover the arrays, and the origins ascend within each.
void sort_rows(const ConstView<Offset>& offsets, Buffer<Index>& keys, Buffer<Origin>& origins);

}  // namespace halosolve
