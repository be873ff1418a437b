// `bench --solvers`: tries the sensible methods on a system, and ranks them by their time to a solution.
#pragma once

#include "command.hpp"
#include "source.hpp"

namespace halosolve::cli {

// A method, preconditioner or precision in `options` is kept for all. Collective.
Outcome race_solvers(const Source& source, const Options& options, Format format);

}  // namespace halosolve::cli
