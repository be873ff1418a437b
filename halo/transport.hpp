// The ways between a communicator's ranks for what kernels have written, chosen together at run time.
#pragma once

#include <memory>
#include <string>

#include <halosolve/halo/carrier.hpp>
#include <halosolve/halo/communication.hpp>
#include <halosolve/halo/communicator.hpp>
#include <halosolve/halo/meter.hpp>

namespace halosolve {

class Link;

class Transport {
public:
    // The settings are the same on every rank. Collective: if the transport that they force cannot work, all throw.
    Transport(const Communicator& communicator, const Stream& stream, const Communication& settings);
    ~Transport();

    // "ipc", "staged" or "mpi"; "ipc+staged" or "ipc+mpi" where the second joins the nodes; "none" on one rank.
    std::string name() const;
    const Communication& settings() const { return settings_; }
    // Whether exchanges and sums only queue work on the stream, so that a graph can hold them.
    bool on_device() const { return on_device_; }
    // How often the host has taken over from a kernel that waited.
    Offset takeovers() const;
    Meter& meter() { return meter_; }

    // Where a shipment's arrays should lie.
    Memory memory_for_outgoing(Offset bytes) const;
    Memory memory_for_arrivals() const;
    // The carriers that move it between them; the transport outlives them. It does not communicate.
    std::vector<std::unique_ptr<Carrier>> carriers(const Communicator& communicator, Consignment what,
                                                   Memory outgoing) const;
    // Every rank calls it before a shipment starts, whether or not it has a part in that one.
    void make_way();
    // See Team::gather_on_device().
    const void* gather(const void* mine, Offset bytes);

private:
    void link_node(const Communicator& communicator);
    TransportKind choose_far(const Communicator& communicator, int gpus);
    double time_far(const Communicator& communicator);

    Communication settings_;
    Stream stream_, side_;
    int ranks_;
    std::unique_ptr<Link> link_;  // null where this rank has no peers
    bool linked_ = false;         // any rank has
    bool all_linked_ = false, on_device_ = false;
    TransportKind far_ = TransportKind::mpi;  // for ranks that are not linked
    Meter meter_;
};

}  // namespace halosolve
