// The exact solve on the coarsest level, which one rank holds: Â's inverse, dense and in double.
#pragma once

#include <halosolve/solvers/amg/scaling.hpp>

namespace halosolve::amg {

inline constexpr Index largest_coarsest = 160;  // rows

// No call communicates.
class Coarsest {
public:
    explicit Coarsest(const Blocks& A);

    void refresh(const Blocks& A, const Scaling& scaling);
    void solve(const ConstView<float>& b, const View<float>& x) const;

private:
    Index size_;
    Buffer<double> inverse_, spare_;
};

}  // namespace halosolve::amg
