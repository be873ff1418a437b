#include <algorithm>
#include <cstdint>

#include <sys/mman.h>

#include <halosolve/storage/page_pool.hpp>

namespace halosolve {
namespace {

// Untouched memory that starts on a huge page.
char* map_aligned(std::size_t bytes) {
    void* mapped = mmap(nullptr, bytes + PagePool::page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapped) % PagePool::page;
    char* begin = static_cast<char*>(mapped) + lead;
    if (lead > 0) munmap(mapped, lead);
    munmap(begin + bytes, PagePool::page - lead);
    madvise(begin, bytes, MADV_HUGEPAGE);
    return begin;
}

}  // namespace

PagePool::~PagePool() {
    for (const Run& run : idle_) munmap(run.begin, run.bytes);
}

void* PagePool::allocate(std::size_t bytes) {
    bytes = (bytes + page - 1) / page * page;
    char* array = map_aligned(bytes);
    if (!array) return nullptr;
    std::list<Run>& runs = arrays_[array];
    std::size_t filled = 0;
    while (filled < bytes && !idle_.empty()) {
        Run& idle = idle_.back();
        const std::size_t taken = std::min(idle.bytes, bytes - filled);
        if (mremap(idle.begin, taken, taken, MREMAP_MAYMOVE | MREMAP_FIXED, array + filled) == MAP_FAILED) {
            munmap(array + filled, bytes - filled);
            release(array);
            return nullptr;
        }
        runs.push_back({array + filled, taken});
        filled += taken;
        idle = {idle.begin + taken, idle.bytes - taken};
        if (idle.bytes == 0) idle_.pop_back();
    }
    if (filled < bytes) runs.push_back({array + filled, bytes - filled});
    return array;
}

bool PagePool::release(void* data) noexcept {
    const auto array = arrays_.find(data);
    if (array == arrays_.end()) return false;
    for (const Run& run : array->second) madvise(run.begin, run.bytes, MADV_FREE);
    idle_.splice(idle_.end(), array->second);
    arrays_.erase(array);
    return true;
}

}  // namespace halosolve
