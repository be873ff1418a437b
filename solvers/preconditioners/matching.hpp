// Row permutations that put large entries on the diagonal.
#pragma once

#include <span>
#include <vector>

#include <halosolve/storage/types.hpp>

namespace halosolve {

// For each column the row that moves to its diagonal, such that the product of the magnitudes there is largest (Duff
// and Koster). Where no order fills the diagonal, the rows and columns left over are paired as they come. The matrix
// is CSR on the host.
std::vector<Index> match_rows(std::span<const Offset> offsets, std::span<const Index> columns,
                              std::span<const double> magnitudes);

}  // namespace halosolve
