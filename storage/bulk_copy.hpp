// Large copies between a GPU and ordinary host memory. CUDA stages those on one thread, which is several times slower
// than the bus. This stages them on several, through a ring of pinned chunks. For code that is built with CUDA only.
#pragma once

#include <array>

#include <halosolve/storage/cuda_handles.hpp>

namespace halosolve {

class BulkCopy {
public:
    static constexpr std::size_t chunks = 3, chunk_bytes = std::size_t{2} << 20, least_bytes = std::size_t{1} << 20;

    // Each of `pinned` has chunk_bytes, and outlives it.
    BulkCopy(std::array<void*, chunks> pinned, int threads);

    // As with CUDA's own, the host's array has been read or written by the time that these return.
    void upload(void* to, const void* from, std::size_t bytes, cudaStream_t stream);
    void download(void* to, const void* from, std::size_t bytes, cudaStream_t stream);

private:
    void queue(std::size_t chunk, void* to, const void* from, std::size_t bytes, cudaStream_t stream);
    void wait_for(std::size_t chunk);
    void copy_on_host(void* to, const void* from, std::size_t bytes) const;

    std::array<void*, chunks> pinned_;
    std::array<OwnedEvent, chunks> passed_;  // the bus has finished with a chunk
    int threads_;
};

}  // namespace halosolve
