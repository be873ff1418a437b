// The pivoting LU factorisation of a whole sparse matrix, on one core. S is double or Complex<double>.
#pragma once

#include <memory>
#include <span>

#include <halosolve/distribution/entries.hpp>
#include <halosolve/solvers/lu/cost.hpp>

namespace halosolve {

template <class S>
class SparseLu {
public:
    // Chooses the ordering, or throws if the factors would pass the budget. The rows' columns ascend and are distinct.
    // `epsilon` is that of the precision in which the values were given.
    SparseLu(const HostRows<S>& A, const LuBudget& budget, double epsilon);
    ~SparseLu();

    // For values in the order of A's. Where the matrix is singular to rounding, an unknown is held near zero, which
    // still solves a consistent system.
    void factorize(std::span<const S> values);
    // x <- A⁻¹ x
    void solve(std::span<S> x);

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace halosolve
