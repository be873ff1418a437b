// Compressed sparse rows.
#pragma once

#include <halosolve/storage/types.hpp>

namespace halosolve {

// Every layout has for_row(), which calls visit(k, column, value) for the entries k = 0, 1, ... of one row.
// Whether a GPU multiplies it with a warp for each 32 rows; see kernels/short_rows_gpu.cuh.
inline bool has_short_rows(Index rows, Offset entries) { return rows >= 65536 && entries <= Offset{16} * rows; }

template <class T>
struct CsrView {
    const Offset* offsets = nullptr;  // row i has the entries offsets[i] <= e < offsets[i + 1]
    const Index* indices = nullptr;
    T* values = nullptr;

    template <class Visit>
    HALOSOLVE_HD void for_row(Index row, Visit visit) const {
        const Offset begin = offsets[row], end = offsets[row + 1];
        for (Offset e = begin; e < end; ++e) visit(static_cast<Index>(e - begin), indices[e], values[e]);
    }
};

}  // namespace halosolve
