// A distributed matrix as plain rows of small dense blocks: the form that sparse products read and write. Each
// operation on it is a class, which works out the pattern of its result when it is made and the values in refresh().
// Both are collective. refresh() does not allocate, and the operands must stay where they are.
#pragma once

#include <optional>

#include <halosolve/distribution/blocks/numbering.hpp>
#include <halosolve/distribution/matrix.hpp>
#include <halosolve/kernels/sparse_product.hpp>

namespace halosolve {

// Rows and columns count blocks.
template <class T>
struct BlockMatrix {
    Partition rows;
    Numbering columns;
    int height = 1, width = 1;
    CsrPattern pattern{};
    Buffer<T> values{};
    SlicedView<T> owned{};  // see BlockRows
    Offset owned_entries = 0;

    const Context& context() const { return rows.context(); }
    Offset entries() const { return owned_entries + pattern.indices.size(); }  // on this rank
    int area() const { return height * width; }

    // Kernels may write the values through it.
    BlockRows<T> view() const {
        return {rows.local_size(), height, width, {pattern.offsets.data(), pattern.indices.data()},
                const_cast<T*>(values.data()), owned};
    }
    // All of the pattern as plain rows, in `copy` if it is not so already.
    PatternRows plain_pattern(CsrPattern& copy) const;
    // The pattern of a Matrix with the same entries, which takes no update_values() unless `updatable`. Collective.
    MatrixPattern packed_pattern(Format format, bool updatable) const;
};

// A Matrix, in blocks of `size` by `size`. Each rank's rows and columns are whole blocks.
template <class T, class From = T>
class BlocksOf {
public:
    // With `in_place`, a sliced local part is read where it is.
    BlocksOf(const Matrix<From>& A, int size, bool in_place);
    void refresh();
    const BlockMatrix<T>& result() const { return *result_; }

private:
    const Matrix<From>& A_;
    Buffer<Index> halo_places_;  // for each of A's halo columns: its block's code, and its column in that block
    std::optional<BlockMatrix<T>> result_;
};

// Aᵀ, or Aᴴ.
template <class T>
class BlockTranspose {
public:
    explicit BlockTranspose(const BlockMatrix<T>& A, bool conjugated = false);
    void refresh();
    const BlockMatrix<T>& result() const { return *result_; }

private:
    const BlockMatrix<T>& A_;
    bool conjugated_;
    Buffer<Offset> offsets_;  // of A's plain pattern, if it has none of its own
    // Where each entry goes: first those that arrive from lower ranks, then A's, then the other arrivals. Places past
    // the result's entries are in the shipment.
    Buffer<Origin> places_;
    Offset arrivals_below_ = 0;
    std::optional<Shipment<T>> shipment_;
    std::optional<BlockMatrix<T>> result_;
};

// A B, for a B that has no sliced part.
template <class T>
class BlockProduct {
public:
    BlockProduct(const BlockMatrix<T>& A, const BlockMatrix<T>& B);
    void refresh();
    const BlockMatrix<T>& result() const { return *result_; }

private:
    Numbering fetch_rows();
    PatternRows right_pattern() const;

    const BlockMatrix<T>&A_, &B_;
    CsrPattern extended_;  // on several ranks: B's rows and those of A's ghosts, in order, with the result's codes
    Offset entries_below_ = 0;
    std::optional<HaloExchange<T>> exchange_;
    std::optional<ProductPlan> plan_;
    std::optional<BlockMatrix<T>> result_;
};

}  // namespace halosolve
