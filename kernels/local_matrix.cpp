#include <halosolve/kernels/local_matrix.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {

template <class T>
LocalMatrix<T>::LocalMatrix(std::shared_ptr<const SparsePattern> pattern)
    : pattern_(std::move(pattern)),
      values_(pattern_->stream, pattern_->main_values + pattern_->long_rows.indices.size()),
      long_sums_(pattern_->stream,
                 (pattern_->long_rows.rows.size + pattern_->long_rows.pieces) * LongRowsView<T>::max_sum_bytes),
      arrivals_(Buffer<unsigned>::zeros(pattern_->stream, pattern_->long_rows.rows.size)),
      sharing_(pattern_->stream, pattern_->sliced) {
    const SparsePattern& p = *pattern_;
    const LongPattern& tail = p.long_rows;
    T* values = values_.data();
    const Slice* borrowing = sharing_.borrowing(p.sliced);
    view_ = {.stream = p.stream,
             .format = p.format,
             .rows = p.rows,
             .columns = p.columns,
             .entries = p.entries,
             .slots = p.main_values,
             .csr = {p.csr.offsets.data(), p.csr.indices.data(), values},
             .ell = {p.rows, nullptr, p.ell.lengths.data(), p.ell.indices.data(), values},
             .sliced = {p.sliced.slices.data(), borrowing, borrowing, p.sliced.words.data(), nullptr, values},
             .long_rows = {.count = static_cast<Index>(tail.rows.size),
                           .pieces = tail.pieces,
                           .members = tail.rows.view(),
                           .rows = tail.rows.list.data(),
                           .first_piece = tail.first_piece.data(),
                           .row_of_piece = tail.row_of_piece.data(),
                           .entries = {tail.offsets.data(), tail.indices.data(), values + p.main_values},
                           .sums = long_sums_.data(),
                           .arrivals = arrivals_.data()},
             .long_entries = tail.indices.size()};
}

template <class T>
void LocalMatrix<T>::values_changed() {
    SlicedView<T>& sliced = view_.sliced;
    const Offset borrowers = sharing_.update(pattern_->sliced, values_.data(), sizeof(T), pattern_->main_values);
    mirroring_.update(*pattern_, sliced.borrowing, borrowers, values_.data(), sizeof(T));
    sliced.mirroring = mirroring_.headers(sliced.borrowing);
    sliced.mirrors = mirroring_.slots();
}

#define INSTANTIATE(T) template class LocalMatrix<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
