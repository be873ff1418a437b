// The vectors that multigrid's coarse levels reproduce exactly, where constants are not enough.
#pragma once

#include <halosolve/solvers/solver.hpp>

namespace halosolve {

// Every call is collective.
template <class T>
struct NearNullSpace {
    // Checks and copies the user's vectors, or makes rigid-body modes from their coordinates.
    void set(const Partition& rows, const Extras<T>& extras, int given_block_size);

    std::vector<Vector<T>> vectors;  // none for a constant in each of a node's unknowns
    int block_size = 0;              // if the coordinates tell it
};

namespace amg {

// For each row, the vectors' entries side by side. It does not communicate.
template <class T>
Buffer<double> interleave(const std::vector<Vector<T>>& vectors);

}  // namespace amg
}  // namespace halosolve
