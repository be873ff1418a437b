// The CPU's product with the sliced layout.
#pragma once

#include <halosolve/storage/sliced.hpp>

namespace halosolve {

// sums <- the 32 * count rows of A x from slice `first` on.
template <class V, class T>
void multiply_slices(const SlicedView<V>& A, Offset first, Offset count, const T* x, T* sums);

}  // namespace halosolve
