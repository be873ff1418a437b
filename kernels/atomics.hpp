// Integers that several threads of a launch change at once. These order nothing else.
#pragma once

#include <atomic>
#include <type_traits>

#include <halosolve/kernels/functor.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

// CUDA's 64-bit atomics take this type, which std::uint64_t is not.
using AtomicWord = unsigned long long;

template <class T>
HALOSOLVE_HD T atomic_read(T& word) {
#ifdef __CUDA_ARCH__
    return *static_cast<volatile T*>(&word);
#else
    return std::atomic_ref(word).load(std::memory_order_relaxed);
#endif
}

template <class T>
HALOSOLVE_HD void atomic_write(T& word, T value) {
#ifdef __CUDA_ARCH__
    *static_cast<volatile T*>(&word) = value;
#else
    std::atomic_ref(word).store(value, std::memory_order_relaxed);
#endif
}

// Returns what it was.
HALOSOLVE_HD Index atomic_add(Index& counter, Index amount) {
#ifdef __CUDA_ARCH__
    return atomicAdd(&counter, amount);
#else
    return std::atomic_ref(counter).fetch_add(amount, std::memory_order_relaxed);
#endif
}

// Sets `word` to `desired` if it is `expected`, and returns what it was.
template <class T>
HALOSOLVE_HD T compare_and_swap(T& word, T expected, T desired) {
#ifdef __CUDA_ARCH__
    return atomicCAS(reinterpret_cast<std::conditional_t<sizeof(T) == 8, AtomicWord, T>*>(&word), expected, desired);
#else
    std::atomic_ref(word).compare_exchange_strong(expected, desired, std::memory_order_relaxed);
    return expected;
#endif
}

HALOSOLVE_HD void atomic_lower(AtomicWord& word, AtomicWord value) {
#ifdef __CUDA_ARCH__
    if (value < atomic_read(word)) atomicMin(&word, value);
#else
    for (AtomicWord seen = atomic_read(word); value < seen;) seen = compare_and_swap(word, seen, value);
#endif
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
