// One rank's sparse matrix in any layout, as kernels take it.
#pragma once

#include <halosolve/storage/csr.hpp>
#include <halosolve/storage/ell.hpp>
#include <halosolve/storage/sliced.hpp>
#include <halosolve/storage/subset.hpp>

namespace halosolve {

enum class Format { automatic, csr, ell, sliced };

const char* to_string(Format format);

// Rows far longer than the rest. They are empty in the main layout, and stored here as CSR cut into pieces, so that
// many warps or threads share each.
template <class T>
struct LongRowsView {
    static constexpr int piece_length = 512;
    static constexpr int max_sum_bytes = 32;

    Index count = 0;
    Offset pieces = 0;
    SubsetView members;
    const Index* rows = nullptr;
    const Offset* first_piece = nullptr;  // for each long row, then the total
    const Index* row_of_piece = nullptr;  // among the long rows
    CsrView<T> entries;
    void* sums = nullptr;          // scratch: a sum for each long row, then for each piece
    unsigned* arrivals = nullptr;  // scratch: how many of a row's pieces are summed; zero between launches
};

template <class T>
struct SparseView {
    Stream stream;
    Format format = Format::csr;
    Index rows = 0, columns = 0;
    Offset entries = 0;  // a view of ELL arrays counts their padding too
    Offset slots = 0;    // the length of the main layout's array of values
    CsrView<T> csr{};    // the one that `format` names is set
    EllView<T> ell{};
    SlicedView<T> sliced{};
    LongRowsView<T> long_rows{};
    Offset long_entries = 0;

    // The main layout's, which the long rows' follow.
    T* all_values() const {
        return format == Format::csr ? csr.values : format == Format::ell ? ell.values : sliced.values;
    }
};

}  // namespace halosolve
