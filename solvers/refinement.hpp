// One solve's state: it runs attempts in passes, and after each pass judges the true residual.
#pragma once

#include <halosolve/solvers/amg/near_null_space.hpp>
#include <halosolve/solvers/attempt.hpp>
#include <halosolve/solvers/null_space.hpp>
#include <halosolve/solvers/residual.hpp>
#include <halosolve/solvers/watcher.hpp>

namespace halosolve {

// What a solver keeps between solves.
template <class T>
struct SolverState {
    // Allocates, and does not communicate.
    SolverState(const LinearMap<T>& map, const Options& given)
        : A(map), options(given), analysis(A), residual(A, analysis), null_space(A.rows()) {}

    LinearMap<T> A;
    Options options;
    Analysis<T> analysis;
    Residual<T> residual;
    NullSpace<T> null_space;
    NearNullSpace<T> near_null_space;
};

// Every call is collective. x is always x₀ or the best iterate that has been measured.
template <class T>
class Refinement {
public:
    // b is finite and not zero, and `rhs` has its norms. With `keep_last`, x follows the iterates even as they get
    // worse.
    Refinement(SolverState<T>& state, const Vector<T>& b, Norms rhs, Vector<T>& x, Report& report, bool keep_last,
               const Observer& observer);

    bool converged() const { return best_.within(wanted_); }
    // The powers of ten by which x's residual has fallen so far, and has yet to.
    double decades_gained() const {
        return std::log10(std::fmin(first_.plain / best_.plain, first_.scaled / best_.scaled));
    }
    double decades_left() const { return std::log10(best_.excess_over(wanted_)); }
    // Goes on from x until the tests pass or the attempt ends, and says how it ended.
    Status run(Attempt<T>& attempt, const Recipe& recipe);
    bool found_indefinite() const { return found_indefinite_; }
    // Fills in the report's status and residuals, and for a failure its backward error and worst row.
    void conclude(Status last);

private:
    struct Rounding {
        double backward_error;
        bool explains_it;
    };

    Status run_passes(Attempt<T>& attempt, const Recipe& recipe, Offset limit);
    Norms measure_iterate(const Recipe& recipe);
    bool is_least_squares_solution();
    Rounding judge_rounding();
    double tolerance() const { return wanted_.plain / rhs_.plain; }

    SolverState<T>& state_;
    const Vector<T>& b_;
    Vector<T>&x_, &iterate_;
    Report& report_;
    bool keep_last_, found_indefinite_ = false;
    bool residual_is_of_x_ = true;
    Watcher watcher_;
    Norms rhs_, first_, best_;
    Norms required_, wanted_;  // the first two tests; and with the cut that a warm start must make
};

}  // namespace halosolve
