// The GPU's product with the sliced layout: a warp for each slice, a lane for each row.
#pragma once

#include <halosolve/kernels/launch_gpu.cuh>
#include <halosolve/storage/sliced.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

// Once marks data that is not used again, which lets x stay in cache.
template <bool Once, class T>
__device__ __forceinline__ T load(const T* from) {
    if constexpr (is_complex<T>) {
        const auto parts =
            load<Once>(reinterpret_cast<const std::conditional_t<sizeof(T) == 8, float2, double2>*>(from));
        return {parts.x, parts.y};
    } else if constexpr (Once) {
        return __ldcs(from);
    } else {
        __builtin_assume(__isGlobal(from));
        return *from;
    }
}

// Hides how a pointer was made. The compiler then keeps it in a register, and an address takes one instruction, not
// five.
template <class T>
__device__ __forceinline__ const T* settled(const T* pointer) {
    asm("" : "+l"(pointer));
    return pointer;
}

// One lane's walk through the slots of a slice. Reused values are read by other slices too.
template <SliceKind Kind, bool Reused, class V, class T>
struct SliceWalk {
    const int4* table;     // the slots still to do
    const V* values;       // the slice's
    const Index* columns;  // the slice's, for each entry
    const T* x;            // for diagonals, from this lane's row on
    Index page;            // the slice's pages lie one in each lane
    int done = 0;          // entries in the earlier slots
    T sum{};

    // N slots. Every load is asked for before any is used.
    template <int N>
    __device__ __forceinline__ void advance() {
        constexpr bool mirrored = Kind == SliceKind::mirrored, diagonals = mirrored || Kind == SliceKind::diagonals;
        constexpr int words_per_slot = mirrored ? 4 : diagonals ? 2 : 1, quads = N * words_per_slot / 4;
        int words[4 * quads];
#pragma unroll
        for (int q = 0; q < quads; ++q) {
            const int4 quad = table[q];
            memcpy(words + 4 * q, &quad, sizeof(quad));
        }
        table += quads;

        const Mask mine = Mask{1} << lane_in_warp();
        V value[N]{};
        T operand[N]{};
        Index column[N]{};
#pragma unroll
        for (int k = 0; k < N; ++k) {
            const int* slot = words + words_per_slot * k;
            const Mask mask = slot[diagonals ? 1 : 0];
            int at = __popc(mask & (mine - 1));
            if constexpr (mirrored) {
                at += lane_in_warp() < MirroredSlot{slot[0], mask, 0, 0}.split() ? slot[2] : slot[3];
            } else {
                at += done;
                done += __popc(mask);
            }
            if (mask & mine) {
                value[k] = load<!Reused>(values + at);
                if constexpr (diagonals) operand[k] = load<false>(x + slot[0]);
                if constexpr (Kind == SliceKind::plain) column[k] = load<true>(columns + at);
                if constexpr (Kind == SliceKind::paged) {
                    column[k] = load<true>(reinterpret_cast<const std::uint16_t*>(columns) + at);
                }
            }
        }
        if constexpr (!diagonals) {
#pragma unroll
            for (int k = 0; k < N; ++k) {
                if constexpr (Kind == SliceKind::paged)
                    column[k] += __shfl_sync(all_lanes, page, column[k] >> page_bits);
                if (words[k] & mine) operand[k] = load<false>(x + column[k]);
            }
        }
#pragma unroll
        for (int k = 0; k < N; ++k) sum += static_cast<T>(value[k]) * operand[k];
    }

    __device__ __forceinline__ T run(int slots) {
        constexpr int most = sizeof(T) <= 8 ? 2 * slot_group : slot_group;  // what fits in registers
        if constexpr (sizeof(T) == 4 && (Kind == SliceKind::paged || Kind == SliceKind::plain)) {
            for (; slots >= 3 * slot_group; slots -= 3 * slot_group) advance<3 * slot_group>();
        }
        for (; slots >= most; slots -= most) advance<most>();
        if (most > slot_group && slots > 0) advance<slot_group>();
        return sum;
    }
};

// (A x)[row], for the lane's row of the slice. The whole warp calls it.
template <class V, class T>
__device__ __forceinline__ T multiply_slice(const SlicedView<V>& A, Slice slice, Index row, const T* x) {
    const V* values = settled(A.values + slice.values);
    const int slots = slice.padded_slots();
    if (slice.kind() == SliceKind::mirrored) {
        const auto* mirrors = reinterpret_cast<const int4*>(A.mirrors + slice.first_quad);
        return SliceWalk<SliceKind::mirrored, true, V, T>{mirrors, values, nullptr, settled(x + row), 0}.run(slots);
    }
    const Index* words = A.pattern + slice.pattern();
    const auto* table = reinterpret_cast<const int4*>(words);
    if (slice.kind() == SliceKind::diagonals) {
        return slice.borrows_values()
                   ? SliceWalk<SliceKind::diagonals, true, V, T>{table, values, nullptr, settled(x + row), 0}.run(slots)
                   : SliceWalk<SliceKind::diagonals, false, V, T>{table, values, nullptr, settled(x + row), 0}.run(
                         slots);
    }
    const Index* columns = settled(words + slice.columns_begin());
    if (slice.kind() == SliceKind::plain) {
        return SliceWalk<SliceKind::plain, false, V, T>{table, values, columns, settled(x), 0}.run(slots);
    }
    const Index page = lane_in_warp() < slice.pages() ? words[slice.pages_begin() + lane_in_warp()] : 0;
    return SliceWalk<SliceKind::paged, false, V, T>{table, values, columns, settled(x), page}.run(slots);
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
