#include <halosolve/solvers/report.hpp>

namespace halosolve {

const char* to_string(Status status) {
    constexpr const char* names[] = {"converged",       "least_squares",  "max_iterations",    "max_seconds",
                                     "stopped",         "rounding_floor", "stagnated",         "diverged",
                                     "breakdown",       "inconsistent",   "non_finite_matrix", "non_finite_rhs",
                                     "non_finite_guess"};
    return names[static_cast<int>(status)];
}

}  // namespace halosolve
