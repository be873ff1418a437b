#include <bit>
#include <cstdint>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include <halosolve/storage/backend.hpp>
#include <halosolve/storage/bulk_copy.hpp>
#include <halosolve/storage/driver_call.hpp>

namespace halosolve {
namespace {

using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;
using OwnedPool = Owned<cudaMemPool_t, cudaMemPoolDestroy>;
using OwnedGraph = Owned<cudaGraph_t, cudaGraphDestroy>;

OwnedStream make_stream() {
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    return OwnedStream(stream);
}

// A pool of our own, which keeps what is released, leaves the settings of the caller's default pool alone.
OwnedPool make_pool(int ordinal) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = ordinal;
    cudaMemPool_t created = nullptr;
    check_cuda(cudaMemPoolCreate(&created, &properties), "create a memory pool");
    OwnedPool pool(created);
    std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
    check_cuda(cudaMemPoolSetAttribute(created, cudaMemPoolAttrReleaseThreshold, &keep), "set up a memory pool");
    return pool;
}

void* unless_out_of_memory(cudaError_t status, void* const& data) {
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        return nullptr;
    }
    check_cuda(status, "allocate memory");
    return data;
}

cudaError_t pin(void** data, std::size_t bytes) { return cudaHostAlloc(data, bytes, cudaHostAllocMapped); }

// Memory from outside the pool takes about a millisecond to get, and a multigrid makes a hundred exchanges. So small
// arrays are cut from slabs, in sizes that are powers of two, and are kept for reuse.
template <cudaError_t (*Get)(void**, std::size_t), cudaError_t (*Free)(void*)>
class SlabPool {
public:
    void* allocate(std::size_t bytes) {
        if (bytes > slab / 2) return get(bytes);
        bytes = std::bit_ceil(std::max<std::size_t>(bytes, 256));
        void* data = nullptr;
        if (const auto found = idle_.find(bytes); found != idle_.end()) {
            data = idle_.extract(found).mapped();
        } else {
            if (used_ + bytes > slab) {
                void* fresh = get(slab);
                if (!fresh) return nullptr;
                slabs_.emplace_back(fresh);
                used_ = 0;
            }
            data = static_cast<char*>(slabs_.back().get()) + std::exchange(used_, used_ + bytes);
        }
        sizes_[data] = bytes;
        return data;
    }

    void release(void* data) {
        const auto known = sizes_.find(data);
        if (known == sizes_.end()) {
            Free(data);
        } else {
            idle_.emplace(known->second, data);
        }
    }

private:
    static void* get(std::size_t bytes) {
        void* data = nullptr;
        return unless_out_of_memory(Get(&data, bytes), data);
    }

    static constexpr std::size_t slab = std::size_t{8} << 20;
    std::vector<Owned<void*, Free>> slabs_;
    std::size_t used_ = slab;  // of the last
    std::map<void*, std::size_t> sizes_;
    std::multimap<std::size_t, void*> idle_;
};

cudaMemoryType type_of(const void* data) {
    cudaPointerAttributes attributes{};
    check_cuda(cudaPointerGetAttributes(&attributes, data), "look up a pointer");
    return attributes.type;
}

class GpuMarker final : public Marker {
public:
    explicit GpuMarker(const Backend& backend) : backend_(backend) {}

    void record() override { check_cuda(cudaEventRecord(event_.get(), backend_.native()), "record an event"); }
    void wait() const override { check_cuda(cudaEventSynchronize(event_.get()), "finish the queued work"); }
    bool reached() const override {
        const cudaError_t status = cudaEventQuery(event_.get());
        if (status != cudaErrorNotReady) check_cuda(status, "finish the queued work");
        return status == cudaSuccess;
    }
    void hold(CudaStream other) const override {
        check_cuda(cudaStreamWaitEvent(other, event_.get()), "join two streams");
    }

private:
    const Backend& backend_;
    OwnedEvent event_ = make_event();
};

class GpuBackend final : public Backend {
public:
    GpuBackend(const Device& device, std::optional<CudaStream> given)
        : ordinal_(device.ordinal),
          host_threads_(device.host_threads),
          own_(given ? nullptr : make_stream()),
          stream_(given.value_or(own_.get())),
          pool_(make_pool(ordinal_)) {}

