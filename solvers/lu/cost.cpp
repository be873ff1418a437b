#include <algorithm>
#include <cmath>
#include <vector>

#include <halosolve/solvers/lu/cost.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// The factors have 32-bit offsets, and their arrays grow in steps.
constexpr double max_entries = std::numeric_limits<Index>::max() / 2.0;

double flops(const LuBudget& budget, LuCost cost) { return cost.operations * (budget.complex ? 4 : 1); }

}  // namespace

double LuBudget::megabytes_for(LuCost cost) const {
    // Three copies of the matrix, and for each row a panel of 16 columns, held twice with its indices, and the vectors.
    const double scalar = complex ? 16 : 8;
    const double entries = cost.entries + 3 * static_cast<double>(nonzeros);
    return (entries * (scalar + sizeof(Index)) + static_cast<double>(rows) * (36 * scalar + 220)) / 1e6;
}

bool LuBudget::allows(LuCost cost) const {
    return megabytes_for(cost) <= megabytes && flops(*this, cost) <= flops_per_megabyte * megabytes &&
           cost.entries <= max_entries;
}

void LuBudget::require(LuCost cost, bool collective) const {
    if (allows(cost)) return;
    if (megabytes_for(cost) > megabytes) {
        fail(Cause::input, collective,
             "a direct solve of {} rows and {} entries would take more than the {:g} MB that direct-mb allows",
             {rows, nonzeros, megabytes});
    }
    if (cost.entries > max_entries) {
        fail(Cause::input, collective, "the factors of {} rows would have too many entries for a direct solve", {rows});
    }
    fail(Cause::input, collective,
         "a direct solve of {} rows and {} entries would take more than the {:g} operations that direct-mb = {:g} "
         "allows",
         {rows, nonzeros, flops_per_megabyte * megabytes, megabytes});
}

// Chains and trees, with 3 entries a row, do not fill. A planar mesh fills in proportion to log n.
LuCost guess_lu_cost(GlobalIndex rows, Offset nonzeros) {
    if (rows == 0) return {};
    const auto n = static_cast<double>(rows), given = static_cast<double>(nonzeros);
    return {std::min(n * n, given + 1.5 * std::log2(n) * std::max(0.0, given - 3 * n)), 0};
}

// Row k of a Cholesky factor is the union of the paths up the elimination tree from the entries of row k of the matrix
// (Liu). Whatever the pivots, L and U lie within the factor of AᵀA (George and Ng), in which an entry (i, k) of A acts
// as an entry in the first column of row i.
LuCost count_lu_cost(std::span<const Index> offsets, const Index* rows, bool any_pivots, const LuBudget& budget) {
    const auto n = static_cast<Index>(offsets.size() - 1);
    constexpr Index none = -1;
    std::vector<Index> parent(n, none), visited(n, none), first_column(n, none), below(n, 0);
    LuCost cost{static_cast<double>(n), 0};
    for (Index k = 0; k < n && budget.allows(cost); ++k) {
        Offset length = 0, updates = 0;
        for (Index e = offsets[k]; e < offsets[k + 1]; ++e) {
            if (first_column[rows[e]] == none) first_column[rows[e]] = k;
            for (Index j = any_pivots ? first_column[rows[e]] : rows[e]; j < k && visited[j] != k; j = parent[j]) {
                visited[j] = k;
                if (parent[j] == none) parent[j] = k;
                ++length;
                updates += 2 * Offset{below[j]++} + 1;  // a column with c entries below its pivot updates c²
            }
        }
        cost.entries += 2 * static_cast<double>(length);
        cost.operations += 2 * static_cast<double>(updates);
    }
    return cost;
}

}  // namespace halosolve
