// 32 lanes that work together, so that such code is written once. On a GPU they are a warp's threads, each of which
// runs the functor. On the CPU one thread runs the functor, and these functions loop over the lanes. Code outside
// their lambdas must therefore be the same for every lane, and must not write memory.
#pragma once

#include <cstring>
#include <limits>

#include <halosolve/kernels/launch.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {
namespace warp {

// A variable for each lane.
template <class T>
struct Lanes {
#ifdef __CUDA_ARCH__
    T value{};
    HALOSOLVE_HD T& operator[](int /*lane*/) { return value; }
#else
    T values[warp_size]{};
    HALOSOLVE_HD T& operator[](int lane) { return values[lane]; }
#endif
};

// Calls f(lane) in every lane.
template <class F>
HALOSOLVE_HD void each(F f) {
#ifdef __CUDA_ARCH__
    f(lane_in_warp());
#else
    for (int lane = 0; lane < warp_size; ++lane) f(lane);
#endif
}

// Calls f() in one lane, between what all lanes did before and what they do next.
template <class F>
HALOSOLVE_HD void once(F f) {
#ifdef __CUDA_ARCH__
    __syncwarp();
    if (lane_in_warp() == 0) f();
    __syncwarp();
#else
    f();
#endif
}

// The lanes where f(lane) holds.
template <class F>
HALOSOLVE_HD Mask ballot(F f) {
#ifdef __CUDA_ARCH__
    return __ballot_sync(all_lanes, f(lane_in_warp()));
#else
    Mask mask = 0;
    for (int lane = 0; lane < warp_size; ++lane) mask |= static_cast<Mask>(f(lane) ? 1 : 0) << lane;
    return mask;
#endif
}

// The least f(lane).
template <class F>
HALOSOLVE_HD Index min(F f) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(all_lanes, f(lane_in_warp()));
#elif defined(__CUDA_ARCH__)
    Index least = f(lane_in_warp());
    for (int flip = 1; flip < warp_size; flip *= 2) least = lesser(least, __shfl_xor_sync(all_lanes, least, flip));
    return least;
#else
    Index least = std::numeric_limits<Index>::max();
    for (int lane = 0; lane < warp_size; ++lane) least = lesser(least, f(lane));
    return least;
#endif
}

// Σ f(i) over 0 <= i < count, in every lane. Lane i % 32 makes the call.
template <class F>
HALOSOLVE_HD auto sum(Offset count, F f) {
    SumOf<F, Offset> total{};
#ifdef __CUDA_ARCH__
#pragma unroll 4
    for (Offset i = lane_in_warp(); i < count; i += warp_size) total = total + call(f, i);
    if constexpr (!is_nothing<decltype(total)>) {
        total = shuffle(sum_lanes(total), [](unsigned word) { return __shfl_sync(all_lanes, word, 0); });
    }
#else
    for (Offset i = 0; i < count; ++i) total = total + call(f, i);
#endif
    return total;
}

// The same for hundreds of terms, where it pays the CPU to vectorise.
template <class F>
HALOSOLVE_HD auto long_sum(Offset count, F f) {
#ifdef __CUDA_ARCH__
    return sum(count, f);
#else
    return vectorized_sum<SumOf<F, Offset>>(Offset{0}, count, f);
#endif
}

// For code that a whole warp can run, or one thread by itself.
struct Together {
    template <class F>
    HALOSOLVE_HD static void once(F f) {
        warp::once(f);
    }
    template <class F>
    HALOSOLVE_HD static auto sum(Offset count, F f) {
        return warp::sum(count, f);
    }
};

struct Alone {
    template <class F>
    HALOSOLVE_HD static void once(F f) {
        f();
    }
    template <class F>
    HALOSOLVE_HD static auto sum(Offset count, F f) {
        SumOf<F, Offset> total{};
        for (Offset i = 0; i < count; ++i) total = total + call(f, i);
        return total;
    }
};

}  // namespace warp

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
