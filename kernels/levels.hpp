// The launchers over a level schedule. They call a functor for each position, after all those of the earlier levels,
// or going backward of the later ones. A wide level is a launch. Narrow levels in a row share one, which a single
// block of threads runs with a barrier after each.
#pragma once

#include <halosolve/kernels/for_each.hpp>
#include <halosolve/kernels/level_schedule.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

enum class Direction { forward, backward };

// The levels first <= level < last. Rows has one(position) for the CPU, and on_gpu(begin, end) for a level.
template <class Rows>
struct LevelLoop {
    using Sum = Nothing;
    Rows f;
    const Offset* starts;
    Index first, last;
    bool backward;

    Nothing on_cpu(Offset from, Offset to) {
        const Offset origin = backward ? starts[last] - 1 : starts[first], step = backward ? -1 : 1;
        for (Offset k = from; k < to; ++k) f.one(static_cast<Index>(origin + step * k));
        return {};
    }

#ifdef __CUDACC__
    __device__ __forceinline__ Nothing on_gpu() {
        for (Index k = first; k < last; ++k) {
            if (k > first) __syncthreads();
            const Index level = backward ? first + last - 1 - k : k;
            f.on_gpu(starts[level], starts[level + 1]);
        }
        return {};
    }
#endif
};

// A row takes `lanes` threads of a GPU, and is `elements` of work for the CPU.
template <class Rows>
void launch_levels(const LevelSchedule& schedule, Direction direction, int lanes, Offset elements,
                   const Profile& profile, const Rows& rows) {
    const Stream& stream = schedule.order.stream();
    const Index levels = schedule.levels();
    const bool backward = direction == Direction::backward;
    const Offset widest_shared = stream.on_gpu() ? 2 * max_block / lanes : Profile{}.grain / elements;
    const auto narrow = [&](Index k) {
        const Index level = backward ? levels - 1 - k : k;
        return schedule.starts[level + 1] - schedule.starts[level] <= widest_shared;
    };
    for (Index done = 0, next = 1; done < levels; done = next++) {
        while (next < levels && narrow(next - 1) && narrow(next)) ++next;
        const Index first = backward ? levels - next : done, last = first + next - done;
        const Offset count = schedule.starts[last] - schedule.starts[first];
        const Shape shape = last - first > 1 ? Shape{count, 0, max_block, {.block = max_block}}
                                             : Shape{count, count * elements, count * lanes, profile};
        launch(stream, shape, LevelLoop<Rows>{rows, schedule.device_starts.data(), first, last, backward}, nullptr);
    }
}

template <class F>
struct WarpRows {
    F f;

    void one(Index row) { f(row, warp::Alone{}); }
#ifdef __CUDACC__
    // Where a warp has several rows, its lanes each take a short one.
    __device__ __forceinline__ void on_gpu(Offset begin, Offset end) {
        const Offset warps = threads_in_grid() / warp_size,
                     share = lesser<Offset>(ceil_div(end - begin, warps), warp_size);
        for (Offset first = begin + thread_in_grid() / warp_size * share; first < end; first += warps * share) {
            const auto row = static_cast<Index>(first + lane_in_warp());
            const bool mine = lane_in_warp() < lesser(share, end - first), alone = mine && share > 2 && f.is_short(row);
            if (alone) f(row, warp::Alone{});
            for (Mask rest = __ballot_sync(all_lanes, mine && !alone); rest != 0; rest &= rest - 1)
                f(static_cast<Index>(first) + __ffs(rest) - 1, warp::Together{});
        }
    }
#endif
};

template <class T, class F>
struct ProductRows {
    CsrView<T> A;
    const T* x;
    F f;
    int lanes;

    HALOSOLVE_HD T term(Offset e) const { return A.values[e] * x[A.indices[e]]; }

    void one(Index row) {
        T sum{};
        for (Offset e = A.offsets[row]; e < A.offsets[row + 1]; ++e) sum += term(e);
        f(row, sum);
    }

#ifdef __CUDACC__
    // Rows get more lanes while threads would idle, and the whole warp takes the long ones in turn.
    __device__ __forceinline__ void on_gpu(Offset begin, Offset end) {
        int width = lanes;
        while (width < warp_size && 2 * width * (end - begin) <= threads_in_grid()) width *= 2;
        const int shift = __ffs(width) - 1, lane = threadIdx.x & (width - 1);
        const Offset threads = round_up((end - begin) << shift, warp_size);  // whole warps, for the shuffles
        for (Offset thread = thread_in_grid(); thread < threads; thread += threads_in_grid()) {
            const Offset row = begin + (thread >> shift);
            const Offset first = row < end ? A.offsets[row] : 0;
            const Index length = row < end ? static_cast<Index>(A.offsets[row + 1] - first) : 0;
            const bool is_long = length > 32 * width;
            T sum{};
#pragma unroll 4
            for (Index k = lane; k < (is_long ? 0 : length); k += width) sum += term(first + k);
            sum = sum_lanes(sum, width);
            for (Mask rest = __ballot_sync(all_lanes, is_long && lane == 0); rest != 0; rest &= rest - 1) {
                const int leader = __ffs(rest) - 1;
                const Offset from = __shfl_sync(all_lanes, first, leader);
                const T whole =
                    warp::sum(__shfl_sync(all_lanes, length, leader), [&](Offset k) { return term(from + k); });
                if (lane_in_warp() == leader) sum = whole;
            }
            if (lane == 0 && row < end) f(static_cast<Index>(row), sum);
        }
    }
#endif
};

// Calls f(row, crew) going forward. The crew is warp::Together, or where f.is_short(row) may be warp::Alone.
template <class F>
void for_each_row(const LevelSchedule& schedule, const F& f) {
    constexpr Offset usual_elements = 64;
    launch_levels(schedule, Direction::forward, warp_size, usual_elements, {.waves = 1}, WarpRows<F>{f});
}

// Calls f(row, (A x)[row]), which may write x[row]. A has `entries`, and its rows and columns are positions.
template <class T, class F>
void multiply_levels(const LevelSchedule& schedule, Direction direction, const CsrView<T>& A, Offset entries,
                     const T* x, const F& f) {
    const Offset mean = ceil_div(entries, greater<Offset>(schedule.order.size(), 1));
    int lanes = 1;
    while (lanes < warp_size && Offset{4} * lanes < mean) lanes *= 2;
    launch_levels(schedule, direction, lanes, mean + 1, {}, ProductRows<T, F>{A, x, f, lanes});
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
