// Reads the caller's arrays from kernels, wherever they lie.
#pragma once

#include <algorithm>

#include <halosolve/distribution/context.hpp>
#include <halosolve/distribution/entries.hpp>
#include <halosolve/kernels/primitives.hpp>
#include <halosolve/kernels/sums.hpp>

namespace halosolve {

// Indices of either width, in memory that the kernel can read. It returns them counted from 0.
struct IndexReader {
    const void* data;
    int width, base;

    HALOSOLVE_HD GlobalIndex operator()(Offset i) const {
        const GlobalIndex given =
            width == 4 ? static_cast<const std::int32_t*>(data)[i] : static_cast<const std::int64_t*>(data)[i];
        return greater<GlobalIndex>(given, -1) - base;  // the lowest integer would wrap
    }
};

struct FindOutside {
    const GlobalIndex* indices;
    GlobalIndex least, limit;
    HALOSOLVE_HD First operator()(Offset i) const { return First::where(indices[i] < least || indices[i] >= limit, i); }
};

// The stream whose kernels can read the array where it lies.
inline const Stream& home_of(const Context& context, const void* data) {
    return context.stream().holds(data) ? context.stream() : context.host();
}

template <class T>
struct Pick {
    const T* array;
    const Origin* positions;
    T* picked;
    HALOSOLVE_HD void operator()(Offset k) const { picked[k] = array[positions[k]]; }
};

// Calls visit(piece, first, count) for pieces that cover the array, in order, on the stream's device. An array that is
// there already is one piece. Any other passes through `staging` in eighths, which bounds the memory that it takes.
template <class Visit>
void for_each_piece(const Stream& stream, const void* data, Offset size, Offset item_bytes, Buffer<char>& staging,
                    Visit visit) {
    if (size == 0) return;
    if (stream.holds(data)) return visit(data, Offset{0}, size);
    const Offset most = std::min(size, std::max<Offset>(2048, ceil_div(size, 8)));
    if (staging.size() < most * item_bytes) staging = Buffer<char>(stream, most * item_bytes);
    for (Offset first = 0; first < size; first += most) {
        const Offset count = std::min(most, size - first);
        stream.copy(staging.data(), static_cast<const char*>(data) + first * item_bytes, count * item_bytes);
        visit(static_cast<const void*>(staging.data()), first, count);
    }
}

// The same for arrays of indices, one after another, with visit(reader, first, count).
template <class Visit>
void for_each_piece(const Stream& stream, std::span<const Indices> arrays, Visit visit) {
    Buffer<char> staging;
    Offset before = 0;
    for (const Indices& array : arrays) {
        for_each_piece(stream, array.data(), array.size(), array.width(), staging,
                       [&](const void* piece, Offset first, Offset count) {
                           visit(IndexReader{piece, array.width(), array.base()}, before + first, count);
                       });
        before += array.size();
    }
}

// One index of those arrays as it was given, for an error message.
inline GlobalIndex index_at(const Stream& stream, std::span<const Indices> arrays, Offset i) {
    const Indices* array = arrays.data();
    for (; i >= array->size(); ++array) i -= array->size();
    std::int32_t narrow = 0;
    std::int64_t wide = 0;
    stream.copy(array->width() == 4 ? static_cast<void*>(&narrow) : &wide,
                static_cast<const char*>(array->data()) + i * array->width(), array->width());
    stream.synchronize();
    return narrow + wide;
}

}  // namespace halosolve
