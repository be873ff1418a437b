// A better order for each rank's rows, where the mesh was numbered at random.
#pragma once

#include <optional>

#include <halosolve/distribution/matrix.hpp>

namespace halosolve {

// Whether, on any rank, neighbouring rows mostly have columns far from each other's. It costs one reduction.
template <class T>
bool is_scattered(const Matrix<T>& A);

// The same owners, with the nodes of `block` rows in an order that keeps neighbours close. There is none if the
// partition cuts through nodes, or, unless `anyway`, if the graph has no such order. A's columns are spread like its
// rows. Collective.
template <class T>
std::optional<Partition> order_for_locality(const Matrix<T>& A, int block, bool anyway = false);

}  // namespace halosolve
