// Host memory for large arrays, in huge pages. The first touch of a page costs more than most kernels do with it, so
// released pages are kept and moved to wherever the next array needs them, whatever its size. The pool therefore never
// holds more than the peak, and the system may take idle pages back.
#pragma once

#include <cstddef>
#include <list>
#include <map>

namespace halosolve {

class PagePool {
public:
    static constexpr std::size_t page = std::size_t{2} << 20;

    PagePool() = default;
    PagePool(const PagePool&) = delete;
    PagePool& operator=(const PagePool&) = delete;
    ~PagePool();

    // Null if there is no room.
    void* allocate(std::size_t bytes);
    // Whether `data` was from this pool.
    bool release(void* data) noexcept;

private:
    // Pages within one of the system's mappings, since only those can be moved at once.
    struct Run {
        char* begin;
        std::size_t bytes;
    };
    std::list<Run> idle_;
    std::map<void*, std::list<Run>> arrays_;
};

}  // namespace halosolve
