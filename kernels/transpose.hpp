// The transpose of a local matrix, stored, so that its products need no atomics and are as fast as the matrix's own.
#pragma once

#include <halosolve/kernels/sparse_conversion.hpp>

namespace halosolve {

// The half that depends on the pattern alone. Each row of the transpose ascends.
class Transposer {
public:
    // With `rows`, A's row j stands for row rows[j] of a matrix that has `all_rows`.
    Transposer(const PatternView& A, Format format, const Index* rows, Index all_rows);
    explicit Transposer(const PatternView& A, Format format = Format::automatic)
        : Transposer(A, format, nullptr, A.rows) {}

    // The pattern of Aᵀ, for a LocalMatrix.
    const std::shared_ptr<const SparsePattern>& pattern() const { return pattern_; }

    // Gives a matrix with that pattern the values of Aᵀ, or of Aᴴ, with no allocation. A has the layout that it had.
    template <class T>
    void set_values(const SparseView<T>& A, bool conjugated, LocalMatrix<T>& transpose) const {
        take_values<T>(transpose, offsets_.data(), origins_.data(), A.all_values(), conjugated);
    }

    template <class T>
    LocalMatrix<T> operator()(const SparseView<T>& A, bool conjugated = false) const {
        LocalMatrix<T> transpose(pattern_);
        set_values(A, conjugated, transpose);
        return transpose;
    }

private:
    Buffer<Offset> offsets_;  // of Aᵀ as CSR
    Buffer<Origin> origins_;  // where each of its entries lies among A's values
    std::shared_ptr<const SparsePattern> pattern_;
};

}  // namespace halosolve
