// Launchers for irregular work, where a functor holds its own pointers: a thread, or a warp, for each index.
#pragma once

#include <halosolve/kernels/launch.hpp>
#include <halosolve/kernels/warp.hpp>
#include <halosolve/storage/search.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

// Lanes is 1 for a thread, or warp_size.
template <class F, int Lanes>
struct IndexLoop {
    using Sum = SumOf<F, Offset>;
    F f;
    Offset count;

    Sum on_cpu(Offset first, Offset last) {
        Sum sum{};
        for (Offset i = first; i < last; ++i) sum = sum + call(f, i);
        return sum;
    }

#ifdef __CUDACC__
    __device__ __forceinline__ Sum on_gpu() {
        Sum sum{};
        for (Offset i = thread_in_grid() / Lanes; i < count; i += threads_in_grid() / Lanes) sum = sum + call(f, i);
        return threadIdx.x % Lanes == 0 ? sum : Sum{};
    }
#endif
};

template <int Lanes, class F>
auto launch_indices(const Stream& stream, Offset count, Offset elements, const F& f) {
    using Loop = IndexLoop<F, Lanes>;
    const Profile profile{.waves = is_nothing<typename Loop::Sum> ? 0 : 2};
    return launch_and_sum(stream, nullptr, {count, elements, count * Lanes, profile}, Loop{f, count});
}

// Calls f(i) for 0 <= i < count. What f returns is summed on this rank; see functor.hpp.
template <class F>
auto for_each(const Stream& stream, Offset count, const F& f) {
    return launch_indices<1>(stream, count, count, f);
}

// The same, with 32 lanes working together in each call; see warp.hpp.
template <class F>
auto for_each_warp(const Stream& stream, Offset count, const F& f, Offset elements_in_a_call = 256) {
    return launch_indices<warp_size>(stream, count, count * elements_in_a_call, f);
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
