#include <algorithm>
#include <atomic>
#include <chrono>
#include <limits>
#include <utility>
#include <vector>

#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/stream.hpp>

namespace halosolve {
namespace {

std::unique_ptr<Backend> make_backend([[maybe_unused]] const Device& device,
                                      [[maybe_unused]] std::optional<CudaStream> native) {
#ifdef HALOSOLVE_CUDA
    if (device.kind == DeviceKind::gpu) return make_gpu_backend(device, native);
#endif
    return make_cpu_backend();
}

}  // namespace

struct Stream::State {
    Device device;
    std::unique_ptr<Backend> backend;
    Workspace workspace;
    MemoryUse use;
    Offset limit = std::numeric_limits<Offset>::max(), entry_limit = limit;
    std::vector<std::pair<std::type_index, std::shared_ptr<void>>> attachments;

    ~State() {
        attachments.clear();
        if (workspace.partials) backend->release(workspace.partials, Memory::device);
        if (workspace.mailbox) backend->release(workspace.mailbox, Memory::staging);
    }
};

Stream::Stream(const Device& device, std::optional<CudaStream> native) : state_(std::make_shared<State>()) {
    state_->device = device;
    state_->backend = make_backend(device, native);
    Workspace& space = state_->workspace;
    space.partials = state_->backend->allocate(Workspace::partial_bytes + Workspace::mailbox_bytes + sizeof(unsigned),
                                               Memory::device);
    space.mailbox = state_->backend->allocate(Workspace::mailbox_bytes + sizeof(unsigned), Memory::staging);
    if (!space.partials || !space.mailbox) system_failure("out of memory on the {}", device.name);
    space.totals = static_cast<char*>(space.partials) + Workspace::partial_bytes;
    space.arrivals = static_cast<unsigned*>(space.totals) + Workspace::mailbox_bytes / sizeof(unsigned);
    space.bell = static_cast<unsigned*>(space.mailbox) + Workspace::mailbox_bytes / sizeof(unsigned);
    *space.bell = 0;
    zero(space.arrivals, sizeof(unsigned));
}

const Device& Stream::device() const {
    if (!state_) bad_input("an array that was never given a stream, or was moved from, cannot be used");
    return state_->device;
}

CudaStream Stream::native() const { return state_->backend->native(); }
const Workspace& Stream::workspace() const { return state_->workspace; }
void Stream::synchronize() const { state_->backend->synchronize(); }
void Stream::wait_until_zero(unsigned& gate) const { state_->backend->wait_until_zero(gate); }
void Stream::trim() const { state_->backend->trim(); }

const Workspace& Stream::workspace_to_ring() const {
    ++state_->workspace.ring;
    return state_->workspace;
}

// A kernel that has failed never rings, so after a while the driver takes over the waiting.
void Stream::wait_for_ring() const {
    const std::atomic_ref bell(*state_->workspace.bell);
    const auto patience = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
    while (bell.load(std::memory_order_acquire) != state_->workspace.ring) {
        if (std::chrono::steady_clock::now() > patience) return synchronize();
    }
}

std::function<void()> Stream::capture(const std::function<void()>& work) const {
    return state_->backend->capture(work);
}

void* Stream::allocate(Offset count, std::size_t item_bytes, Memory memory) const {
    if (count < 0) bad_input("an array cannot have {} elements", count);
    if (count == 0) return nullptr;
    MemoryUse& use = state_->use;
    const auto item = static_cast<Offset>(item_bytes);
    const bool counted = memory != Memory::staging;
    const Offset room = counted ? state_->limit - use.bytes : std::numeric_limits<Offset>::max();
    void* data = count <= room / item ? state_->backend->allocate(count * item, memory) : nullptr;
    if (!data) {
        system_failure("out of memory on the {}: no room for {:.1f} MB beside the {:.1f} MB in use", device().name,
                       static_cast<double>(count) * static_cast<double>(item) / 1e6,
                       static_cast<double>(use.bytes) / 1e6);
    }
    ++use.allocations;
    if (counted) use.bytes += count * item;
    use.peak_bytes = std::max(use.peak_bytes, use.bytes);
    return data;
}

void Stream::release(void* data, Offset bytes, Memory memory) const noexcept {
    if (!data) return;
    state_->backend->release(data, memory);
    if (memory != Memory::staging) state_->use.bytes -= bytes;
}

MemoryUse Stream::memory_use() const { return state_->use; }
void Stream::reset_peak() const { state_->use.peak_bytes = state_->use.bytes; }
void Stream::limit_memory(Offset bytes) const { state_->limit = bytes; }
void Stream::limit_entries(Offset entries) const { state_->entry_limit = entries; }
Offset Stream::entry_limit() const { return state_->entry_limit; }
bool Stream::holds(const void* data) const { return state_->backend->holds(data); }

void Stream::copy(void* to, const void* from, Offset bytes) const {
    if (bytes > 0) state_->backend->copy(to, from, bytes);
}

void Stream::zero(void* data, Offset bytes) const {
    if (bytes > 0) state_->backend->zero(data, bytes);
}

void* Stream::find_attachment(std::type_index type) const {
    for (const auto& [key, object] : state_->attachments) {
        if (key == type) return object.get();
    }
    return nullptr;
}

void* Stream::attach(std::type_index type, std::shared_ptr<void> object) const {
    return state_->attachments.emplace_back(type, std::move(object)).second.get();
}

Event::Event(Stream stream) : stream_(std::move(stream)), marker_(stream_.state_->backend->make_marker()) { record(); }

}  // namespace halosolve
