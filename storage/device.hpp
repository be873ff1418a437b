// Where work runs: one GPU, or some of the CPU's cores.
#pragma once

#include <array>
#include <cstdint>
#include <string>

struct CUstream_st;

namespace halosolve {

using CudaStream = CUstream_st*;  // cudaStream_t, without CUDA's headers

enum class DeviceKind { cpu, gpu };

// Tells a GPU from all others, whatever number a process knows it by.
using Uuid = std::array<std::uint64_t, 2>;

struct Device {
    DeviceKind kind = DeviceKind::cpu;
    int ordinal = 0;             // CUDA's number for a GPU
    int units = 1;               // a GPU's multiprocessors, or the CPU threads to use
    int compute_capability = 0;  // 90 for sm_90; 0 for a CPU
    std::string name = "CPU";
    Uuid uuid{};
    bool under_mps = false;  // processes that share this GPU run at the same time, and do not take turns
    int host_threads = 1;    // for copies between a GPU and ordinary host memory

    static Device cpu(int threads = 1);
    static Device gpu(int ordinal = 0);
    static Device current_gpu();  // the calling thread's CUDA device
};

// The GPUs that this process can use: none without a driver, or in a build without CUDA.
int gpu_count();
Uuid gpu_uuid(int ordinal);
// Whether this thread has selected a GPU, or used one.
bool has_current_gpu();

}  // namespace halosolve
