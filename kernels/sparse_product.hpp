// The product C = A B of two sparse matrices on one device: its pattern once, and its values as often as they change.
// Both have two bodies: sparse_product.cpp, and sparse_product_gpu.cu.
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

    HALOSOLVE_HD const T* block(Offset entry, int area) const {
        if (entry >= 0 && entry < owned) return values + entry * area;
        return arrived + (below + (entry < 0 ? entry : entry - owned)) * area;
    }
};

// The pattern of a product, and what its values need besides.
struct ProductPlan {
    // A's rows are in any order, and B's do not descend. C has the columns first <= j < last, ascending in each row.
    ProductPlan(const Stream& owner, Index rows, PatternRows A, PatternRows B, Index first, Index last, CsrPattern& C);

    // Each value of C is summed in the order of A's row. It does not allocate.
    template <class T>
    void multiply(const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C);

    Stream stream;
    Index first_column, columns;
    Offset entries = 0;     // of C
    Index longest_row = 0;  // of A, on a GPU
    Buffer<Index> marks;    // on the CPU: a number for each thread and column
};

namespace gpu {
void product_pattern(ProductPlan& plan, Index rows, PatternRows A, PatternRows B, CsrPattern& C);
template <class T>
void product_values(const ProductPlan& plan, const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C);
}  // namespace gpu

}  // namespace halosolve
