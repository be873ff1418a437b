// Launch parameters for each family of kernels. profile_database.hpp says where they come from.
#pragma once

#include <halosolve/storage/scalar.hpp>
#include <halosolve/storage/stream.hpp>

namespace halosolve {

enum class Family { update, reduction, sparse, dense_axpy, dense_gemv, dense_gemm };
enum class ScalarKind { float32, float64, complex64, complex128 };
// Which factors of a dense product are transposed, with or without conjugation: NN, TN, NT and TT in BLAS.
enum class Transposition { none, first, second, both };

// Other types go by their size.
template <class T>
inline constexpr ScalarKind scalar_kind = is_complex<T>
                                              ? (sizeof(T) == 8 ? ScalarKind::complex64 : ScalarKind::complex128)
                                              : (sizeof(T) <= 4 ? ScalarKind::float32 : ScalarKind::float64);

inline constexpr int max_block = 512;

struct Profile {
    int block = 256;          // GPU: threads in a block, a multiple of 32 up to max_block
    int waves = 0;            // GPU: the grid is at most this many times what the device holds at once; 0 for no limit
    int grain = 16384;        // CPU: the fewest elements worth a task of their own
    bool use_vendor = false;  // GPU: cuBLAS in place of our own kernel, for dense_axpy and dense_gemv

    bool operator==(const Profile&) const = default;
};

// `size` counts a vector's elements or a matrix's entries: those of A for dense_gemv, and of C for dense_gemm.
Profile launch_profile(const Stream& stream, Family family, ScalarKind scalar, Offset size,
                       Transposition transposition = Transposition::none);

struct ProfileDatabase;

// A stream starts with default_profiles(). These change its later launches, though not graphs already captured.
void use_profiles(const Stream& stream, const ProfileDatabase& database);
// One profile for a whole family, at every size and type.
void use_profile(const Stream& stream, Family family, const Profile& profile);

}  // namespace halosolve
