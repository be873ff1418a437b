// The options that a solver goes by. options.hpp declares the rest of option_list.cpp.
#pragma once

#include <halosolve/halo/communicator.hpp>
#include <halosolve/solvers/options.hpp>

namespace halosolve {

// These options, overridden by rank 0's HALOSOLVE_OPTIONS: a launcher may not hand it to the others. Collective; it
// throws unless they are in range, and the same on every rank.
Options agreed_options(const Communicator& communicator, Options options);

}  // namespace halosolve
