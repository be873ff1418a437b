// Binary search on either device.
#pragma once

#include <halosolve/storage/types.hpp>

namespace halosolve {

// The first i in [0, count) with key <= sorted[i], or count. Its steps depend on the count alone, so there is no branch
// to mispredict and a CPU overlaps one search with the next.
template <class T, class Count, class Key>
HALOSOLVE_HD Count lower_bound(const T* sorted, Count count, Key key) {
    if (count == 0) return 0;
    Count low = 0;
    while (count > 1) {
        const Count half = count / 2;
        low += sorted[low + half - 1] < key ? half : 0;
        count -= half;
    }
    return low + (sorted[low] < key ? 1 : 0);
}

}  // namespace halosolve
