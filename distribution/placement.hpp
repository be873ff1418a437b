// Which of its node's GPUs and cores a rank takes.
#pragma once

#include <span>

#include <halosolve/halo/communicator.hpp>
#include <halosolve/storage/device.hpp>

namespace halosolve {

// The GPUs that a rank can see.
struct Sight {
    int gpus;
    std::uint64_t fingerprint;  // of their UUIDs in order, since every rank may know another as number 0
};

// A process's place among the launcher's on its node.
struct LocalRank {
    int rank = -1, ranks = 0;  // -1 and 0 where unknown
};

// Ranks that see the same GPUs divide them, in runs so that those which share one have neighbouring rows. Where the
// communicator has only some of the node's processes, they count as the launcher counts them.
int choose_gpu(std::span<const Sight> node, int rank, LocalRank launcher = {});

// Collective, like the next. The ordinal means nothing where there is no GPU.
int place_on_gpu(const Communicator& node, bool wants_one);
// Each core is divided between the ranks that may run on it, unless the user has set the number of threads.
int fair_threads(const Communicator& node);

}  // namespace halosolve
