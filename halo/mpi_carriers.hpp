// The carriers that call MPI.
#pragma once

#include <memory>

#include <halosolve/halo/carrier.hpp>
#include <halosolve/halo/communicator.hpp>
#include <halosolve/storage/stream.hpp>

namespace halosolve {

// Whether MPI says that it takes pointers to a GPU's memory.
bool mpi_is_cuda_aware();

// Hands MPI the device's own pointers.
std::unique_ptr<Carrier> make_direct_carrier(Communicator communicator, const Stream& stream, Consignment what);

// Goes through pinned host memory in pieces, so that the copy out, MPI and the copy in overlap. `side` makes the
// copies. With `on_host` the outgoing array is pinned memory already.
std::unique_ptr<Carrier> make_staged_carrier(Communicator communicator, const Stream& stream, const Stream& side,
                                             const Consignment& what, bool on_host);

}  // namespace halosolve
