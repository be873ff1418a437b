// The GPU's product with short rows of CSR, however uneven.
#pragma once

#include <halosolve/kernels/long_rows.hpp>
#include <halosolve/kernels/slice_product_gpu.cuh>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

// A warp multiplies the entries of 32 rows in the order that they lie, and each lane then adds up its own row's. The
// first `pieces` warps take those of the long rows.
template <class V, class T, class F>
struct ShortRowsLoop {
    using Sum = SumOf<F, Index, T>;
    static constexpr int each = sizeof(T) <= 8 ? 4 : 2, batch = each * warp_size;
    F f;
    CsrView<V> A;
    const T* x;
    LongSums<T> long_sums;
    Offset rows;
    LongRowsView<V> long_rows;
    Offset pieces;

    __device__ __forceinline__ T row_sum(Offset row) const {
        __shared__ alignas(T) unsigned char storage[max_block * each * sizeof(T)];
        T* products = reinterpret_cast<T*>(storage) + threadIdx.x / warp_size * batch;
        const Offset begin = load<true>(A.offsets + lesser(row, rows)),
                     end = load<true>(A.offsets + lesser(row + 1, rows));
        const Offset last = __shfl_sync(all_lanes, end, warp_size - 1);
        T sum{};
        for (Offset first = __shfl_sync(all_lanes, begin, 0); first < last; first += batch) {
            V value[each]{};
            Index column[each]{};
            const int left = static_cast<int>(lesser<Offset>(last - first, batch)) - lane_in_warp();
#pragma unroll
            for (int k = 0; k < each; ++k) {
                if (k * warp_size >= left) continue;
                column[k] = load<true>(A.indices + first + k * warp_size + lane_in_warp());
                value[k] = load<true>(A.values + first + k * warp_size + lane_in_warp());
            }
#pragma unroll
            for (int k = 0; k < each; ++k)
                products[k * warp_size + lane_in_warp()] =
                    static_cast<T>(value[k]) * (k * warp_size < left ? x[column[k]] : T{});
            __syncwarp();
            const auto place = [&](Offset e) {
                return static_cast<int>(greater<Offset>(0, lesser<Offset>(e - first, batch)));
            };
            for (int k = place(begin); k < place(end); ++k) sum += products[k];
            __syncwarp();
        }
        return sum;
    }

    // The warp that sums a row's last piece adds them all, in their order, and finishes the row.
    __device__ __forceinline__ void sum_piece(Offset piece) {
        constexpr Offset length = LongRowsView<V>::piece_length;
        const CsrView<V>& M = long_rows.entries;
        const Offset i = long_rows.row_of_piece[piece], first_piece = long_rows.first_piece[i];
        const Offset first = M.offsets[i] + (piece - first_piece) * length;
        const auto count = static_cast<unsigned>(long_rows.first_piece[i + 1] - first_piece);
        T sum = warp::sum(lesser(length, M.offsets[i + 1] - first), [&](Offset k) {
            return static_cast<T>(load<true>(M.values + first + k)) * x[load<true>(M.indices + first + k)];
        });
        if (count > 1) {
            T* sums = static_cast<T*>(long_rows.sums) + long_rows.count;
            bool last = false;
            if (lane_in_warp() == 0) {
                sums[piece] = sum;
                __threadfence();
                last = atomicInc(long_rows.arrivals + i, count - 1) == count - 1;  // wraps to 0
            }
            if (!__any_sync(all_lanes, last)) return;
            __threadfence();
            sum = warp::sum(count, [&](Offset k) { return sums[first_piece + k]; });
        }
        if (lane_in_warp() == 0) f(long_rows.rows[i], sum);
    }

    __device__ __forceinline__ Sum on_gpu() {
        Sum total{};
        const Offset before = is_nothing<Sum> ? pieces * warp_size : 0;
        for (Offset row = thread_in_grid() - before; row < round_up(rows, warp_size); row += threads_in_grid()) {
            if (is_nothing<Sum> && row < 0) {
                sum_piece((row + before) / warp_size);
                continue;
            }
            const T sum = row_sum(row);
            const auto i = static_cast<Index>(row);
            if (row >= rows || (is_nothing<Sum> && long_sums.members.contains(i))) continue;
            total = total + call(f, i, is_nothing<Sum> ? sum : long_sums.complete(i, sum));
        }
        return total;
    }
};

// Blocks differ in their work, so there are as many as the rows need and the device hands them out. Where the epilogue
// returns a sum, each row must have a fixed place in it, so the long rows are summed before.
template <class V, class T, class F, class Sum>
void queue_short_rows(const SparseView<V>& A, const T* x, const F& f, Sum* mailbox) {
    const LongRowsView<V>& tail = A.long_rows;
    const Offset pieces = is_nothing<Sum> ? tail.pieces : 0;
    const LongSums<T> sums = is_nothing<Sum> ? LongSums<T>{tail.members, nullptr} : sum_long_rows(A, Times<V, T>{x});
    launch_on_gpu(A.stream, pieces * warp_size + A.rows, {.waves = is_nothing<Sum> ? 0 : 4},
                  ShortRowsLoop<V, T, F>{f, A.csr, x, sums, A.rows, tail, pieces}, mailbox);
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
