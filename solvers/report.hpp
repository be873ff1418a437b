// What a solve says about itself.
#pragma once

#include <string>

#include <halosolve/storage/types.hpp>

namespace halosolve {

enum class Status {
    converged,          // the true residual passes every test
    max_iterations,     // the iteration limit came first
    rounding_floor,     // rounding keeps the residual above the tolerance; see the backward error
    stagnated,          // the true residual has stopped falling, above what rounding explains
    diverged,           // the residual grew without bound
    breakdown,          // the method cannot take another step
    non_finite_matrix,  // NaN or Inf in A
    non_finite_rhs,     // in b
    non_finite_guess    // in x₀
};

// The enumerator's name.
const char* to_string(Status status);

// The same on every rank.
struct [[nodiscard]] Report {
    Status status = Status::max_iterations;
    std::string message;  // for a failure: what happened, and what to try
    Offset iterations = 0;
    // With r = b - A x recomputed for the x returned, and S dividing each row by its largest magnitude:
    double residual = 0;         // ‖r‖ / ‖b‖
    double scaled_residual = 0;  // ‖S r‖ / ‖S b‖
    double backward_error = 0;   // ‖S r‖ / ‖S (|A| |x| + |b|)‖, worked out for a failure only
    std::string method, precond;
    std::string device;  // "cpu" or "gpu"
    std::string device_name;
    int ranks = 1;
    // The slowest rank's wall time. Set-up is the solver's own, or its last refresh; the matrix's assembly is not in
    // it.
    double setup_seconds = 0;
    double solve_seconds = 0;

    bool converged() const { return status == Status::converged; }
};

}  // namespace halosolve
