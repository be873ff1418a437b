// The launchers over a sparse matrix: sum something along each row, then hand the sum to an epilogue.
#pragma once

#include <halosolve/kernels/long_rows.hpp>
#include <halosolve/kernels/slice_product.hpp>
#include <halosolve/storage/sparse_view.hpp>

#ifdef __CUDACC__
#include <halosolve/kernels/short_rows_gpu.cuh>
#include <halosolve/kernels/slice_product_gpu.cuh>
#endif

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

// A thread for each row of any layout, except that on a GPU `lanes` threads share a row of CSR.
template <class T, template <class> class Layout, class Term, class F>
struct RowLoop {
    using RowSum = RowSumOf<Term, T>;
    using Sum = SumOf<F, Index, RowSum>;
    F f;
    Term term;
    Layout<T> A;
    LongSums<RowSum> long_sums;
    Index rows;
    int lanes;

    HALOSOLVE_HD Sum one(Index row) {
        RowSum sum{};
        A.for_row(row, [&](Index k, Index column, T& value) { sum = sum + call(term, row, k, column, value); });
        return call(f, row, long_sums.complete(row, sum));
    }

    // A task is 32 rows.
    Sum on_cpu(Offset first, Offset last) {
        Sum total{};
        for (Offset task = first; task < last; ++task) {
            const auto top = static_cast<Index>(task * warp_size), end = lesser(top + warp_size, rows);
            if constexpr (std::is_same_v<Layout<T>, SlicedView<T>>) {
                RowSum sums[warp_size]{};
                A.for_slice(static_cast<Index>(task), [&](int lane, Index k, Index column, T& value) {
                    sums[lane] = sums[lane] + call(term, top + lane, k, column, value);
                });
                for (Index row = top; row < end; ++row)
                    total = total + call(f, row, long_sums.complete(row, sums[row - top]));
            } else {
                for (Index row = top; row < end; ++row) total = total + one(row);
            }
        }
        return total;
    }

#ifdef __CUDACC__
    __device__ __forceinline__ Sum on_gpu() {
        Sum total{};
        if constexpr (std::is_same_v<Layout<T>, CsrView<T>>) {
            const int shift = __ffs(lanes) - 1, lane = threadIdx.x & (lanes - 1);
            const Offset threads = round_up(Offset{rows} << shift, warp_size);  // whole warps, for the shuffles
            for (Offset thread = thread_in_grid(); thread < threads; thread += threads_in_grid()) {
                const auto row = static_cast<Index>(thread >> shift);
                const Offset first = row < rows ? A.offsets[row] : 0;
                const Index length = row < rows ? static_cast<Index>(A.offsets[row + 1] - first) : 0;
                RowSum sum{};
#pragma unroll 4
                for (Index k = lane; k < length; k += lanes) {
                    sum = sum + call(term, row, k, A.indices[first + k], A.values[first + k]);
                }
                sum = sum_lanes(sum, lanes);
                if (lane == 0 && row < rows) total = total + call(f, row, long_sums.complete(row, sum));
            }
        } else {
            for (Offset row = thread_in_grid(); row < rows; row += threads_in_grid()) {
                total = total + one(static_cast<Index>(row));
            }
        }
        return total;
    }
#endif
};

// The product with the sliced layout.
template <class V, class T, class F>
struct SliceLoop {
    using Sum = SumOf<F, Index, T>;
    F f;
    SlicedView<V> A;
    const T* x;
    LongSums<T> long_sums;
    Index rows;

    // The products of a few slices at a time, then their epilogues.
    Sum on_cpu(Offset first, Offset last) {
        constexpr Offset batch = 16;
        alignas(64) T sums[batch * warp_size];
        Sum total{};
        for (; first < last; first += batch) {
            const Offset count = std::min(batch, last - first);
            multiply_slices(A, first, count, x, sums);
            const Offset begin = first * warp_size, end = std::min<Offset>(rows, begin + count * warp_size);
            if (long_sums.members.position(end) != long_sums.members.position(begin)) {
                for (Offset row = begin; row < end; ++row) {
                    sums[row - begin] = long_sums.complete(static_cast<Index>(row), sums[row - begin]);
                }
            }
            total = total + vectorized_sum<Sum>(static_cast<Index>(begin), static_cast<Index>(end),
                                                [&](Index row) { return call(f, row, sums[row - begin]); });
        }
        return total;
    }

#ifdef __CUDACC__
    // A warp for each slice. It asks for its next header before it needs it.
    __device__ __forceinline__ Sum on_gpu() {
        const int slices = (rows + warp_size - 1) / warp_size, warps = static_cast<int>(threads_in_grid() / warp_size);
        int slice = static_cast<int>(thread_in_grid() / warp_size);
        Sum total{};
        if (slice >= slices) return total;
        for (Slice next = A.mirroring[slice]; slice < slices; slice += warps) {
            const Slice header = next;
            if (slice + warps < slices) next = A.mirroring[slice + warps];
            const Index row = slice * warp_size + lane_in_warp();
            const T sum = multiply_slice(A, header, row, x);
            if (row < rows) total = total + call(f, row, long_sums.complete(row, sum));
        }
        return total;
    }
#endif
};

