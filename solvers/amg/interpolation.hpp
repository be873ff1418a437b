// Smoothed aggregation's P = (I - ω D⁻¹ A) T (Vaněk, Mandel and Brezina). T puts each node's rows of the near-null
// space in the columns of its aggregate, so on the next level that space is the identity at every node.
//
// A node keeps only the few aggregates that it is coupled to most. The terms of the others are added to its own
// aggregate's, which leaves P exact on the near-null space, and filters out the weak direction of an anisotropic A.
#pragma once

#include <halosolve/solvers/amg/aggregation.hpp>

namespace halosolve::amg {

// For each node, a block of as many rows as A's and `count` columns. Without values it is the identity.
struct Modes {
    int count;
    ConstView<double> values{};
    bool given = false;  // on every rank, with nodes or not
};

class Interpolation {
public:
    // The pattern, with at most `widest` blocks in a row. A and the modes outlive it. Collective, as is refresh().
    Interpolation(const Blocks& A, const Aggregates& aggregates, const Modes& modes, Coupling coupling, int widest);

    // With `weights`, A has had its columns multiplied by them, and they are the near-null vector.
    void refresh(const Scaling& scaling, double omega, const double* weights = nullptr);
    const Blocks& result() const { return *result_; }

private:
    const Blocks& A_;
    Offset longest_row_;
    Buffer<Index> own_codes_, ghost_codes_;
    Ghosted<Index> aggregate_of_;  // each of A's columns, as a code of P's
    std::optional<GhostExchange<double>> mode_exchange_;
    Ghosted<double> modes_;
    std::optional<Blocks> result_;
};

inline constexpr int widest_interpolation = 4;

}  // namespace halosolve::amg
