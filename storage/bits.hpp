// Masks with a bit for each of 32 lanes, and hashing.
#pragma once

#include <bit>
#include <cstdint>

#include <halosolve/storage/types.hpp>

namespace halosolve {

inline constexpr int warp_size = 32;
using Mask = std::uint32_t;
inline constexpr Mask all_lanes = ~Mask{0};

HALOSOLVE_HD int count_lanes(Mask mask) {
#ifdef __CUDA_ARCH__
    return __popc(mask);
#else
    return std::popcount(mask);
#endif
}

HALOSOLVE_HD bool has_lane(Mask mask, int lane) { return (mask & (Mask{1} << lane)) != 0; }
HALOSOLVE_HD int lanes_below(Mask mask, int lane) { return count_lanes(mask & ((Mask{1} << lane) - 1)); }

// SplitMix64 (Steele, Lea and Flood): every bit of the key stirs every bit of the result.
HALOSOLVE_HD constexpr std::uint64_t hash(std::uint64_t key) {
    key = (key + 1) * 0x9E3779B97F4A7C15ULL;
    key = (key ^ (key >> 30)) * 0xBF58476D1CE4E5B9ULL;
    key = (key ^ (key >> 27)) * 0x94D049BB133111EBULL;
    return key ^ (key >> 31);
}

// A number in [-1, 1) that depends on the key alone.
HALOSOLVE_HD constexpr double signed_uniform(std::int64_t key) {
    return static_cast<double>(hash(static_cast<std::uint64_t>(key)) >> 11) * 0x1p-52 - 1;
}

}  // namespace halosolve
