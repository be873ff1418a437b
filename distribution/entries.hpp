// The forms in which a rank hands its entries to a Matrix. Arrays may be in host or device memory.
#pragma once

#include <concepts>
#include <ranges>
#include <span>
#include <vector>

#include <halosolve/storage/types.hpp>

namespace halosolve {

// The caller's array of indices, 32 or 64 bits wide.
class Indices {
public:
    Indices() = default;
    template <std::signed_integral I>
    Indices(const I* data, Offset size) : data_(data), size_(size), width_(sizeof(I)) {
        static_assert(sizeof(I) == 4 || sizeof(I) == 8);
    }
    // From a std::vector, std::span, Buffer or the like.
    template <class Array, class = decltype(*std::declval<const Array&>().data())>
    Indices(const Array& array) : Indices(array.data(), static_cast<Offset>(array.size())) {}

    const void* data() const { return data_; }
    Offset size() const { return size_; }
    int width() const { return width_; }
    int base() const { return base_; }
    // The same array, in which `base` stands for the first row or column.
    Indices counted_from(int base) const {
        Indices counted = *this;
        counted.base_ = base;
        return counted;
    }

private:
    const void* data_ = nullptr;
    Offset size_ = 0;
    int width_ = 8, base_ = 0;
};

// The caller's array of values.
template <class T>
class Values {
public:
    Values() = default;
    Values(const T* data, Offset size) : data_(data), size_(size) {}
    template <class Array, class = decltype(*std::declval<const Array&>().data())>
    Values(const Array& array) : Values(array.data(), static_cast<Offset>(array.size())) {}

    const T* data() const { return data_; }
    Offset size() const { return size_; }

private:
    const T* data_ = nullptr;
    Offset size_ = 0;
};

// Which entries are given. One triangle, with the diagonal, stands for a symmetric matrix.
enum class Stored { all, lower, upper };

// How to read the arrays. Every rank gives the same.
struct Convention {
    int base = 0;  // of indices and offsets: 0 or 1
    Stored stored = Stored::all;
    bool hermitian = false;     // the triangle that is left out is the conjugate of the one given
    bool column_major = false;  // within a block or an element
};

// This rank's rows. Row i has the entries offsets[i] <= e < offsets[i + 1], and offsets[0] is 0. Columns are global,
// in any order; duplicates are summed in the order given. A rank with no rows may give no offsets.
template <class T>
struct CsrRows {
    Indices offsets;
    Indices columns;
    Values<T> values;
    Convention convention{};
};

// The same with square blocks for entries: offsets and columns count blocks, and each block has block_size² values.
// With a stored triangle, the other half of each diagonal block is not read.
template <class T>
struct BlockCsrRows {
    int block_size;
    Indices offsets;
    Indices columns;
    Values<T> values;
    Convention convention{};
};

// Entries of any rank's rows, with global indices, in any order. Duplicates are summed in a fixed order: the owner's
// as given, then the other ranks' by rank.
template <class T>
struct Triplets {
    Indices rows;
    Indices columns;
    Values<T> values;
    Convention convention{};
};

// Element matrices, which are summed as triplets are. Each has `size` global indices and size² values. An index below
// the base skips its row and column, so smaller elements can be padded.
template <class T>
struct Elements {
    int size;
    Indices indices;
    Values<T> values;
    Convention convention{};
};

// A rank's rows in host memory, with global columns.
template <class T>
struct HostRows {
    std::vector<Offset> offsets{0};
    std::vector<GlobalIndex> columns;
    std::vector<T> values;

    operator CsrRows<T>() const { return {offsets, columns, values}; }
};

}  // namespace halosolve
