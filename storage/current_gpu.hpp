// For code that is called from a program with CUDA state of its own.
#pragma once

#include <halosolve/storage/device.hpp>

namespace halosolve {

// Makes a device's GPU the thread's current one, and puts the earlier one back at the end. A CPU changes nothing.
class CurrentGpu {
public:
    explicit CurrentGpu(const Device& device);
    CurrentGpu(const CurrentGpu&) = delete;
    CurrentGpu& operator=(const CurrentGpu&) = delete;
    ~CurrentGpu();

    // Waits for the work on one of that program's streams.
    void wait_for(CudaStream stream) const;

private:
    int ours_ = -1, theirs_ = -1;
};

}  // namespace halosolve
