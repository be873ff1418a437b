// Chooses what becomes of a multigrid when A has new values, from the iterations that it has needed.
//
// It is the rent-or-buy rule: put up with the extra iterations of an ageing hierarchy until they add up to the cost of
// renewing it. A refresh costs about as much as 8 iterations, and a rebuild as 30.
#pragma once

#include <optional>

#include <halosolve/solvers/solver.hpp>

namespace halosolve {

class ReusePolicy {
public:
    Reuse choose() const;
    // Notes what was done with new values. The first set-up counts as a rebuild.
    void did(Reuse reuse);
    // Notes a solve that cut the residual by that many powers of ten.
    void observe(Offset iterations, double decades);

    // For a hierarchy that was not built for these values: after how many iterations to stop and renew it, and how.
    std::optional<Offset> patience(double decades) const;
    Reuse renewal() const { return last_ == Reuse::keep ? Reuse::refresh : Reuse::rebuild; }
    // Notes that the patience ran out.
    void gave_up();

private:
    Reuse last_ = Reuse::rebuild;
    // Iterations for each power of ten, in the first solve after the last rebuild, and after that or a refresh.
    std::optional<double> built_rate_, fresh_rate_;
    double lost_to_values_ = 0, lost_to_patterns_ = 0;
    // Where keeping fails at once, it is tried again only after 1, 2, 4, ... refreshes.
    int times_kept_ = 0, refreshes_due_ = 0, backoff_ = 0;
};

}  // namespace halosolve
