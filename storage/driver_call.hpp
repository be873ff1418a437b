// Calls CUDA's driver for what its runtime lacks. The driver is not linked, so that the library loads without one.
#pragma once

#include <cuda.h>

#include <halosolve/storage/cuda_check.hpp>

namespace halosolve {

inline void* driver_function(const char* name) {
    void* function = nullptr;
    check_cuda(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), "find a driver function");
    if (!function) throw Error(Cause::system, std::string("CUDA's driver has no ") + name);
    return function;
}

inline void check_driver(CUresult status, const char* action) {
    if (status == CUDA_SUCCESS) return;
    throw Error(Cause::system, std::string("CUDA could not ") + action + ": driver error " + std::to_string(status));
}

}  // namespace halosolve

// HALOSOLVE_DRIVER(cuMemMap)(arguments...)
#define HALOSOLVE_DRIVER(name)                                                                    \
    [] {                                                                                          \
        static const auto function = reinterpret_cast<decltype(&(name))>(driver_function(#name)); \
        return function;                                                                          \
    }()
