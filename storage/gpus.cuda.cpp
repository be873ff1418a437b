// The GPUs that this process can see.
#include <cstring>

#include <halosolve/storage/device.hpp>
#include <halosolve/storage/driver_call.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {

int gpu_count() {
    int count = 0;
    if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
    cudaGetLastError();  // no driver, or no device
    return 0;
}

// The driver's, which also tells the slices of a divided GPU apart.
Uuid gpu_uuid(int ordinal) {
    CUdevice device = 0;
    CUuuid found{};
    check_driver(HALOSOLVE_DRIVER(cuDeviceGet)(&device, ordinal), "find a GPU");
    check_driver(HALOSOLVE_DRIVER(cuDeviceGetUuid)(&found, device), "identify a GPU");
    Uuid uuid{};
    std::memcpy(uuid.data(), found.bytes, sizeof(uuid));
    return uuid;
}

bool has_current_gpu() {
    CUcontext current = nullptr;
    return gpu_count() > 0 && HALOSOLVE_DRIVER(cuCtxGetCurrent)(&current) == CUDA_SUCCESS && current;
}

Device Device::current_gpu() {
    int ordinal = 0;
    if (gpu_count() > 0) check_cuda(cudaGetDevice(&ordinal), "find the current GPU");
    return gpu(ordinal);
}

Device Device::gpu(int ordinal) {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
        cudaGetLastError();
        bad_input("a GPU was asked for, but CUDA finds none: {}", cudaGetErrorString(status));
    }
    if (ordinal < 0 || ordinal >= count) bad_input("GPU {} was asked for, but CUDA finds {}", ordinal, count);
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, ordinal), "describe the GPU");
    int under_mps = 0;
    check_cuda(cudaDeviceGetAttribute(&under_mps, cudaDevAttrMpsEnabled, ordinal), "describe the GPU");
    return {.kind = DeviceKind::gpu,
            .ordinal = ordinal,
            .units = properties.multiProcessorCount,
            .compute_capability = 10 * properties.major + properties.minor,
            .name = properties.name,
            .uuid = gpu_uuid(ordinal),
            .under_mps = under_mps != 0};
}

}  // namespace halosolve
