#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <vector>

#include <halosolve/distribution/context.hpp>
#include <halosolve/distribution/placement.hpp>
#include <halosolve/halo/takeover.hpp>
#include <halosolve/halo/transport.hpp>
#include <halosolve/kernels/profile_database.hpp>
#include <halosolve/kernels/sums.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// A launcher may not hand it to the others.
std::string variable_on_first_rank(const Communicator& communicator, const char* name) {
    const char* variable = std::getenv(name);
    std::string text = variable ? variable : "";
    communicator.broadcast(text, 0);
    return text;
}

Communication agreed_settings(const Communicator& communicator, Communication settings) {
    if (const std::string name = variable_on_first_rank(communicator, "HALOSOLVE_TRANSPORT"); !name.empty()) {
        const auto* found = std::find(transport_names.begin(), transport_names.end(), name);
        if (found == transport_names.end())
            bad_input_everywhere("HALOSOLVE_TRANSPORT takes auto, ipc, staged or mpi, not '{}'", name);
        settings.transport = static_cast<TransportKind>(found - transport_names.begin());
    }
    if (const std::string text = variable_on_first_rank(communicator, "HALOSOLVE_WATCHDOG"); !text.empty()) {
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), settings.watchdog_seconds);
        if (error != std::errc() || *end != 0 || !(settings.watchdog_seconds >= 0))
            bad_input_everywhere("HALOSOLVE_WATCHDOG takes seconds, or 0 for none, not '{}'", text);
    }
    const auto require = [&](const char* name, double value, double low, double high) {
        communicator.agree([&] {
            if (!(value >= low && value <= high))
                bad_input("{} is from {:g} to {:g}, not {:g}", name, low, high, value);
        });
        if (communicator.max(value) != -communicator.max(-value)) bad_input_everywhere("the ranks differ in {}", name);
    };
    require("transport", static_cast<int>(settings.transport), 0, transport_names.size() - 1);
    require("watchdog_seconds", settings.watchdog_seconds, 0, 1e9);
    require("overlap", settings.overlap ? 1 : 0, 0, 1);
    require("delay_seconds", settings.delay_seconds, 0, 60);
    require("ipc_ranks", settings.ipc_ranks, 1, most_linked_ranks);
    require("inbox_bytes", static_cast<double>(settings.inbox_bytes), 1, 1 << 30);
    require("patience_seconds", settings.patience_seconds.value_or(0), 0, 1);
    return settings;
}

}  // namespace

Context::Context(MPI_Comm comm, DeviceChoice choice, const Communication& settings) : communicator_(comm) {
    set_up(choice, std::nullopt, settings);
}

Context::Context(MPI_Comm comm, CudaStream stream, const Communication& settings) : communicator_(comm) {
    set_up(DeviceChoice::gpu, stream, settings);
}

Context::Context(const Context& whole, Communicator part)
    : communicator_(std::move(part)),
      host_(whole.host_),
      stream_(whole.stream_),
      gpus_(communicator_.sum(stream_.on_gpu() ? 1 : 0)),
      alone_(std::make_shared<std::optional<Context>>()) {
    communicator_.set_transport(
        std::make_shared<Transport>(communicator_, stream_, whole.communicator_.transport().settings()));
}

void Context::set_up(DeviceChoice choice, std::optional<CudaStream> stream, const Communication& given) {
    const Communication settings = agreed_settings(communicator_, given);
    communicator_.watchdog()->seconds = settings.watchdog_seconds;
    const Activity activity(communicator_, "making a context");
    const Communicator node = communicator_.node();
    const int threads = fair_threads(node), ordinal = place_on_gpu(node, choice != DeviceChoice::cpu);
    communicator_.agree([&] {
        default_profiles(node.rank() == 0);  // one warning for each node, if its tuned file is of no use
        alone_ = std::make_shared<std::optional<Context>>();
        stream_ = host_ = Stream(Device::cpu(threads));
        if (choice == DeviceChoice::cpu || (choice != DeviceChoice::gpu && gpu_count() == 0)) return;
        Device gpu = stream ? Device::current_gpu() : Device::gpu(ordinal);
        gpu.host_threads = threads;
        stream_ = Stream(gpu, stream);
    });
    gpus_ = communicator_.sum(stream_.on_gpu() ? 1 : 0);
    if (any_on_gpu() && !all_on_gpus() && communicator_.sum(choice == DeviceChoice::automatic ? 1 : 0) > 0) {
        bad_input_everywhere(
            "{} of the {} ranks have a GPU and rank {} has none, so the GPUs would wait for CPUs; give each rank a "
            "GPU, or ask for the device cpu or mixed",
            gpus_, ranks(), communicator_.sum(First::where(!stream_.on_gpu(), rank())).index);
    }
    communicator_.set_transport(std::make_shared<Transport>(communicator_, stream_, settings));
    if (ranks() > 1) find_groups(node, settings.group);
}

void Context::find_groups(const Communicator& node, std::optional<int> given) {
    struct Key {
        Uuid device;
        Offset group;  // a CPU rank without one is by itself
        bool operator==(const Key&) const = default;
    };
    const Key mine{stream_.device().uuid, given ? *given : stream_.on_gpu() ? 0 : (Offset{1} << 32) + rank()};
    const std::vector<Key> keys = node.all_gather(mine);
    if (communicator_.sum(std::count(keys.begin(), keys.end(), mine) - 1) == 0) return;

    const Communicator group = node.split(static_cast<int>(std::find(keys.begin(), keys.end(), mine) - keys.begin()));
    const std::vector<int> members = group.all_gather(rank());
    const bool gaps = members.back() - members.front() >= group.size(), leads = group.rank() == 0;
    Merging merging{group, std::nullopt, communicator_.sum(gaps ? 1 : 0) == 0};
    Communicator leaders = communicator_.split(leads ? 0 : 1);
    communicator_.agree([&] {
        if (leads) merging.leaders = Context(*this, std::move(leaders));
    });
    merging_ = std::make_shared<Merging>(std::move(merging));
}

Context Context::alone() const {
    if (ranks() == 1) return *this;
    if (!*alone_) *alone_ = Context(*this, communicator_.split(rank()));
    return **alone_;
}

}  // namespace halosolve
