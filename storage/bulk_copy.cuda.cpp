#include <algorithm>
#include <cstring>

#include <halosolve/storage/bulk_copy.hpp>

namespace halosolve {

BulkCopy::BulkCopy(std::array<void*, chunks> pinned, int threads) : pinned_(pinned), threads_(std::min(threads, 8)) {
    std::ranges::generate(passed_, make_event);
}

void BulkCopy::upload(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
    for (std::size_t k = 0, at = 0; at < bytes; k = (k + 1) % chunks, at += chunk_bytes) {
        const std::size_t count = std::min(chunk_bytes, bytes - at);
        wait_for(k);
        copy_on_host(pinned_[k], static_cast<const char*>(from) + at, count);
        queue(k, static_cast<char*>(to) + at, pinned_[k], count, stream);
    }
}

void BulkCopy::download(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
    const auto ask = [&](std::size_t k, std::size_t at) {
        if (at < bytes)
            queue(k, pinned_[k], static_cast<const char*>(from) + at, std::min(chunk_bytes, bytes - at), stream);
    };
    for (std::size_t k = 0; k < chunks; ++k) ask(k, k * chunk_bytes);
    for (std::size_t k = 0, at = 0; at < bytes; k = (k + 1) % chunks, at += chunk_bytes) {
        wait_for(k);
        copy_on_host(static_cast<char*>(to) + at, pinned_[k], std::min(chunk_bytes, bytes - at));
        ask(k, at + chunks * chunk_bytes);
    }
}

void BulkCopy::queue(std::size_t chunk, void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy memory");
    check_cuda(cudaEventRecord(passed_[chunk].get(), stream), "record an event");
}

void BulkCopy::wait_for(std::size_t chunk) {
    check_cuda(cudaEventSynchronize(passed_[chunk].get()), "finish the queued work");
}

void BulkCopy::copy_on_host(void* to, const void* from, std::size_t bytes) const {
#pragma omp parallel for num_threads(threads_)
    for (int part = 0; part < threads_; ++part) {
        const std::size_t first = bytes * part / threads_, last = bytes * (part + 1) / threads_;
        std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first, last - first);
    }
}

}  // namespace halosolve
