// How the ranks of a context talk. The defaults suit; docs/scaling.md says what the rest is for.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include <halosolve/storage/types.hpp>

namespace halosolve {

enum class TransportKind {
    automatic,
    ipc,     // kernels write into the memory of the node's other ranks
    staged,  // through pinned host memory and any MPI
    mpi      // MPI takes the device's pointers, for which a GPU needs a CUDA-aware one
};
inline constexpr std::array<std::string_view, 4> transport_names{"auto", "ipc", "staged", "mpi"};

// Every rank gives the same, but for `group`.
struct Communication {
    TransportKind transport = TransportKind::automatic;  // HALOSOLVE_TRANSPORT overrides it
    // A rank that has waited so long for others names them and ends the job; 0 for never. HALOSOLVE_WATCHDOG overrides
    // it.
    double watchdog_seconds = 0;
    // Ranks of a node with the same group merge their rows for a solve. By default, those with the same GPU do.
    std::optional<int> group{};

    // For measurements and tests.
    bool overlap = true;                       // whether kernels run while the halo travels
    double delay_seconds = 0;                  // a halo arrives no sooner than this after it has left
    int ipc_ranks = 16;                        // the most of a node's ranks that ipc links with each other
    Offset inbox_bytes = 32 << 20;             // of each of those
    std::optional<double> patience_seconds{};  // of a kernel that waits; by default 2 ms, or 0 where ranks take turns
};

}  // namespace halosolve
