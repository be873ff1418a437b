// What a Stream needs from its device. There are two of these: cpu_backend.cpp and gpu_backend.cuda.cpp.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include <halosolve/storage/device.hpp>

namespace halosolve {

enum class Memory {
    device,  // the stream's own memory
    plain,   // the same from outside the pool, which MPI and network cards can register
    staging  // host memory that the stream's kernels can also read and write
};

// A point in a stream's queue. The CPU has run everything by the time a call returns, so there it is always reached.
class Marker {
public:
    virtual ~Marker() = default;
    virtual void record() {}
    virtual void wait() const {}
    virtual bool reached() const { return true; }
    virtual void hold(CudaStream /*other*/) const {}
};

class Backend {
public:
    virtual ~Backend() = default;

    virtual void* allocate(std::size_t bytes, Memory memory) = 0;  // null when there is no room
    virtual void release(void* data, Memory memory) noexcept = 0;
    virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
    virtual void zero(void* data, std::size_t bytes) = 0;
    virtual bool holds(const void* /*data*/) const { return true; }
    virtual void synchronize() {}
    virtual void wait_until_zero(unsigned& gate) = 0;
    virtual void trim() {}
    virtual std::unique_ptr<Marker> make_marker() { return std::make_unique<Marker>(); }
    virtual std::function<void()> capture(const std::function<void()>& work) { return work; }
    virtual CudaStream native() const { return nullptr; }
};

std::unique_ptr<Backend> make_cpu_backend();
std::unique_ptr<Backend> make_gpu_backend(const Device& device, std::optional<CudaStream> stream);

}  // namespace halosolve
