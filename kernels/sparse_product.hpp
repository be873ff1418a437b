// The product C = A B of two sparse matrices on one device: its pattern once, and its values as often as they change.
// Both have two bodies: sparse_product.cpp, and the GPU's product_*.cu.
#pragma once

#include <halosolve/kernels/primitives.hpp>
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

// The patterns of the factors. A's rows are in any order, and B's do not descend.
struct ProductFactors {
    Index rows;
    PatternRows A, B;
    ConstView<Offset> offsets_of_b;  // of all its rows, which may be numbered from below 0
    Offset entries_of_a, entries_of_b;
};

// On a GPU, the rows that are very long in A or meet a very long one of B; see product_heavy_rows.cu.
struct HeavyRows {
    static constexpr Offset longest_left = 512, longest_right = 2048;
    struct Term {
        Origin left;  // an entry of A
        Index right;  // a place in its row of B
    };

    Subset rows;
    Buffer<Term> terms;             // in a run for each of their entries of C
    Buffer<Index> starts, targets;  // where each run begins, and its entry
};

// The pattern of a product, and what its values need besides.
struct ProductPlan {
    // C has the columns first <= j < last, ascending in each row.
    ProductPlan(const Stream& owner, const ProductFactors& factors, Index first, Index last, CsrPattern& C);

    // Each value of C is summed in a fixed order. It does not allocate. An A whose terms are added has no sliced part.
    template <class T>
    void multiply(const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C, ProductPart part);

    Stream stream;
    Index first_column, columns;
    Offset entries = 0;   // of C
    Buffer<Index> marks;  // on the CPU: a number for each thread and column
    HeavyRows heavy;
};

namespace gpu {
void product_pattern(ProductPlan& plan, const ProductFactors& factors, CsrPattern& C);
void find_heavy_rows(ProductPlan& plan, const ProductFactors& factors);
void sort_heavy_terms(ProductPlan& plan, const ProductFactors& factors, PatternRows C);
template <class T>
void sum_heavy_rows(const ProductPlan& plan, const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C,
                    ProductPart part);
template <class T>
void product_values(const ProductPlan& plan, const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C,
                    ProductPart part);
}  // namespace gpu

}  // namespace halosolve
