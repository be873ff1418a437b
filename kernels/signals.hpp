// What a functor needs to talk to another process, or to the host, through staging memory while it runs.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

#include <halosolve/storage/types.hpp>

namespace halosolve {

// What was written before it is seen everywhere before what is written after it; likewise for reads.
HALOSOLVE_HD void fence() {
#ifdef __CUDA_ARCH__
    __threadfence_system();
#else
    std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

template <class T>
HALOSOLVE_HD void publish(T& signal, T value) {
#ifdef __CUDA_ARCH__
    *static_cast<volatile T*>(&signal) = value;
#else
    std::atomic_ref(signal).store(value, std::memory_order_release);
#endif
}

template <class T>
HALOSOLVE_HD T observe(T& signal) {
#ifdef __CUDA_ARCH__
    return *static_cast<volatile T*>(&signal);
#else
    return std::atomic_ref(signal).load(std::memory_order_acquire);
#endif
}

// Between two looks at a signal. On the CPU, whoever is to raise it may need this core.
HALOSOLVE_HD void give_way() {
#ifndef __CUDA_ARCH__
    std::this_thread::yield();
#endif
}

// The device's own clock.
HALOSOLVE_HD std::int64_t nanoseconds_now() {
#ifdef __CUDA_ARCH__
    std::int64_t now = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
#else
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
#endif
}

}  // namespace halosolve
