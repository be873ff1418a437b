// The work that the tuner times: the library's own kernels, on data like a solver's.
#pragma once

#include <functional>
#include <vector>

#include <halosolve/kernels/profile_database.hpp>
#include <halosolve/storage/sparse_arrays.hpp>

namespace halosolve {

// One part of a key's mix. Its functions keep its arrays alive.
struct TuningTask {
    std::function<void()> run;  // only queues
    // Each runs it once from a fixed start. The first keeps the result, which tasks made together store in one place,
    // and the second says whether it agrees with that to rounding.
    std::function<void()> keep_result;
    std::function<bool()> same_result;
};

// The mix of a key's family, with `size` elements or entries. There is none for dense_gemm.
std::vector<TuningTask> tuning_tasks(const Stream& stream, const ProfileKey& key, Offset size);

// More than those take at their peak.
Offset tuning_bytes(const ProfileKey& key, Offset size);

// A square matrix with about that many entries and random values, made on the device: a 7-point stencil, or else rows
// of 8 to 24 scattered columns.
template <class T>
Ell<T> sample_matrix(const Stream& stream, Offset entries, bool stencil);

}  // namespace halosolve
