// From one level's A to the next one's R A P, in double. Only set-up and refreshes use it.
#pragma once

#include <halosolve/solvers/amg/interpolation.hpp>
#include <halosolve/solvers/amg/phases.hpp>

namespace halosolve::amg {

struct CoarseningRules {
    bool symmetric;
    Coupling coupling;
    double strength;
};

// R is Pᵀ for a symmetric A. Otherwise it is the transpose of the interpolation that Aᵀ would get, which leans
// downstream where P leans upstream, and keeps the coarse A as stable as an upwind scheme. Every call is collective.
class Coarsening {
public:
    // With values. Null where too few nodes are strongly coupled for another level to help.
    static std::unique_ptr<Coarsening> make(const Blocks& A, const Scaling& scaling, const Modes& modes,
                                            const CoarseningRules& rules, Phases& phases);

    void refresh(const Scaling& scaling, Phases& phases);
    // Frees what only refresh() needs.
    void give_up_refreshing();

    const Blocks& P() const { return P_->result(); }
    const Blocks& R() const { return R_->result(); }
    const Blocks& coarse() const { return RAP_->result(); }

private:
    void find_patterns(const Blocks& A, const Aggregates& aggregates, const Modes& modes, Coupling coupling, int widest,
                       Phases& phases);
    void find_values(const Scaling& scaling, Phases& phases);

    std::optional<BlockTranspose<double>> transpose_, R_;
    std::optional<Interpolation> P_, Q_;
    std::optional<BlockProduct<double>> AP_, RAP_;
};

}  // namespace halosolve::amg
