// Dense matrices on one rank, column by column: entry (i, j) is data()[i + j * leading()].
#pragma once

#include <algorithm>
#include <utility>

#include <halosolve/storage/buffer.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {

// A matrix that someone else owns. E is the type of its entries, which is const if it is only read.
template <class E>
class DenseSpan {
public:
    using value_type = std::remove_const_t<E>;
    using Line = std::conditional_t<std::is_const_v<E>, ConstView<value_type>, View<value_type>>;

    // `data` is in the memory of the stream's device.
    DenseSpan(Stream stream, E* data, Offset rows, Offset columns)
        : DenseSpan(std::move(stream), data, rows, columns, rows) {}
    DenseSpan(Stream stream, E* data, Offset rows, Offset columns, Offset leading)
        : stream_(std::move(stream)),
          data_(data),
          rows_(rows),
          columns_(columns),
          leading_(std::max<Offset>(leading, 1)) {
        if (rows < 0 || columns < 0) bad_input("a matrix cannot be {} x {}", rows, columns);
        if (leading < rows) bad_input("the leading dimension {} is less than the {} rows", leading, rows);
    }
    template <std::same_as<value_type> T>
    DenseSpan(const DenseSpan<T>& writable)
        : DenseSpan(writable.stream(), writable.data(), writable.rows(), writable.columns(), writable.leading()) {}

    const Stream& stream() const { return stream_; }
    E* data() const { return data_; }
    Offset rows() const { return rows_; }
    Offset columns() const { return columns_; }
    Offset leading() const { return leading_; }
    Offset size() const { return rows_ * columns_; }
    bool contiguous() const { return leading_ == rows_ || columns_ <= 1 || rows_ == 0; }

    DenseSpan block(Offset first_row, Offset first_column, Offset rows, Offset columns) const {
        if (first_row < 0 || first_column < 0 || rows > rows_ - first_row || columns > columns_ - first_column) {
            bad_input("a {} x {} block at ({}, {}) does not lie in a {} x {} matrix", rows, columns, first_row,
                      first_column, rows_, columns_);
        }
        return {stream_, size() == 0 ? data_ : data_ + first_row + first_column * leading_, rows, columns, leading_};
    }
    Line column(Offset j) const { return {stream_, block(0, j, rows_, 1).data(), rows_}; }
    Line row(Offset i) const { return {stream_, block(i, 0, 1, columns_).data(), columns_, leading_}; }
    // All entries as one array, for upload(), to_host() and the vector operations.
    Line entries() const {
        if (!contiguous()) bad_input("a matrix with gaps between its columns is not one array");
        return {stream_, data_, size()};
    }

private:
    Stream stream_;
    E* data_;
    Offset rows_, columns_, leading_;
};

template <class T>
using DenseView = DenseSpan<T>;
template <class T>
using ConstDenseView = DenseSpan<const std::type_identity_t<T>>;

// A matrix that owns its entries, which start as zeros.
template <class T>
class Dense {
public:
    Dense(const Stream& stream, Offset rows, Offset columns)
        : entries_(Buffer<T>::zeros(stream, count(rows, columns))), view_(stream, entries_.data(), rows, columns) {}

    DenseView<T> view() { return view_; }
    ConstDenseView<T> view() const { return view_; }

private:
    static Offset count(Offset rows, Offset columns) {
        Offset product = 0;
        if (rows < 0 || columns < 0 || __builtin_mul_overflow(rows, columns, &product)) {
            bad_input("a matrix cannot be {} x {}", rows, columns);
        }
        return product;
    }

    Buffer<T> entries_;
    DenseView<T> view_;
};

}  // namespace halosolve
