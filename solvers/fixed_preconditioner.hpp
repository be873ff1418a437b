// A preconditioner by itself, for another library's method or for the Solver of another matrix.
#pragma once

#include <halosolve/solvers/amg/near_null_space.hpp>
#include <halosolve/solvers/analysis.hpp>
#include <halosolve/solvers/preconditioner.hpp>
#include <halosolve/solvers/solver.hpp>

namespace halosolve {

// The linear operator that the option precond names; `auto` takes the strongest that suits P. Every call is collective.
template <class T>
class FixedPreconditioner final : public Operator<T> {
public:
    // P outlives it. Of the extras it takes the near-null vectors or the coordinates.
    FixedPreconditioner(const Matrix<T>& P, const Options& options, const Extras<T>& extras = {});

    // Follows P's values, if they have changed. apply() does so too.
    void refresh();
    void apply(const Vector<T>& r, Vector<T>& z) override;

private:
    std::string_view choose(bool definite) const;

    const Matrix<T>& P_;
    int generation_;  // of P
    Options options_;
    NearNullSpace<T> near_null_space_;
    Analysis<T> analysis_;
    std::optional<Offset> version_;
    std::string name_;
    bool definite_ = false;                 // as far as P's symmetry and diagonal tell
    std::unique_ptr<Preconditioner<T>> M_;  // null for `none`
};

}  // namespace halosolve
