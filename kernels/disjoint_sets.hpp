// Sets that any number of threads merge at once. Each is a tree whose links lead to lower numbers, so its root is its
// lowest member whatever the order of the merges.
#pragma once

#include <atomic>

#include <halosolve/kernels/functor.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

class DisjointSets {
public:
    // parents[i] <= i, with equality for a root.
    explicit DisjointSets(Index* parents) : parents_(parents) {}

    // Links every node on the way to its grandparent. Threads that climb one long path thus shorten it for each other.
    HALOSOLVE_HD Index root(Index node) const {
        for (Index up = parent(node); up != node;) {
            const Index above = parent(up);
            if (above != up) set_parent(node, above);
            node = up;
            up = above;
        }
        return node;
    }

    HALOSOLVE_HD void merge(Index a, Index b) const {
        if (parent(a) == parent(b)) return;
        do {
            a = root(a);
            b = root(b);
        } while (a != b && !link_root(greater(a, b), lesser(a, b)));
    }

private:
    HALOSOLVE_HD Index parent(Index node) const {
#ifdef __CUDA_ARCH__
        return *static_cast<volatile Index*>(parents_ + node);
#else
        return std::atomic_ref(parents_[node]).load(std::memory_order_relaxed);
#endif
    }

    // For a node that is no root, and so never will be one: any ancestor will do, whichever thread writes last.
    HALOSOLVE_HD void set_parent(Index node, Index ancestor) const {
#ifdef __CUDA_ARCH__
        *static_cast<volatile Index*>(parents_ + node) = ancestor;
#else
        std::atomic_ref(parents_[node]).store(ancestor, std::memory_order_relaxed);
#endif
    }

    // Fails if another thread has linked it first.
    HALOSOLVE_HD bool link_root(Index node, Index lower) const {
#ifdef __CUDA_ARCH__
        return atomicCAS(parents_ + node, node, lower) == node;
#else
        return std::atomic_ref(parents_[node]).compare_exchange_strong(node, lower, std::memory_order_relaxed);
#endif
    }

    Index* parents_;
};

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
