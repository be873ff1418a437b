#include <halosolve/distribution/blocks/block_matrix.hpp>
#include <halosolve/distribution/matrix_products.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {

template <class T>
struct DerivedMatrix<T>::Steps {
    explicit Steps(const Matrix<T>& matrix) : A(matrix, 1, true) {}
    const BlockMatrix<T>& result() const { return product ? product->result() : transpose->result(); }

    BlocksOf<T> A;
    std::optional<BlocksOf<T>> B;
    std::optional<BlockProduct<T>> product;
    std::optional<BlockTranspose<T>> transpose;
};

template <class T>
DerivedMatrix<T> DerivedMatrix<T>::product(const Matrix<T>& A, const Matrix<T>& B) {
    A.columns().require(B.rows(), "the second factor's set of rows", "columns of the first");
    auto steps = std::make_shared<Steps>(A);
    steps->product.emplace(steps->A.result(), steps->B.emplace(B, 1, false).result());
    return DerivedMatrix(std::move(steps));
}

template <class T>
DerivedMatrix<T> DerivedMatrix<T>::transpose(const Matrix<T>& A, bool conjugated) {
    auto steps = std::make_shared<Steps>(A);
    steps->transpose.emplace(steps->A.result(), conjugated);
    return DerivedMatrix(std::move(steps));
}

template <class T>
DerivedMatrix<T>::DerivedMatrix(std::shared_ptr<Steps> steps)
    : steps_(std::move(steps)),
      matrix_(steps_->result().context().communicator().agree(
          [pattern = steps_->result().packed_pattern(Format::automatic, true)] { return Matrix<T>(pattern); })) {
    refresh();
}

template <class T>
void DerivedMatrix<T>::refresh() {
    steps_->A.refresh();
    if (steps_->B) steps_->B->refresh();
    steps_->product ? steps_->product->refresh() : steps_->transpose->refresh();
    matrix_.update_values(steps_->result().values);
}

#define INSTANTIATE(T) template class DerivedMatrix<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
