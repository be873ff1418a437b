// From one level's A to the next one's R A P, in double. Only set-up and refreshes use it.
#pragma once

#include <halosolve/solvers/amg/interpolation.hpp>
#include <halosolve/solvers/amg/phases.hpp>

namespace halosolve::amg {

struct CoarseningRules {
    bool symmetric;
    Coupling coupling;
    double strength;
    int widest;      // blocks in a row of P
    bool refreshes;  // otherwise what only refresh() needs is freed as early as can be
};

// R is Pᵀ for a symmetric A. Otherwise it is the transpose of the interpolation that Aᵀ would get, which leans
// downstream where P leans upstream, and keeps the coarse A as stable as an upwind scheme. That R is not refreshed,
// which would take Aᵀ and half as much memory again. Every call is collective.
class Coarsening {
public:
    // With values. Null where too few nodes are strongly coupled for another level to help.
    static std::unique_ptr<Coarsening> make(const Blocks& A, const Scaling& scaling, const Modes& modes,
                                            CoarseningRules rules, Phases& phases);

    void refresh(const Scaling& scaling, Phases& phases);
    // Leaves only coarse().
    void free_transfers() { P_.reset(), R_.reset(); }

    const Blocks& P() const { return P_->result(); }
    const Blocks& R() const { return R_->result(); }
    const Blocks& coarse() const { return RAP_->result(); }

private:
    bool symmetric_ = true;
    std::optional<Interpolation> P_;
    std::optional<BlockTranspose<double>> R_;
    std::optional<BlockProduct<double>> AP_, RAP_;
};

}  // namespace halosolve::amg
