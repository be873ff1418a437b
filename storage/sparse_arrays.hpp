// CSR, ELL and sliced ELL as plain arrays on one device: views of the caller's, and owners. Making one checks the
// arrays' sizes and streams; check() in kernels/sparse_structure.hpp looks at what they hold.
#pragma once

#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/sparse_view.hpp>

namespace halosolve {

// What all three have. `per_row` has an element for each row, and `extra` more.
template <class T>
SparseView<T> view_slots(Format format, const Extent& per_row, Offset extra, Index columns, const Extent& indices,
                         const ConstView<T>& values) {
    const Stream& stream = per_row.stream();
    const Offset rows = per_row.size() - extra, slots = indices.size();
    if (rows < 0 || rows > max_local_size || columns < 0 || columns > max_local_size) {
        bad_input("a local matrix cannot have {} rows and {} columns", rows, columns);
    }
    per_row.require_contiguous(stream, rows + extra, "the array of row offsets or lengths");
    indices.require_contiguous(stream, slots, "the array of column indices");
    values.require_contiguous(stream, slots, "the array of values");
    return {stream, format, static_cast<Index>(rows), columns, slots, slots};
}

// Row i has the entries offsets[i] <= e < offsets[i + 1].
template <class T>
SparseView<T> view_csr(Index columns, const ConstView<Offset>& offsets, const ConstView<Index>& indices,
                       View<T> values) {
    SparseView<T> A = view_slots(Format::csr, offsets, 1, columns, indices, values);
    A.csr = {offsets.data(), indices.data(), values.data()};
    return A;
}

// Slot k of row i lies at ell_index(i, k, rows), for k < lengths[i].
template <class T>
SparseView<T> view_ell(Index columns, const ConstView<Index>& lengths, const ConstView<Index>& indices,
                       View<T> values) {
    SparseView<T> A = view_slots(Format::ell, lengths, 0, columns, indices, values);
    if (A.rows > 0 && A.slots % A.rows != 0) bad_input("{} slots do not divide into {} rows", A.slots, A.rows);
    A.ell = {greater(A.rows, 1), nullptr, lengths.data(), indices.data(), values.data()};
    return A;
}

// Slice s is an ELL array of `height` rows, the last slice too, from starts[s] up to starts[s + 1].
template <class T>
SparseView<T> view_sliced_ell(Index columns, Index height, const ConstView<Offset>& starts,
                              const ConstView<Index>& lengths, const ConstView<Index>& indices, View<T> values) {
    SparseView<T> A = view_slots(Format::ell, lengths, 0, columns, indices, values);
    if (height < 1) bad_input("a slice cannot have {} rows", height);
    starts.require_contiguous(A.stream, ceil_div(A.rows, height) + 1, "the array of slice starts");
    A.ell = {height, starts.data(), lengths.data(), indices.data(), values.data()};
    return A;
}

// The owners are views too, as a Buffer is.
template <class T>
class Csr : public SparseView<T> {
public:
    Csr(Index column_count, Buffer<Offset> offsets, Buffer<Index> indices, Buffer<T> values)
        : SparseView<T>(view_csr<T>(column_count, offsets, indices, values)),
          offsets_(std::move(offsets)),
          indices_(std::move(indices)),
          values_(std::move(values)) {}

    const ConstView<Offset>& offsets() const { return offsets_; }
    const ConstView<Index>& indices() const { return indices_; }
    const ConstView<T>& values() const { return values_; }
    View<T> values() { return values_; }

private:
    Buffer<Offset> offsets_;
    Buffer<Index> indices_;
    Buffer<T> values_;
};

// The slice height of plain ELL, whose one slice has all the rows and needs no starts.
inline constexpr Index unsliced = 0;

template <class T>
class Ell : public SparseView<T> {
public:
    Ell(Index column_count, Buffer<Index> lengths, Buffer<Index> indices, Buffer<T> values)
        : Ell(column_count, unsliced, {}, std::move(lengths), std::move(indices), std::move(values)) {}
    Ell(Index column_count, Index height, Buffer<Offset> starts, Buffer<Index> lengths, Buffer<Index> indices,
        Buffer<T> values)
        : SparseView<T>(height == unsliced
                            ? view_ell<T>(column_count, lengths, indices, values)
                            : view_sliced_ell<T>(column_count, height, starts, lengths, indices, values)),
          starts_(std::move(starts)),
          lengths_(std::move(lengths)),
          indices_(std::move(indices)),
          values_(std::move(values)) {}

    const ConstView<Offset>& starts() const { return starts_; }
    const ConstView<Index>& lengths() const { return lengths_; }
    const ConstView<Index>& indices() const { return indices_; }
    const ConstView<T>& values() const { return values_; }
    View<T> values() { return values_; }

private:
    Buffer<Offset> starts_;
    Buffer<Index> lengths_, indices_;
    Buffer<T> values_;
};

}  // namespace halosolve
