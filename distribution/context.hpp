// The ranks of a job, and the device that each works on.
#pragma once

#include <optional>

#include <halosolve/halo/communicator.hpp>
#include <halosolve/storage/stream.hpp>

namespace halosolve {

enum class DeviceChoice {
    automatic,  // a GPU if there is one, else the CPU
    cpu,
    gpu  // an error where there is none
};

// Copies of a Context are the same context. Making one is collective.
class Context {
public:
    // Ranks that share a node spread over its GPUs, or divide its cores between them.
    explicit Context(DeviceChoice choice = DeviceChoice::automatic) : Context(MPI_COMM_WORLD, choice) {}
    explicit Context(MPI_Comm comm, DeviceChoice choice = DeviceChoice::automatic);
    // Queues all work on the caller's stream, which belongs to the current CUDA device.
    Context(MPI_Comm comm, CudaStream stream);

    const Communicator& communicator() const { return communicator_; }
    int rank() const { return communicator_.rank(); }
    int ranks() const { return communicator_.size(); }
    const Stream& stream() const { return stream_; }
    // This rank's share of the CPU, for work on host data such as parsing. It is stream() where that is no GPU.
    const Stream& host() const { return host_; }
    bool operator==(const Context&) const = default;

private:
    Communicator communicator_;
    Stream host_, stream_;
};

}  // namespace halosolve
