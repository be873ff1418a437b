// The ranks of a job, and the device that each works on.
#pragma once

#include <memory>
#include <optional>

#include <halosolve/halo/communication.hpp>
#include <halosolve/halo/communicator.hpp>
#include <halosolve/storage/stream.hpp>

namespace halosolve {

enum class DeviceChoice {
    automatic,  // GPUs if every rank has one, CPUs if none has, and otherwise an error
    cpu,
    gpu,   // an error where there is none
    mixed  // a GPU for each rank that has one, and the CPU for the others
};

struct Merging;

// Copies of a Context are the same context. Making one is collective.
class Context {
public:
    // Ranks that share a node spread over its GPUs, or divide its cores between them. A thread that already has a
    // current GPU keeps it.
    explicit Context(DeviceChoice choice = DeviceChoice::automatic) : Context(MPI_COMM_WORLD, choice) {}
    explicit Context(MPI_Comm comm, DeviceChoice choice = DeviceChoice::automatic, const Communication& settings = {});
    // Queues all work on the caller's stream, which belongs to the current CUDA device.
    Context(MPI_Comm comm, CudaStream stream, const Communication& settings = {});

    const Communicator& communicator() const { return communicator_; }
    int rank() const { return communicator_.rank(); }
    int ranks() const { return communicator_.size(); }
    const Stream& stream() const { return stream_; }
    // This rank's share of the CPU, for work on host data such as parsing. It is stream() where that is no GPU.
    const Stream& host() const { return host_; }
    // Whether every rank has a GPU. Choices that all must make alike go by this.
    bool all_on_gpus() const { return gpus_ == ranks(); }
    bool any_on_gpu() const { return gpus_ > 0; }
    const char* device_kind() const { return all_on_gpus() ? "gpu" : any_on_gpu() ? "mixed" : "cpu"; }
    bool operator==(const Context& other) const { return communicator_ == other.communicator_; }

    // Who merges with whom; null on every rank if no two share a device.
    const Merging* merging() const { return merging_.get(); }
    // This rank by itself, on the same stream. The first call is collective.
    Context alone() const;

private:
    // Some of its ranks.
    Context(const Context& whole, Communicator part);
    void set_up(DeviceChoice choice, std::optional<CudaStream> stream, const Communication& settings);
    void find_groups(const Communicator& node, std::optional<int> group);

    Communicator communicator_;
    Stream host_, stream_;
    int gpus_ = 0;
    std::shared_ptr<const Merging> merging_;
    std::shared_ptr<std::optional<Context>> alone_;
};

struct Merging {
    Communicator group;              // the ranks that share this one's device; the first is their leader
    std::optional<Context> leaders;  // on the leaders
    bool consecutive;                // every group is a run of ranks, so rows keep their order
};

}  // namespace halosolve
