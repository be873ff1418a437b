// What launchers ask of a functor. Besides its operator(), marked HALOSOLVE_HD like the rest, it may have
//
//   init()         Runs before the loop, in every thread, to work out coefficients from scalars on the device. If it
//                  returns false, the launch does nothing.
//   finish(total)  Runs once, on the device, with the sum over all ranks of what operator() returned. The launcher
//                  then returns nothing, and on one rank does not wait. Without it, the launcher returns the sum.
#pragma once

#include <type_traits>

#include <halosolve/kernels/sums.hpp>

// A launcher has a GPU body only where nvcc compiles it. The two forms get different names, so that the linker never
// takes one for the other.
#ifdef __CUDACC__
#define HALOSOLVE_LAUNCHERS with_gpu
#else
#define HALOSOLVE_LAUNCHERS cpu_only
#endif

namespace halosolve {

template <class F, class... Args>
using SumOf =
    std::conditional_t<std::is_void_v<std::invoke_result_t<F&, Args...>>, Nothing, std::invoke_result_t<F&, Args...>>;

template <class Sum>
inline constexpr bool is_nothing = std::is_same_v<Sum, Nothing>;

template <class F, class Sum>
concept Finishes = requires(F& f, Sum total) {
    f.finish(total);
};

template <class F>
concept Initializes = requires(F& f) {
    f.init();
};

// f(args...), with Nothing for void.
template <class F, class... Args>
HALOSOLVE_HD auto call(F& f, Args&&... args) {
    if constexpr (std::is_void_v<decltype(f(args...))>) {
        f(args...);
        return Nothing{};
    } else {
        return f(args...);
    }
}

// Runs any init(), and says whether to go on.
template <class F>
HALOSOLVE_HD bool initialize(F& f) {
    if constexpr (!Initializes<F>) {
        return true;
    } else if constexpr (std::is_void_v<decltype(f.init())>) {
        f.init();
        return true;
    } else {
        return f.init();
    }
}

// Leaves a launch's total in `mailbox` for the host, or if that is null hands it to finish().
template <class F, class Sum>
HALOSOLVE_HD void deliver(F& f, const Sum& total, Sum* mailbox) {
    if (mailbox) {
        *mailbox = total;
    } else if constexpr (Finishes<F, Sum>) {
        f.finish(total);
    }
}

}  // namespace halosolve
