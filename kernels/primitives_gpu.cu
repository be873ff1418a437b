#include <algorithm>
#include <bit>

#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include <halosolve/kernels/primitives_gpu.hpp>
#include <halosolve/storage/cuda_check.hpp>

namespace halosolve::gpu {
namespace {

// CUB says how much scratch it needs when called with none.
template <class Call>
void with_scratch(const Stream& stream, const char* action, Call call) {
    std::size_t bytes = 0;
    check_cuda(call(nullptr, bytes), action);
    Buffer<char> scratch(stream, std::max<Offset>(1, static_cast<Offset>(bytes)));
    check_cuda(call(scratch.data(), bytes), action);
}

// A buffer and a spare, between which a sort moves. The buffer ends up as whichever has the result.
template <class T>
class PingPong {
public:
    explicit PingPong(Buffer<T>& buffer)
        : buffer_(buffer), spare_(buffer.stream(), buffer.size()), both_(buffer.data(), spare_.data()) {}
    ~PingPong() {
        if (both_.Current() != buffer_.data()) buffer_ = std::move(spare_);
    }
    cub::DoubleBuffer<T>& both() { return both_; }

private:
    Buffer<T>& buffer_;
    Buffer<T> spare_;
    cub::DoubleBuffer<T> both_;
};

constexpr int scan_threads = 512, scan_items = 8;

// The last count is not read.
__global__ void __launch_bounds__(scan_threads) scan_in_one_block(Offset* array, int size) {
    using Scan = cub::BlockScan<Offset, scan_threads>;
    __shared__ Scan::TempStorage storage;
    Offset before = 0;
    for (int tile = 0; tile < size; tile += scan_threads * scan_items) {
        const int first = tile + static_cast<int>(threadIdx.x) * scan_items;
        Offset items[scan_items], total = 0;
        for (int k = 0; k < scan_items; ++k) items[k] = first + k < size - 1 ? array[first + k] : 0;
        Scan(storage).ExclusiveSum(items, items, total);
        for (int k = 0; k < scan_items; ++k) {
            if (first + k < size) array[first + k] = before + items[k];
        }
        before += total;
        __syncthreads();
    }
}

}  // namespace

void counts_to_offsets(const View<Offset>& array) {
    const Stream& stream = array.stream();
    // For a short array the time is that of the launches, of which the general way takes three.
    if (array.size() <= 3 * scan_threads * scan_items) {
        scan_in_one_block<<<1, scan_threads, 0, stream.native()>>>(array.data(), static_cast<int>(array.size()));
        return check_cuda(cudaGetLastError(), "scan");
    }
    stream.zero(array.data() + array.size() - 1, sizeof(Offset));
    with_scratch(stream, "scan", [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, array.data(), array.data(), array.size(), stream.native());
    });
}

void sort(Buffer<GlobalIndex>& keys) {
    PingPong moving(keys);
    with_scratch(keys.stream(), "sort", [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, moving.both(), keys.size(), 0, 64,
                                              keys.stream().native());
    });
}

void sort_pairs(Buffer<Index>& keys, Buffer<Origin>& origins, Index largest) {
    PingPong moving_keys(keys);
    PingPong moving_origins(origins);
    const int bits = std::max<int>(1, std::bit_width(static_cast<unsigned>(largest)));
    with_scratch(keys.stream(), "sort", [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, moving_keys.both(), moving_origins.both(), keys.size(),
                                               0, bits, keys.stream().native());
    });
}

void sort_rows(const ConstView<Offset>& offsets, Buffer<Index>& keys, Buffer<Origin>& origins) {
    PingPong moving_keys(keys);
    PingPong moving_origins(origins);
    with_scratch(keys.stream(), "sort rows", [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceSegmentedSort::StableSortPairs(scratch, bytes, moving_keys.both(), moving_origins.both(),
                                                         keys.size(), offsets.size() - 1, offsets.data(),
                                                         offsets.data() + 1, keys.stream().native());
    });
}

}  // namespace halosolve::gpu
