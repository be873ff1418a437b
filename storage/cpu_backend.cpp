#include <cstdlib>
#include <cstring>

#include <sys/mman.h>

#include <halosolve/storage/backend.hpp>
#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/types.hpp>

namespace halosolve {
namespace {

class CpuBackend final : public Backend {
public:
    void* allocate(std::size_t bytes, Memory /*memory*/) override {
        // Huge pages spare a large array most of its page faults and TLB misses.
        constexpr std::size_t huge_page = std::size_t{2} << 20, cache_line = 64;
        const std::size_t alignment = bytes >= 2 * huge_page ? huge_page : cache_line;
        void* data = nullptr;
        if (posix_memalign(&data, alignment, bytes) != 0) return nullptr;
        if (alignment == huge_page) madvise(data, bytes, MADV_HUGEPAGE);
        return data;
    }
    void release(void* data, Memory /*memory*/) noexcept override { std::free(data); }
    void copy(void* to, const void* from, std::size_t bytes) override { std::memmove(to, from, bytes); }
    void zero(void* data, std::size_t bytes) override { std::memset(data, 0, bytes); }
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

Device Device::cpu(int threads) {
    if (threads < 1) bad_input("a CPU device needs at least one thread, not {}", threads);
    return {.units = threads};
}

#ifndef HALOSOLVE_CUDA
int gpu_count() { return 0; }
Device Device::gpu(int /*ordinal*/) { bad_input("a GPU was asked for, but this build of halosolve has no CUDA"); }
Device Device::current_gpu() { return gpu(); }
#endif

}  // namespace halosolve