    void* allocate(std::size_t bytes, Memory memory) override {
        if (memory == Memory::staging) return pinned_.allocate(bytes);
        if (memory == Memory::plain) return plain_.allocate(bytes);
        void* data = nullptr;
        return unless_out_of_memory(cudaMallocFromPoolAsync(&data, bytes, pool_.get(), stream_), data);
    }

    void release(void* data, Memory memory) noexcept override {
        if (memory == Memory::device) {
            cudaFreeAsync(data, stream_);
        } else {
            cudaStreamSynchronize(stream_);
            memory == Memory::plain ? plain_.release(data) : pinned_.release(data);
        }
    }

    void copy(void* to, const void* from, std::size_t bytes) override {
        if (host_threads_ > 1 && bytes >= BulkCopy::least_bytes) {
            const auto types = std::pair(type_of(from), type_of(to));
            if (types == std::pair(cudaMemoryTypeUnregistered, cudaMemoryTypeDevice))
                return bulk().upload(to, from, bytes, stream_);
            if (types == std::pair(cudaMemoryTypeDevice, cudaMemoryTypeUnregistered))
                return bulk().download(to, from, bytes, stream_);
        }
        check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy memory");
    }

    void zero(void* data, std::size_t bytes) override {
        check_cuda(cudaMemsetAsync(data, 0, bytes, stream_), "clear memory");
    }

    bool holds(const void* data) const override {
        cudaPointerAttributes attributes{};
        check_cuda(cudaPointerGetAttributes(&attributes, data), "look up a pointer");
        return attributes.type == cudaMemoryTypeManaged ||
               (attributes.type == cudaMemoryTypeDevice && attributes.device == ordinal_);
    }

    void synchronize() override { check_cuda(cudaStreamSynchronize(stream_), "finish the queued work"); }
    void wait_until_zero(unsigned& gate) override {
        const auto address = reinterpret_cast<CUdeviceptr>(&gate);
        check_driver(HALOSOLVE_DRIVER(cuStreamWaitValue32)(stream_, address, 0, CU_STREAM_WAIT_VALUE_EQ),
                     "queue a wait");
    }
    void trim() override {
        synchronize();
        check_cuda(cudaMemPoolTrimTo(pool_.get(), 0), "give memory back");
    }
    std::unique_ptr<Marker> make_marker() override { return std::make_unique<GpuMarker>(*this); }
    CudaStream native() const override { return stream_; }

    // Records on the side stream, since the caller's may be the default stream, which cannot be captured.
    std::function<void()> capture(const std::function<void()>& work) override {
        check_cuda(cudaStreamBeginCapture(side_.get(), cudaStreamCaptureModeThreadLocal), "start a graph");
        cudaStream_t usual = std::exchange(stream_, side_.get());
        std::exception_ptr failure;
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
        }
        stream_ = usual;
        cudaGraph_t captured = nullptr;
        const cudaError_t status = cudaStreamEndCapture(side_.get(), &captured);
        const OwnedGraph graph(captured);
        if (failure) std::rethrow_exception(failure);
        check_cuda(status, "record a graph");

        cudaGraphExec_t ready = nullptr;
        check_cuda(cudaGraphInstantiate(&ready, captured, 0), "prepare a graph");
        return [this, replay = std::shared_ptr<CUgraphExec_st>(ready, cudaGraphExecDestroy)] {
            check_cuda(cudaGraphLaunch(replay.get(), stream_), "launch a graph");
        };
    }

private:
    BulkCopy& bulk() {
        if (bulk_) return *bulk_;
        std::array<void*, BulkCopy::chunks> chunks{};
        for (void*& chunk : chunks) {
            chunk = pinned_.allocate(BulkCopy::chunk_bytes);
            if (!chunk) throw Error(Cause::system, "out of pinned host memory");
        }
        return bulk_.emplace(chunks, host_threads_);
    }

    int ordinal_, host_threads_;
    OwnedStream own_;
    cudaStream_t stream_;
    OwnedStream side_ = make_stream();
    OwnedPool pool_;
    SlabPool<pin, cudaFreeHost> pinned_;
    SlabPool<cudaMalloc, cudaFree> plain_;
    std::optional<BulkCopy> bulk_;
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(const Device& device, std::optional<CudaStream> stream) {
    check_cuda(cudaSetDevice(device.ordinal), "select the GPU");
    return std::make_unique<GpuBackend>(device, stream);
}

}  // namespace halosolve
