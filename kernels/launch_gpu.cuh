// The one CUDA kernel behind every launcher; see launch.hpp.
#pragma once

#include <algorithm>
#include <cstring>

#include <halosolve/kernels/functor.hpp>
#include <halosolve/kernels/profile.hpp>
#include <halosolve/storage/bits.hpp>
#include <halosolve/storage/cuda_check.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

__device__ __forceinline__ Offset thread_in_grid() { return Offset{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ __forceinline__ Offset threads_in_grid() { return Offset{gridDim.x} * blockDim.x; }
__device__ __forceinline__ int lane_in_warp() { return threadIdx.x % warp_size; }

// Applies a warp shuffle to each word of a value of any type.
template <class T, class Move>
__device__ __forceinline__ T shuffle(T value, Move move) {
    unsigned words[(sizeof(T) + 3) / 4]{};
    memcpy(words, &value, sizeof(T));
    for (unsigned& word : words) word = move(word);
    memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
}

// The sum over each run of `lanes` lanes, a power of two, in the run's first lane. The whole warp calls it.
template <class Sum>
__device__ __forceinline__ Sum sum_lanes(Sum sum, int lanes = warp_size) {
    if constexpr (!is_nothing<Sum>) {
        for (int distance = 1; distance < lanes; distance *= 2) {
            sum = sum + shuffle(sum, [=](unsigned word) { return __shfl_down_sync(all_lanes, word, distance); });
        }
    }
    return sum;
}

// The sum over the block, in its first thread.
template <class Sum>
__device__ __forceinline__ Sum sum_block(Sum sum) {
    __shared__ alignas(Sum) unsigned char storage[max_block / warp_size * sizeof(Sum)];
    Sum* warps = reinterpret_cast<Sum*>(storage);
    sum = sum_lanes(sum);
    if (lane_in_warp() == 0) warps[threadIdx.x / warp_size] = sum;
    __syncthreads();
    if (threadIdx.x >= warp_size) return sum;
    return sum_lanes(threadIdx.x < blockDim.x / warp_size ? warps[threadIdx.x] : Sum{}, max_block / warp_size);
}

// Hands a total to the host, which watches the bell.
template <class Sum>
__device__ __forceinline__ void post(const Sum& total, Sum* mailbox, const Workspace& space) {
    *mailbox = total;
    if (mailbox == space.totals || mailbox - 1 == space.totals) return;  // it stays on the device
    __threadfence_system();
    *static_cast<volatile unsigned*>(space.bell) = space.ring;
}

// Each block leaves its sum, and the last to arrive adds them in the order of the blocks. The bounds cap the registers
// at 64, since given more the compiler unrolls until too few warps fit to cover the memory's latency.
template <class Loop, class... Args>
__global__ void __launch_bounds__(max_block, 2)
    run_loop(Loop loop, Workspace space, typename Loop::Sum* mailbox, Args... args) {
    using Sum = typename Loop::Sum;
#if __CUDA_ARCH__ >= 900
    // This grid may have been placed while the previous kernel still ran, and lets the next one be placed likewise.
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    if (!initialize(loop.f)) {
        if (mailbox && thread_in_grid() == 0) post(Sum{}, mailbox, space);
        return;
    }
    [[maybe_unused]] Sum sum = loop.on_gpu(args...);
    if constexpr (!is_nothing<Sum>) {
        sum = sum_block(sum);
        if (gridDim.x > 1) {
            Sum* partials = static_cast<Sum*>(space.partials);
            bool last = false;
            if (threadIdx.x == 0) {
                partials[blockIdx.x] = sum;
                __threadfence();
                last = atomicInc(space.arrivals, gridDim.x - 1) == gridDim.x - 1;  // wraps to 0 for the next kernel
                if (last) __threadfence();
            }
            if (!__syncthreads_or(last)) return;
            sum = Sum{};
#pragma unroll 4
            for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x) sum = sum + partials[block];
            sum = sum_block(sum);
        }
        if (threadIdx.x == 0) mailbox ? post(sum, mailbox, space) : deliver(loop.f, sum, mailbox);
    }
}

template <class Loop, class... Args>
void launch_on_gpu(const Stream& stream, Offset threads, const Profile& profile, const Loop& loop,
                   typename Loop::Sum* mailbox, Args... args) {
    using Sum = typename Loop::Sum;
    const auto kernel = run_loop<Loop, Args...>;
    const int block = static_cast<int>(std::clamp<Offset>(round_up(threads, warp_size), warp_size, profile.block));

    // What this kernel allows, asked of the driver once rather than at every launch.
    thread_local struct {
        int ordinal = -1, block = 0, resident = 0;
        bool waits_by_itself = false;
    } fit;
    if (fit.ordinal != stream.device().ordinal || fit.block != profile.block) {
        cudaFuncAttributes attributes{};
        check_cuda(cudaFuncGetAttributes(&attributes, kernel), "load a kernel; was it built for this GPU?");
        check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&fit.resident, kernel, profile.block, 0),
                   "size a grid");
        fit.waits_by_itself = attributes.ptxVersion >= 90;
        fit.ordinal = stream.device().ordinal;
        fit.block = profile.block;
    }

    Offset limit = is_nothing<Sum> ? max_local_size : Workspace::partial_bytes / sizeof(Sum);
    if (profile.waves > 0) limit = std::min(limit, Offset{profile.waves} * fit.resident * stream.device().units);
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config{};
    config.gridDim = static_cast<unsigned>(std::clamp<Offset>(ceil_div(threads, block), 1, limit));
    config.blockDim = block;
    config.stream = stream.native();
    config.attrs = &early;
    config.numAttrs = fit.waits_by_itself ? 1 : 0;
    check_cuda(cudaLaunchKernelEx(&config, kernel, loop, mailbox ? stream.workspace_to_ring() : stream.workspace(),
                                  mailbox, args...),
               "launch a kernel");
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
