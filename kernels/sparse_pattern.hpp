// Where a local matrix has entries, packed for products. It is the same for every scalar type.
#pragma once

#include <halosolve/storage/sparse_view.hpp>

namespace halosolve {

// How many entries to leave out at each end of a row.
struct Trim {
    Index front, back;
};

// The rows to pack: CSR on the device, with its columns in range. Their order is kept, and ascending rows pack best.
struct RowRanges {
    Index rows = 0, columns = 0;
    const Offset* offsets = nullptr;
    const Index* indices = nullptr;
    SubsetView trimmed{};            // the rows that have a Trim
    const Trim* trims = nullptr;     // one for each of those
    Index longest = max_local_size;  // longer rows count as empty in length()
    bool compress = true;  // whether slices are searched for diagonals and pages, which takes most of the time
    bool compact = false;  // whether memory is too short to give up the slices' smaller indices for fewer launches

    HALOSOLVE_HD Trim trim(Offset row) const { return trimmed.contains(row) ? trims[trimmed.position(row)] : Trim{}; }
    HALOSOLVE_HD Offset begin(Offset row) const { return offsets[row] + trim(row).front; }
    HALOSOLVE_HD Offset full_length(Offset row) const {
        const Trim ends = trim(row);
        return offsets[row + 1] - offsets[row] - ends.front - ends.back;
    }
    HALOSOLVE_HD Index length(Offset row) const {
        const Offset count = row < rows ? full_length(row) : 0;
        return count <= longest ? static_cast<Index>(count) : 0;
    }
};

struct CsrPattern {
    Buffer<Offset> offsets;
    Buffer<Index> indices;
};

struct EllPattern {
    Buffer<Index> lengths;
    Buffer<Index> indices;
};

struct SlicedPattern {
    Buffer<Slice> slices;
    Buffer<Index> words;
    Offset diagonal_slices = 0;
    bool may_mirror = false;
};

struct LongPattern {
    RowSet rows;
    Buffer<Offset> offsets;
    Buffer<Offset> first_piece;
    Buffer<Index> row_of_piece;
    Buffer<Index> indices;
    Offset pieces = 0;
};

struct SparsePattern {
    // Format::automatic takes the sliced layout, or CSR where docs/architecture.md says.
    SparsePattern(Stream stream, RowRanges ranges, Format wanted);

    Offset bytes() const;

    Stream stream;
    Format format;
    Index rows, columns;
    Offset entries = 0;
    Offset main_values = 0;  // the places that the main layout has for values; the long rows' follow them
    CsrPattern csr;          // the one that `format` names is set
    EllPattern ell;
    SlicedPattern sliced;
    LongPattern long_rows;
    bool scattered = false;  // neighbouring rows have columns far apart
};

}  // namespace halosolve
