#include <algorithm>
#include <chrono>

#include <halosolve/halo/link.hpp>
#include <halosolve/halo/mpi_carriers.hpp>
#include <halosolve/halo/transport.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// A kernel must not wait for a rank that cannot run until it ends.
bool anyone_takes_turns(const Communicator& node, const Device& device) {
    const std::vector<Uuid> all = node.all_gather(device.uuid);
    const bool shares = std::count(all.begin(), all.end(), device.uuid) > 1;
    return node.sum(shares && !device.under_mps ? 1 : 0) > 0;
}

// Takes the legs to linked ranks out of `legs`.
std::vector<Leg> take_near(const Link& link, std::vector<Leg>& legs) {
    const auto far = std::stable_partition(legs.begin(), legs.end(), [&](Leg leg) { return link.reaches(leg.rank); });
    std::vector<Leg> near(legs.begin(), far);
    legs.erase(legs.begin(), far);
    return near;
}

}  // namespace

Transport::Transport(const Communicator& communicator, const Stream& stream, const Communication& settings)
    : settings_(settings), stream_(stream), ranks_(communicator.size()), on_device_(ranks_ == 1), meter_(stream) {
    if (ranks_ == 1) return;
    const int gpus = communicator.sum(stream.on_gpu() ? 1 : 0);
    if (settings.transport == TransportKind::ipc ||
        (settings.transport == TransportKind::automatic && gpus == ranks_)) {
        if (gpus != 0 && gpus != ranks_) bad_input_everywhere("the transport ipc cannot join CPUs and GPUs");
        link_node(communicator);
    }
    on_device_ = all_linked_ && settings.delay_seconds == 0;
    if (!all_linked_) far_ = choose_far(communicator, gpus);
}

Transport::~Transport() = default;

void Transport::link_node(const Communicator& communicator) {
    const Communicator node = communicator.node();
    const bool turns = anyone_takes_turns(node, stream_.device());
    const Communicator peers = node.split(node.rank() / settings_.ipc_ranks);
    std::vector<int> ranks = peers.all_gather(communicator.rank());
    std::string failure;
    try {
        if (peers.size() > 1) {
            link_ = std::make_unique<Link>(peers, std::move(ranks), stream_, settings_.inbox_bytes,
                                           settings_.patience_seconds.value_or(turns ? 0 : 2e-3));
        }
    } catch (const Error& error) {
        if (!error.collective()) throw;
        failure = error.what();
    }
    communicator.agree([&] {
        if (failure.empty() || settings_.transport != TransportKind::ipc) return;
        system_failure("the transport ipc was asked for, but {}", failure);
    });
    if (communicator.sum(failure.empty() ? 0 : 1) > 0) link_.reset();
    linked_ = communicator.sum(link_ ? 1 : 0) > 0;
    all_linked_ = link_ && link_->size() == ranks_;
}

TransportKind Transport::choose_far(const Communicator& communicator, int gpus) {
    const bool aware = communicator.sum(stream_.on_gpu() && !mpi_is_cuda_aware() ? 1 : 0) == 0;
    const bool mixed = gpus != 0 && gpus != ranks_;
    if (settings_.transport == TransportKind::mpi) {
        if (mixed) bad_input_everywhere("the transport mpi cannot join CPUs and GPUs; use staged");
        if (!aware) bad_input_everywhere("the transport mpi needs a CUDA-aware MPI, and this is not one; use staged");
        return TransportKind::mpi;
    }
    if (gpus == 0 && settings_.transport != TransportKind::staged) return TransportKind::mpi;
    communicator.agree([&] { side_ = Stream(stream_.device()); });
    if (settings_.transport == TransportKind::staged || mixed || !aware) return TransportKind::staged;

    // A CUDA-aware MPI can be much the slower. Both give the same bits, so the clock may decide.
    far_ = TransportKind::staged;
    const double staged = time_far(communicator);
    far_ = TransportKind::mpi;
    return time_far(communicator) < staged ? TransportKind::mpi : TransportKind::staged;
}

// The slowest rank's best time to pass a typical halo half-way round the ranks.
double Transport::time_far(const Communicator& communicator) {
    constexpr Offset bytes = 256 << 10;
    const int to = (communicator.rank() + ranks_ / 2) % ranks_,
              from = (communicator.rank() + ranks_ - ranks_ / 2) % ranks_;
    Buffer<char> arrays;
    const auto ways = communicator.agree([&] {
        arrays = Buffer<char>(stream_, 2 * bytes, Memory::plain);
        arrays.clear();
        return carriers(communicator, {arrays.data(), arrays.data() + bytes, {{to, 0, bytes}}, {{from, 0, bytes}}},
                        Memory::plain);
    });
    double best = 1e9;
    for (int round = 0; round < 4; ++round) {
        const auto start = std::chrono::steady_clock::now();
        for (const auto& way : ways) way->start();
        for (const auto& way : ways) way->finish();
        stream_.synchronize();
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        best = std::min(best, communicator.max(elapsed.count()));
    }
    return best;
}

std::string Transport::name() const {
    if (ranks_ == 1) return "none";
    if (all_linked_) return "ipc";
    return (linked_ ? "ipc+" : "") + std::string(transport_names[static_cast<int>(far_)]);
}

Offset Transport::takeovers() const { return link_ ? link_->takeovers() : 0; }

// Kernels write a short halo into host memory sooner than a copy would start.
Memory Transport::memory_for_outgoing(Offset bytes) const {
    const bool on_host = far_ == TransportKind::staged ? !link_ && bytes <= 64 << 10 : !stream_.on_gpu();
    return on_host ? Memory::staging : memory_for_arrivals();
}

Memory Transport::memory_for_arrivals() const {
    return far_ == TransportKind::mpi && !all_linked_ ? Memory::plain : Memory::device;
}

std::vector<std::unique_ptr<Carrier>> Transport::carriers(const Communicator& communicator, Consignment what,
                                                          Memory outgoing) const {
    std::vector<std::unique_ptr<Carrier>> all;
    const Consignment near =
        link_ ? Consignment{what.outgoing, what.arrived, take_near(*link_, what.out), take_near(*link_, what.in)}
              : Consignment{};
    if (!what.out.empty() || !what.in.empty()) {
        all.push_back(far_ == TransportKind::mpi
                          ? make_direct_carrier(communicator, stream_, what)
                          : make_staged_carrier(communicator, stream_, side_, what, outgoing == Memory::staging));
    }
    if (!near.out.empty() || !near.in.empty()) all.push_back(link_->carrier(near));
    return all;
}

void Transport::make_way() {
    if (link_) link_->finish_parcel();
}

const void* Transport::gather(const void* mine, Offset bytes) {
    meter_.start();
    const void* all = link_->gather(mine, bytes);
    meter_.stop({.reductions = 1});
    return all;
}

}  // namespace halosolve
