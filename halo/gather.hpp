// Moves host arrays to one rank and back.
#pragma once

#include <vector>

#include <halosolve/halo/route.hpp>

namespace halosolve {

// The plan for an array of which each rank has a run. Everything but whole_size() is collective.
class Gather {
public:
    Gather(const Communicator& communicator, Offset count, int root)
        : inward_(communicator, count > 0 ? std::vector<Neighbor>{{root, count}} : std::vector<Neighbor>{}),
          outward_(inward_.reversed()) {}

    // 0 on every rank but the root.
    Offset whole_size() const { return inward_.received(); }

    template <class T>
    void collect(const T* run, T* whole) const {
        inward_.move(run, whole);
    }
    template <class T>
    void spread(const T* whole, T* run) const {
        outward_.move(whole, run);
    }

private:
    Route inward_, outward_;
};

}  // namespace halosolve
