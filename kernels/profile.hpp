// Launch parameters for each family of kernels.
#pragma once

#include <halosolve/storage/scalar.hpp>
#include <halosolve/storage/stream.hpp>

namespace halosolve {

enum class Family { update, reduction, sparse };
enum class ScalarKind { float32, float64, complex64, complex128 };

// Other types go by their size.
template <class T>
inline constexpr ScalarKind scalar_kind = is_complex<T>
                                              ? (sizeof(T) == 8 ? ScalarKind::complex64 : ScalarKind::complex128)
                                              : (sizeof(T) <= 4 ? ScalarKind::float32 : ScalarKind::float64);

inline constexpr int max_block = 512;

struct Profile {
    int block = 256;    // GPU: threads in a block, a multiple of 32 up to max_block
    int waves = 0;      // GPU: the grid is at most this many times what the device holds at once; 0 for no limit
    int grain = 16384;  // CPU: the fewest elements worth a task of their own
};

// `size` counts elements, or a matrix's entries.
Profile launch_profile(const Stream& stream, Family family, ScalarKind scalar, Offset size);

}  // namespace halosolve
