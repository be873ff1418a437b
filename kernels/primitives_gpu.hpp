// The GPU's bodies of primitives.hpp.
#pragma once

#include <halosolve/kernels/primitives.hpp>

namespace halosolve::gpu {

void counts_to_offsets(const View<Offset>& array);
void sort(Buffer<GlobalIndex>& keys);
void sort_pairs(Buffer<Index>& keys, Buffer<Origin>& origins, Index largest);
void sort_rows(const ConstView<Offset>& offsets, Buffer<Index>& keys, Buffer<Origin>& origins);

}  // namespace halosolve::gpu
