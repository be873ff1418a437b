// What a solve says about itself.
#pragma once

#include <string>
#include <vector>

#include <halosolve/distribution/timeline.hpp>

namespace halosolve {

enum class Status {
    converged,          // the true residual passes every test
    least_squares,      // it does not, and no x has a smaller one: ‖Aᴴ r‖ is within the tolerance
    max_iterations,     // the iteration limit came first
    max_seconds,        // the time limit did
    stopped,            // the monitor asked for it
    rounding_floor,     // rounding keeps the residual above the tolerance; see the backward error
    stagnated,          // the residual has stopped falling, above what rounding explains
    diverged,           // the residual grew without bound
    breakdown,          // the method cannot take another step
    inconsistent,       // too much of b lies outside the range of a singular A; x solves for the rest
    non_finite_matrix,  // NaN or Inf in A
    non_finite_rhs,     // in b
    non_finite_guess    // in x₀
};

// The enumerator's name.
const char* to_string(Status status);

// A method, and why it was chosen.
struct Plan {
    std::string method, precond;
    std::string precision;  // "double", "mixed" or "float"
    std::string reason;
};

struct AttemptReport : Plan {
    Offset iterations = 0;
    std::string outcome{};  // a status's name, or why it could not be set up
};

struct LevelReport {
    GlobalIndex rows;
    Offset nonzeros;
    int ranks;  // that have any of the rows
};

struct PhaseTime {
    std::string name;
    double seconds;
};

// The same on every rank. As a Plan, it is the last attempt that ran.
struct [[nodiscard]] Report : Plan {
    Status status = Status::max_iterations;
    std::string message;    // for a failure: what happened, and what to try
    Offset iterations = 0;  // of all attempts
    // With r = b - A x recomputed for the x returned, and S dividing each row by its largest magnitude:
    double residual = 0;         // ‖r‖ / ‖b‖
    double scaled_residual = 0;  // ‖S r‖ / ‖S b‖
    // For a failure: ‖r‖ / ‖|A| |x| + |b|‖, plain or scaled as the test that fails, and the row with most of that
    // residual.
    double backward_error = 0;
    GlobalIndex worst_row = -1;

    std::vector<double> history;  // ‖r‖ / ‖b‖ at the start, then after each iteration by the method's own account
    std::vector<AttemptReport> attempts;
    // What the last new values led to, if not a refresh: a set-up from scratch, or a multigrid left as it was.
    bool rebuilt = false, kept = false;
    Offset null_space_dimension = 0;
    double inconsistency = 0;  // the share of ‖b‖ that was outside the range of A, and removed

    // Multigrid's levels, finest first; empty with any other preconditioner.
    std::vector<LevelReport> levels;
    double operator_complexity = 0;   // their entries over those of A
    Offset preconditioner_bytes = 0;  // of device memory, on all ranks
    std::vector<PhaseTime> phases;    // of its last set-up or refresh

    std::string device;  // "cpu", "gpu" or "mixed"
    std::string device_name;
    int ranks = 1;
    int solving_ranks = 1;            // fewer where ranks that share a GPU were merged
    std::string transport;            // between those: "ipc", "staged", "mpi", "ipc+staged", "ipc+mpi" or "none"
    std::string partition = "given";  // or the option's, if rows were moved
    bool reordered = false;
    std::vector<TimelinePhase> timeline;  // with that option: of the last set-up or refresh, and of this solve
    // The slowest rank's wall time. Set-up is the solver's own or its last refresh, and the attempts that were given
    // up.
    double setup_seconds = 0;
    double solve_seconds = 0;

    bool converged() const { return status == Status::converged; }
    // For a matrix that is not square, a least-squares solution is what was asked for.
    bool solved(bool square) const { return converged() || (!square && status == Status::least_squares); }
};

}  // namespace halosolve
