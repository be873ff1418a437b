#include <atomic>
#include <cstdlib>
#include <cstring>
#include <thread>

#include <halosolve/storage/backend.hpp>
#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/page_pool.hpp>

namespace halosolve {
namespace {

class CpuBackend final : public Backend {
public:
    void* allocate(std::size_t bytes, Memory /*memory*/) override {
        constexpr std::size_t cache_line = 64;
#ifndef __SANITIZE_ADDRESS__  // which guards only what comes from malloc
        if (bytes >= PagePool::page / 2) return pages_.allocate(bytes);
#endif
        void* data = nullptr;
        return posix_memalign(&data, cache_line, bytes) == 0 ? data : nullptr;
    }
    void release(void* data, Memory /*memory*/) noexcept override {
        if (!pages_.release(data)) std::free(data);
    }
    void copy(void* to, const void* from, std::size_t bytes) override { std::memmove(to, from, bytes); }
    void zero(void* data, std::size_t bytes) override { std::memset(data, 0, bytes); }
    void wait_until_zero(unsigned& gate) override {
        while (std::atomic_ref(gate).load(std::memory_order_acquire) != 0) std::this_thread::yield();
    }

private:
    PagePool pages_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

Device Device::cpu(int threads) {
    if (threads < 1) bad_input("a CPU device needs at least one thread, not {}", threads);
    return {.units = threads};
}

#ifndef HALOSOLVE_CUDA
int gpu_count() { return 0; }
Uuid gpu_uuid(int ordinal) { return Device::gpu(ordinal).uuid; }
bool has_current_gpu() { return false; }
Device Device::gpu(int /*ordinal*/) { bad_input("a GPU was asked for, but this build of halosolve has no CUDA"); }
Device Device::current_gpu() { return gpu(); }
#endif

}  // namespace halosolve
