// Index types, and the mark on code that both devices run.
#pragma once

#include <cstdint>
#include <limits>

#ifdef __CUDACC__
#define HALOSOLVE_HD __host__ __device__ __forceinline__
#else
#define HALOSOLVE_HD inline __attribute__((always_inline))
#endif

namespace halosolve {

using Index = std::int32_t;        // a row or column within one rank
using GlobalIndex = std::int64_t;  // a row or column of the whole matrix
using Offset = std::int64_t;       // a position in, or the length of, an array

// The most rows, or columns with the halo, on one rank. The margin lets kernels round up to whole tiles.
inline constexpr Index max_local_size = std::numeric_limits<Index>::max() - (1 << 20);

HALOSOLVE_HD constexpr Offset ceil_div(Offset a, Offset b) { return (a + b - 1) / b; }
HALOSOLVE_HD constexpr Offset round_up(Offset a, Offset b) { return ceil_div(a, b) * b; }

// By value, unlike std::min and std::max, since a kernel cannot take a reference to a host constant.
template <class T>
HALOSOLVE_HD constexpr T lesser(T a, T b) {
    return b < a ? b : a;
}
template <class T>
HALOSOLVE_HD constexpr T greater(T a, T b) {
    return a < b ? b : a;
}

}  // namespace halosolve
