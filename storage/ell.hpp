// ELL and sliced ELL with padding.
#pragma once

#include <halosolve/storage/types.hpp>

namespace halosolve {

// Where slot k of a row lies in plain ELL.
HALOSOLVE_HD constexpr Offset ell_index(Index row, Index k, Index rows) { return Offset{k} * rows + row; }

// Each run of `height` rows is a column-major array with its own width. Plain ELL has one run: height = rows.
// Padding is never read.
template <class T>
struct EllView {
    Index height = 1;
    const Offset* starts = nullptr;  // where each run begins, then the end; null for plain ELL
    const Index* lengths = nullptr;
    const Index* indices = nullptr;
    T* values = nullptr;

    // Where slot k of a row lies.
    HALOSOLVE_HD Offset position(Index row, Index k) const {
        return starts ? starts[row / height] + ell_index(row % height, k, height) : ell_index(row, k, height);
    }

    template <class Visit>
    HALOSOLVE_HD void for_row(Index row, Visit visit) const {
        const Index length = lengths[row];
        Offset at = position(row, 0);
        for (Index k = 0; k < length; ++k, at += height) visit(k, indices[at], values[at]);
    }
};

}  // namespace halosolve
