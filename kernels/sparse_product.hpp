// The product C = A B of two sparse matrices on one device: its pattern once, and its values as often as they change.
// Both have two bodies: sparse_product.cpp, and the GPU's product_pattern.cu and product_values.cu.
#pragma once

#include <halosolve/kernels/sparse_pattern.hpp>
#include <halosolve/storage/block_rows.hpp>

namespace halosolve {

// B's blocks, of which some have come from other ranks: those of the entries below 0, and from `owned` on.
template <class T>
struct RightFactor {
    PatternRows pattern;  // with a row for each of A's column codes
    const T *values, *arrived;
    Offset owned, below;
    int width;
    double mean_row;  // in blocks

    HALOSOLVE_HD const T* block(Offset entry, int area) const {
        if (entry >= 0 && entry < owned) return values + entry * area;
        return arrived + (below + (entry < 0 ? entry : entry - owned)) * area;
    }
};

// Some of a product: the rows first <= i < last, or with `adds` only the terms from those rows of B, added to C.
struct ProductPart {
    Index first, last;
    bool adds = false;

    HALOSOLVE_HD Index first_row() const { return adds ? 0 : first; }
    HALOSOLVE_HD Index row_count(Index all) const { return adds ? all : last - first; }

    // Narrows the entries begin <= e < end of a row of A to those that count.
    HALOSOLVE_HD void narrow(const Index* indices, Offset& begin, Offset& end) const {
        if (!adds || begin == end) return;
        const Index low = indices[begin], high = indices[end - 1], length = static_cast<Index>(end - begin);
        if (high >= last) end = begin + (low >= last ? 0 : lower_bound(indices + begin, length, last));
        if (low < first) begin += high < first ? length : lower_bound(indices + begin, length, first);
    }
};

// The pattern of a product, and what its values need besides.
struct ProductPlan {
    // A's rows are in any order, and B's do not descend. C has the columns first <= j < last, ascending in each row.
    ProductPlan(const Stream& owner, Index rows, PatternRows A, PatternRows B, Index first, Index last, CsrPattern& C);

    // Each value of C is summed in the order of A's row. It does not allocate. An A whose terms are added has no sliced
    // part.
    template <class T>
    void multiply(const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C, ProductPart part);

    Stream stream;
    Index first_column, columns;
    Offset entries = 0;   // of C
    Buffer<Index> marks;  // on the CPU: a number for each thread and column
};

namespace gpu {
void product_pattern(ProductPlan& plan, Index rows, PatternRows A, PatternRows B, CsrPattern& C);
template <class T>
void product_values(const ProductPlan& plan, const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C,
                    ProductPart part);
}  // namespace gpu

}  // namespace halosolve
