// Sets that any number of threads merge at once. Each is a tree whose links lead to lower numbers, so its root is its
// lowest member whatever the order of the merges.
#pragma once

#include <halosolve/kernels/atomics.hpp>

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
    HALOSOLVE_HD Index parent(Index node) const { return atomic_read(parents_[node]); }
    // For a node that is no root, and so never will be one: any ancestor will do, whichever thread writes last.
    HALOSOLVE_HD void set_parent(Index node, Index ancestor) const { atomic_write(parents_[node], ancestor); }
    // Fails if another thread has linked it first.
    HALOSOLVE_HD bool link_root(Index node, Index lower) const {
        return compare_and_swap(parents_[node], node, lower) == node;
    }

    Index* parents_;
};

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