template <class T>
Shape row_shape(const SparseView<T>& A, Offset threads) {
    return {ceil_div(A.rows, warp_size), A.entries + A.rows, threads,
            launch_profile(A.stream, Family::sparse, scalar_kind<T>, A.entries)};
}

// The GPU threads that share a row of CSR: enough that each has two to four entries of an average row, and more while
// half of the device would idle.
inline int lanes_for_a_row(const Stream& stream, Index rows, Offset entries) {
    const Offset mean = ceil_div(entries, greater(rows, 1)),
                 room = stream.on_gpu() ? Offset{256} * stream.device().units : 0;
    int lanes = 1;
    while (lanes < warp_size && (Offset{4} * lanes < mean || Offset{rows} * lanes < room)) lanes *= 2;
    return lanes;
}

template <template <class> class Layout, class T, class Term, class F, class Sum>
void queue_layout(const SparseView<T>& A, const Layout<T>& layout, const Term& term, const F& f, Sum* mailbox) {
    const int lanes = A.format == Format::csr ? lanes_for_a_row(A.stream, A.rows, A.entries - A.long_entries) : 1;
    launch(A.stream, row_shape(A, Offset{A.rows} * lanes),
           RowLoop<T, Layout, Term, F>{f, term, layout, sum_long_rows(A, term), A.rows, lanes}, mailbox);
}

// The forms of reduce_rows() and multiply_rows() that leave their total in a mailbox; see sum_launches().
template <class T, class Term, class F, class Sum>
void queue_rows(const SparseView<T>& A, const Term& term, const F& f, Sum* mailbox) {
    if (A.format == Format::csr) return queue_layout<CsrView>(A, A.csr, term, f, mailbox);
    if (A.format == Format::ell) return queue_layout<EllView>(A, A.ell, term, f, mailbox);
    queue_layout<SlicedView>(A, A.sliced, term, f, mailbox);
}

template <class V, class T, class F, class Sum>
void queue_product(const SparseView<V>& A, const T* x, const F& f, Sum* mailbox) {
    const Times<V, T> term{x};
#ifdef __CUDACC__
    if (A.format == Format::csr && A.stream.on_gpu() &&
        has_short_rows(A.rows, A.entries - A.long_entries, A.long_entries > 0)) {
        return queue_short_rows(A, x, f, mailbox);
    }
#endif
    if (A.format == Format::csr) return queue_layout<CsrView>(A, A.csr, term, f, mailbox);
    if (A.format == Format::ell) return queue_layout<EllView>(A, A.ell, term, f, mailbox);
    launch(A.stream, row_shape(A, A.rows), SliceLoop<V, T, F>{f, A.sliced, x, sum_long_rows(A, term), A.rows}, mailbox);
}

// Calls f(row, Σ term(row, k, column, value)) for each row, the sum running over its entries k = 0, 1, ... What f
// returns is summed on this rank; see functor.hpp.
template <class T, class Term, class F>
auto reduce_rows(const SparseView<T>& A, const Term& term, const F& f) {
    using Sum = SumOf<F, Index, RowSumOf<Term, T>>;
    return sum_launches<Sum>(A.stream, nullptr, f, 1, [&](Sum* mailbox) { queue_rows(A, term, f, mailbox); });
}

// Calls f(row, (A x)[row]) for each row. The calls must be independent of each other.
template <class V, class T, class F>
auto multiply_rows(const SparseView<V>& A, const T* x, const F& f) {
    using Sum = SumOf<F, Index, T>;
    return sum_launches<Sum>(A.stream, nullptr, f, 1, [&](Sum* mailbox) { queue_product(A, x, f, mailbox); });
}

struct RowTotal {
    template <class RowSum>
    HALOSOLVE_HD RowSum operator()(Index /*row*/, RowSum sum) const {
        return sum;
    }
};

// Calls term(row, k, column, value) for every entry, and sums what it returns on this rank. It may set the value.
template <class T, class Term>
auto for_each_entry(const SparseView<T>& A, const Term& term) {
    return reduce_rows(A, term, RowTotal{});
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
