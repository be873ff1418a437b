// Aggregation adds up equations, which suits them only if they are weighted so that the columns nearly sum to zero. A
// conservative scheme gives them so, but reservoir codes, for one, then divide each by its diagonal.
#pragma once

#include <halosolve/solvers/amg/scaling.hpp>

namespace halosolve::amg {

// Returns positive weights w with Aᵀ w ≈ 0, and turns the values of `transpose` from Aᵀ's into (diag(w) A)ᵀ's. They are
// empty, and nothing changes, where w = 1 will do. Blocks are 1 by 1. Collective.
Buffer<double> weigh_rows(const Blocks& transpose, const Scaling& scaling);

}  // namespace halosolve::amg
