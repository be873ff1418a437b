// Keeps the attempt that is set up, and moves on to the next recipe when one fails.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <halosolve/solvers/refinement.hpp>
#include <halosolve/solvers/reuse.hpp>

namespace halosolve {

// choose(), set_up() and run() are collective.
template <class T>
class Fallbacks {
public:
    // Both outlive it. The preconditioner is the user's, or null.
    Fallbacks(const SolverState<T>& state, Operator<T>* preconditioner)
        : state_(state), preconditioner_(preconditioner) {}

    // Lists the recipes for A's values, and frees an attempt that is of no more use. Without `wanted`, the option
    // `reuse` decides.
    void choose(const Facts& facts, std::optional<Reuse> wanted);
    // Makes the current recipe ready, or else the first that can be. See make_engine() for `or_fail`.
    void set_up(bool or_fail);
    // Tries recipes until one succeeds or there is no point, and reports each. All but the time of the last attempt
    // that ran counts as set-up.
    Status run(Refinement<T>& refinement, Report& report);
    // Adds what became of the preconditioner, and describes it if run() has not.
    void describe(Report& report) const;

    const Recipe& first() const { return recipes_[0]; }
    const Recipe& current() const { return recipes_[current_]; }

private:
    bool uses_multigrid() const { return attempt_ && current().precond == "amg"; }
    Reuse choose_reuse() const;
    std::optional<Error> prepare(std::size_t k, bool new_values, std::vector<AttemptReport>& notes);
    std::optional<Error> renew_multigrid(std::vector<AttemptReport>& notes);

    const SolverState<T>& state_;
    Operator<T>* preconditioner_;
    std::vector<Recipe> recipes_;
    std::size_t current_ = 0;
    ReusePolicy policy_;
    bool rebuilt_ = false, kept_ = false;
    bool forced_ = false;                  // the caller chose what became of the preconditioner
    std::unique_ptr<Attempt<T>> attempt_;  // of the current recipe, if it is set up
    std::vector<AttemptReport> not_set_up_;
};

}  // namespace halosolve
