// Compressed sparse rows.
#pragma once

#include <halosolve/storage/types.hpp>

namespace halosolve {

// Whether a GPU multiplies it with a warp for each 32 rows; see kernels/short_rows_gpu.cuh. That needs many rows to
// fill the device, unless some are stored apart: it takes those in the same launch, which spares two.
inline bool has_short_rows(Index rows, Offset entries, bool some_apart) {
    return (rows >= 65536 || some_apart) && entries <= Offset{16} * rows;
}

// Every layout has for_row(), which calls visit(k, column, value) for the entries k = 0, 1, ... of one row.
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
