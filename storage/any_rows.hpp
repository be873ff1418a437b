// Single rows of a matrix whose layout a kernel learns only when it runs. For all rows, see kernels/rows.hpp.
#pragma once

#include <halosolve/storage/sparse_view.hpp>

namespace halosolve {

template <class T>
struct AnyRows {
    Format format;
    CsrView<T> csr;
    EllView<T> ell;
    SlicedView<T> sliced;
    LongRowsView<T> long_rows;

    AnyRows(const SparseView<T>& A)
        : format(A.format), csr(A.csr), ell(A.ell), sliced(A.sliced), long_rows(A.long_rows) {}

    template <class Visit>
    HALOSOLVE_HD void for_row(Index row, Visit visit) const {
        if (long_rows.members.contains(row)) {
            return long_rows.entries.for_row(static_cast<Index>(long_rows.members.position(row)), visit);
        }
        if (format == Format::csr) return csr.for_row(row, visit);
        if (format == Format::ell) return ell.for_row(row, visit);
        sliced.for_row(row, visit);
    }
};

}  // namespace halosolve
