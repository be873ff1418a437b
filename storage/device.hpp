// Where work runs: one GPU, or some of the CPU's cores.
#pragma once

#include <string>

struct CUstream_st;

namespace halosolve {

using CudaStream = CUstream_st*;  // cudaStream_t, without CUDA's headers

enum class DeviceKind { cpu, gpu };

struct Device {
    DeviceKind kind = DeviceKind::cpu;
    int ordinal = 0;             // CUDA's number for a GPU
    int units = 1;               // a GPU's multiprocessors, or the CPU threads to use
    int compute_capability = 0;  // 90 for sm_90; 0 for a CPU
    std::string name = "CPU";

    static Device cpu(int threads = 1);
    static Device gpu(int ordinal = 0);
    static Device current_gpu();  // the calling thread's CUDA device
};

// The GPUs that this process can use: none without a driver, or in a build without CUDA.
int gpu_count();

}  // namespace halosolve
