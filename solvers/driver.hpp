// What stands behind a Solver: the engine, and before it any steps that move the system to a better place.
#pragma once

#include <memory>
#include <optional>

#include <halosolve/solvers/amg/near_null_space.hpp>
#include <halosolve/solvers/linear_map.hpp>
#include <halosolve/solvers/watcher.hpp>

namespace halosolve {

// Extras that have been checked, with any coordinates turned into vectors.
template <class T>
struct CheckedExtras {
    Operator<T>* preconditioner;
    std::vector<const Vector<T>*> null_space, left_null_space;
    NearNullSpace<T> near_null_space;
};

// Making one sets it up. Its arguments have been checked, and every call is collective.
template <class T>
class Driver {
public:
    virtual ~Driver() = default;

    // Follows new values in that way, or with none as the option `reuse` says.
    virtual void refresh(std::optional<Reuse> reuse) = 0;
    virtual void set_stopping(const Options& options) = 0;
    // The report's set-up time is only that spent within this call. See Refinement for `keep_last`.
    virtual Report solve(const Vector<T>& b, Vector<T>& x, bool keep_last, const Observer& observer) = 0;
    virtual const Plan& plan() const = 0;
};

// Merges, partitions and reorders as the options say, and then makes the engine.
template <class T>
std::unique_ptr<Driver<T>> make_driver(const LinearMap<T>& A, const Options& options, CheckedExtras<T> extras);

// Solves on A's own ranks. With `or_fail`, a first recipe that finds no memory is an error, and not a reason to take
// the next.
template <class T>
std::unique_ptr<Driver<T>> make_engine(const LinearMap<T>& A, const Options& options, CheckedExtras<T> extras,
                                       bool or_fail);

// Throws where a square A has its columns spread unlike its rows.
template <class T>
void require_aligned(const LinearMap<T>& A) {
    if (A.square()) A.rows().require(A.columns(), "the set of columns", "rows of the matrix");
}

// Where run_phase() puts its phases, if the options ask for them.
inline std::vector<TimelinePhase>* if_wanted(const Options& options, std::vector<TimelinePhase>& timeline) {
    return options.timeline == "on" ? &timeline : nullptr;
}

}  // namespace halosolve
