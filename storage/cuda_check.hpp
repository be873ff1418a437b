// Turns a CUDA status into an Error. For code that is built with CUDA only.
#pragma once

#include <string>

#include <cuda_runtime_api.h>

#include <halosolve/storage/error.hpp>

namespace halosolve {

inline void check_cuda(cudaError_t status, const char* action) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // or the next call would report it again
    throw Error(Cause::system, std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status));
}

}  // namespace halosolve
