// What a planner needs to know about the preconditioner `direct`.
#pragma once

#include <halosolve/solvers/options.hpp>

namespace halosolve {

// The first test of a system's size, which does not communicate. Making the preconditioner then counts the fill, and
// may still refuse.
bool direct_solve_may_fit(GlobalIndex rows, Offset nonzeros, const Options& options);

}  // namespace halosolve
