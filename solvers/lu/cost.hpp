// What a sparse LU factorisation would take, and what it may.
#pragma once

#include <span>

#include <halosolve/storage/types.hpp>

namespace halosolve {

struct LuCost {
    double entries = 0;     // of L and U
    double operations = 0;  // additions and multiplications of scalars
};

struct LuBudget {
    // So that the default of 2,000 MB allows some tens of seconds on one core.
    static constexpr double flops_per_megabyte = 2e8;

    double megabytes;
    bool complex;
    GlobalIndex rows;
    Offset nonzeros;

    bool allows(LuCost cost) const;
    // Throws an Error that says which limit the cost passes, if any.
    void require(LuCost cost, bool collective) const;
    // With the copies of the matrix and the work space.
    double megabytes_for(LuCost cost) const;
};

// A guess from the size alone, on the low side for a mesh in two dimensions and far too low for one in three.
LuCost guess_lu_cost(GlobalIndex rows, Offset nonzeros);

// Counts for a pattern in compressed columns, and stops once it passes the budget. The count is exact for a symmetric
// pattern with pivots on the diagonal, or with `any_pivots` a bound that no exchange of rows can pass.
LuCost count_lu_cost(std::span<const Index> offsets, const Index* rows, bool any_pivots, const LuBudget& budget);

}  // namespace halosolve
