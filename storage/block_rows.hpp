// Sparse rows whose entries are small dense blocks, as sparse products and multigrid's set-up read them.
//
// Columns are codes, which keep the order of the global columns: those that the rank owns are 0 to n - 1, those of
// lower ranks are negative, and those of higher ranks follow n - 1. They ascend within each row.
#pragma once

#include <halosolve/storage/search.hpp>
#include <halosolve/storage/sliced.hpp>

namespace halosolve {

inline constexpr int max_block_size = 8;

struct PatternRows {
    const Offset* offsets = nullptr;
    const Index* indices = nullptr;
};

template <class T>
struct BlockRows {
    Index rows = 0;
    int height = 1, width = 1;
    PatternRows pattern{};
    T* values = nullptr;  // a block for each entry, row by row
    // If set, the entries in owned columns are here instead, so that a packed matrix need not be copied. Blocks are
    // then 1 by 1, and `pattern` has the other entries or is null.
    SlicedView<T> owned{};

    HALOSOLVE_HD int area() const { return height * width; }

    // A row's entries lie far apart in its slice, and each would be waited for in turn. So every row asks for its share
    // of a slice: a GPU's warp of its own, and the CPU of the next.
    HALOSOLVE_HD void prefetch(Index row) const {
#ifdef __CUDA_ARCH__
        constexpr int line = 128, ahead = 0;
#else
        constexpr int line = 64, ahead = warp_size;
#endif
        const Slice slice = owned.slices[lesser(row + ahead, rows - 1) / warp_size];
        const auto ask = [&](const void* begin, int entry_bytes) {
            for (int at = row % warp_size * line; at < slice.slots() * warp_size * entry_bytes;
                 at += warp_size * line) {
#ifdef __CUDA_ARCH__
                asm volatile("prefetch.global.L2 [%0];" ::"l"(static_cast<const char*>(begin) + at));
#else
                __builtin_prefetch(static_cast<const char*>(begin) + at);
#endif
            }
        };
        if (!slice.borrows_values()) ask(owned.values + slice.values, sizeof(T));
        if (slice.kind() != SliceKind::diagonals) ask(owned.pattern + slice.pattern(), sizeof(PagedColumn));
    }

    // Set-up reads the finest level a dozen times, so slices of diagonals get a loop of their own.
    template <class Visit>
    HALOSOLVE_HD void for_owned(Index row, Visit& visit) const {
        const Slice slice = owned.slices[row / warp_size];
        if (slice.kind() != SliceKind::diagonals)
            return owned.for_row(row, [&](Index /*k*/, Index column, T& value) { visit(column, &value); });
        const Mask mine = Mask{1} << row % warp_size;
        const Index* slot = owned.pattern + slice.pattern();
        T* next = owned.values + slice.values;
        for (const Index* end = slot + Offset{2} * slice.slots(); slot < end; slot += 2) {
            const auto mask = static_cast<Mask>(slot[1]);
            if (mask & mine) visit(row + slot[0], next + count_lanes(mask & (mine - 1)));
            next += count_lanes(mask);
        }
    }

    HALOSOLVE_HD bool is_longer(Index row, Offset limit) const {
        Offset length = pattern.offsets ? pattern.offsets[row + 1] - pattern.offsets[row] : 0;
        if (owned.slices && length + owned.slices[row / warp_size].slots() > limit)
            owned.for_row(row, [&](Index /*k*/, Index /*column*/, T& /*value*/) { ++length; });
        return length > limit;
    }

    // Calls visit(column, block) for the entries of a row, in order.
    template <class Visit>
    HALOSOLVE_HD void for_row(Index row, Visit visit) const {
        Offset e = pattern.offsets ? pattern.offsets[row] : 0;
        const Offset end = pattern.offsets ? pattern.offsets[row + 1] : 0;
        if (owned.slices) {
            prefetch(row);
            for (; e < end && pattern.indices[e] < 0; ++e) visit(pattern.indices[e], values + e);
            for_owned(row, visit);
        }
        for (const int size = area(); e < end; ++e) visit(pattern.indices[e], values + e * size);
    }
};

// An array with `width` values for each column code, of which the owned ones and the others lie apart.
template <class T>
struct Ghosted {
    const T* owned = nullptr;
    const T* ghosts = nullptr;
    Index count = 0, below = 0;  // of owned columns, and of ghosts before them
    int width = 1;

    HALOSOLVE_HD const T* at(Offset code) const {
        if (static_cast<std::uint64_t>(code) < static_cast<std::uint64_t>(count)) return owned + code * width;
        return ghosts + (below + (code < 0 ? code : code - count)) * width;
    }
    HALOSOLVE_HD T operator[](Index code) const {
        return static_cast<unsigned>(code) < static_cast<unsigned>(count)
                   ? owned[code]
                   : ghosts[below + (code < 0 ? code : code - count)];
    }
};

}  // namespace halosolve
