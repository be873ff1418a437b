// Groups a level's nodes into aggregates, which are the next level's nodes.
#pragma once

#include <halosolve/solvers/amg/couplings.hpp>

namespace halosolve::amg {

struct Aggregates {
    Partition coarse;             // each is owned where its root is
    Buffer<GlobalIndex> of_node;  // -1 for a node that smoothing alone can deal with
};

// Two nodes are strongly coupled if their coupling is at least `strength` times the largest of *both*, so no aggregate
// joins two stiff regions through a soft node. For a nonsymmetric A, its transpose's entries count too. Rare ties
// aside, the result does not depend on the ranks. Collective.
Aggregates aggregate(const Blocks& A, const Blocks* transpose, Coupling coupling, double strength);

}  // namespace halosolve::amg
