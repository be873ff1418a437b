#include <algorithm>
#include <cstring>

#include <halosolve/kernels/streaming.hpp>

#ifdef __AVX__
#include <immintrin.h>
#endif

namespace halosolve {

void stream_out(void* to, const void* from, std::size_t bytes) {
    auto* target = static_cast<char*>(to);
    const auto* source = static_cast<const char*>(from);
    std::size_t done = 0;
#ifdef __AVX__
    constexpr std::size_t width = sizeof(__m256i);
    done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % width);
    if (done > 0) std::memcpy(target, source, done);
    for (; done + width <= bytes; done += width) {
        _mm256_stream_si256(reinterpret_cast<__m256i*>(target + done),
                            _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source + done)));
    }
#endif
    if (done < bytes) std::memcpy(target + done, source + done, bytes - done);
}

void finish_streaming() {
#ifdef __AVX__
    _mm_sfence();
#endif
}

}  // namespace halosolve
