#include <halosolve/storage/current_gpu.hpp>

#ifdef HALOSOLVE_CUDA
#include <halosolve/storage/cuda_check.hpp>
#endif

namespace halosolve {

CurrentGpu::CurrentGpu(const Device& device) {
    if (device.kind != DeviceKind::gpu) return;
    theirs_ = ours_ = device.ordinal;
#ifdef HALOSOLVE_CUDA
    check_cuda(cudaGetDevice(&theirs_), "find the current GPU");
    if (theirs_ != ours_) check_cuda(cudaSetDevice(ours_), "select the GPU");
#endif
}

CurrentGpu::~CurrentGpu() {
    if (theirs_ == ours_) return;
#ifdef HALOSOLVE_CUDA
    cudaSetDevice(theirs_);
#endif
}

void CurrentGpu::wait_for([[maybe_unused]] CudaStream stream) const {
    if (ours_ < 0) return;
#ifdef HALOSOLVE_CUDA
    check_cuda(cudaStreamSynchronize(stream), "finish the caller's work");
#endif
}

}  // namespace halosolve
