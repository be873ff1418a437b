// A queue of work on one device, with that device's memory.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <typeindex>

#include <halosolve/storage/backend.hpp>
#include <halosolve/storage/types.hpp>

namespace halosolve {

struct MemoryUse {
    Offset bytes = 0;        // in device buffers now
    Offset peak_bytes = 0;   // the most since the last reset_peak()
    Offset allocations = 0;  // how many there have been
};

// What reductions work in. Each stream has one.
struct Workspace {
    static constexpr std::size_t partial_bytes = std::size_t{1} << 20;
    static constexpr std::size_t mailbox_bytes = 4096;

    void* partials = nullptr;      // a sum for each block of threads
    void* totals = nullptr;        // a mailbox on the device, for totals that other ranks' kernels add up
    unsigned* arrivals = nullptr;  // counts the blocks that have finished; 0 between kernels
    void* mailbox = nullptr;       // staging memory, where kernels leave totals for the host
    unsigned* bell = nullptr;      // staging memory, which a GPU kernel sets to `ring` after it has left its total
    unsigned ring = 0;
};

// Copies of a Stream are the same stream. Use it from one host thread at a time.
class Stream {
public:
    Stream() = default;  // no stream, as in an empty view
    // A GPU becomes the thread's current CUDA device. Work goes to `native` if given, else to a stream of our own.
    explicit Stream(const Device& device, std::optional<CudaStream> native = std::nullopt);

    const Device& device() const;
    bool on_gpu() const { return device().kind == DeviceKind::gpu; }
    CudaStream native() const;
    const Workspace& workspace() const;
    // The same with a new ring, for the next kernel that leaves a total.
    const Workspace& workspace_to_ring() const;
    bool operator==(const Stream&) const = default;

    // Waits for all queued work.
    void synchronize() const;
    // Waits for that kernel's total, and so for all work before it. That takes 3 us less than synchronize().
    void wait_for_ring() const;
    // Work queued from now on waits until a word of staging memory is 0. On a GPU no kernel runs for that.
    void wait_until_zero(unsigned& gate) const;
    // Returns a function that queues what `work` queues. On a GPU that is one CUDA graph, so `work` runs once, now,
    // and must not allocate or wait. The function must not outlive the stream.
    std::function<void()> capture(const std::function<void()>& work) const;

    void* allocate(Offset count, std::size_t item_bytes, Memory memory) const;
    void release(void* data, Offset bytes, Memory memory) const noexcept;
    MemoryUse memory_use() const;
    void reset_peak() const;
    // Gives the pool's idle memory back, for other processes on the GPU. It waits.
    void trim() const;
    // Allocations that would take device buffers past this total fail.
    void limit_memory(Offset bytes) const;

    // For tests: lowers the number of entries that the steps with 32-bit counters take.
    void limit_entries(Offset entries) const;
    Offset entry_limit() const;

    // Whether `data` is in the memory of this stream's device. A CPU stream takes every pointer for its own.
    bool holds(const void* data) const;
    // Queues a copy between any two memories.
    void copy(void* to, const void* from, Offset bytes) const;
    void zero(void* data, Offset bytes) const;

    // The stream's one T, made as T(stream) on first use: state that higher layers keep for each stream, such as a
    // library handle. It must not hold a copy of the stream, which would then never end.
    template <class T>
    T& attachment() const {
        if (void* found = find_attachment(typeid(T))) return *static_cast<T*>(found);
        return *static_cast<T*>(attach(typeid(T), std::make_shared<T>(*this)));
    }

private:
    friend class Event;
    struct State;
    void* find_attachment(std::type_index type) const;
    void* attach(std::type_index type, std::shared_ptr<void> object) const;

    std::shared_ptr<State> state_;
};

// The end of the work that a stream held when the event was made, or last recorded.
class Event {
public:
    explicit Event(Stream stream);

    void record() { marker_->record(); }
    void wait() const { marker_->wait(); }
    bool done() const { return marker_->reached(); }
    // Work queued on another stream from now on waits for it.
    void hold(const Stream& other) const { marker_->hold(other.native()); }

private:
    Stream stream_;
    std::unique_ptr<Marker> marker_;
};

}  // namespace halosolve
