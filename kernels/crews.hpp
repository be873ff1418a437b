// A launcher for rows of which a few may be very long: a GPU's thread takes a short one, and its whole warp a long one.
#pragma once

#include <halosolve/kernels/for_each.hpp>
#include <halosolve/storage/block_rows.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

template <class F>
struct CrewLoop {
    using Sum = SumOf<F, Offset, warp::Alone>;
    F f;
    Offset count;

    Sum on_cpu(Offset first, Offset last) {
        Sum sum{};
        for (Offset i = first; i < last; ++i) sum = sum + call(f, i, warp::Alone{});
        return sum;
    }

#ifdef __CUDACC__
    __device__ __forceinline__ Sum on_gpu() {
        Sum sum{};
        for (Offset first = thread_in_grid() - lane_in_warp(); first < count; first += threads_in_grid()) {
            const Offset i = first + lane_in_warp();
            const bool alone = i < count && f.is_short(i);
            if (alone) sum = sum + call(f, i, warp::Alone{});
            for (Mask rest = __ballot_sync(all_lanes, i < count && !alone); rest != 0; rest &= rest - 1) {
                const Sum shared = call(f, first + __ffs(rest) - 1, warp::Together{});
                if (lane_in_warp() == 0) sum = sum + shared;
            }
        }
        return sum;
    }
#endif
};

// Like for_each(), but calls f(i, crew). On a GPU the crew is warp::Together unless f.is_short(i), and else
// warp::Alone.
template <class F>
auto for_each_with_crew(const Stream& stream, Offset count, const F& f) {
    const Profile profile{.waves = is_nothing<typename CrewLoop<F>::Sum> ? 0 : 2};
    return launch_and_sum(stream, nullptr, {count, count, count, profile}, CrewLoop<F>{f, count});
}

HALOSOLVE_HD bool is_short_row(PatternRows A, Offset row) { return A.offsets[row + 1] - A.offsets[row] <= 256; }

template <class T>
HALOSOLVE_HD bool is_short_row(const BlockRows<T>& A, Offset row) {
    return A.owned.slices || is_short_row(A.pattern, row);
}

// Σ term(k, column, block) over a row's entries k = 0, 1, ...
template <class T, class Term>
HALOSOLVE_HD auto sum_row(warp::Alone /*crew*/, const BlockRows<T>& A, Index row, Term term) {
    SumOf<Term, Offset, Index, T*> sum{};
    Offset k = 0;
    A.for_row(row, [&](Index column, T* block) { sum = sum + call(term, k++, column, block); });
    return sum;
}

// A has no sliced part.
template <class T, class Term>
HALOSOLVE_HD auto sum_row(warp::Together /*crew*/, const BlockRows<T>& A, Index row, Term term) {
    const Offset first = A.pattern.offsets[row];
    return warp::sum(A.pattern.offsets[row + 1] - first, [&](Offset k) {
        return term(k, A.pattern.indices[first + k], A.values + (first + k) * A.area());
    });
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
