#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include <halosolve/kernels/for_each.hpp>
#include <halosolve/kernels/primitives.hpp>
#include <halosolve/kernels/primitives_gpu.hpp>

namespace halosolve {
namespace {

#ifdef HALOSOLVE_CUDA
constexpr bool with_cuda = true;
#else
constexpr bool with_cuda = false;
#endif

struct SortRow {
    const Offset* offsets;
    Index* keys;
    Origin* origins;
    std::pair<Index, Origin>* pairs;

    void operator()(Offset row) const {
        const Offset begin = offsets[row], end = offsets[row + 1];
        if (std::is_sorted(keys + begin, keys + end)) return;
        // Among equal keys the origins ascend, so sorting pairs is stable.
        for (Offset e = begin; e < end; ++e) pairs[e] = {keys[e], origins[e]};
        std::sort(pairs + begin, pairs + end);
        for (Offset e = begin; e < end; ++e) std::tie(keys[e], origins[e]) = pairs[e];
    }
};

}  // namespace

void counts_to_offsets(const View<Offset>& array) {
    if constexpr (with_cuda) {
        if (array.stream().on_gpu()) return gpu::counts_to_offsets(array);
    }
    array.data()[array.size() - 1] = 0;
    Offset total = 0;
    for (Offset& count : std::span(array.data(), array.size())) total += std::exchange(count, total);
}

void sort(Buffer<GlobalIndex>& keys) {
    if (keys.empty()) return;
    if constexpr (with_cuda) {
        if (keys.stream().on_gpu()) return gpu::sort(keys);
    }
    const auto [least, most] = std::ranges::minmax(std::span(keys.data(), keys.size()));
    // A radix sort, over the digits in which the keys can differ.
    constexpr int digit_bits = 11;
    Buffer<GlobalIndex> sorted(keys.stream(), keys.size());
    for (int shift = 0; shift < 63 && (most - least) >> shift != 0; shift += digit_bits) {
        const auto digit = [shift, base = least](GlobalIndex key) {
            return (key - base) >> shift & ((1 << digit_bits) - 1);
        };
        std::array<Offset, 1 << digit_bits> next{};
        for (const GlobalIndex key : std::span(keys.data(), keys.size())) ++next[digit(key)];
        std::exclusive_scan(next.begin(), next.end(), next.begin(), Offset{0});
        for (const GlobalIndex key : std::span(keys.data(), keys.size())) sorted.data()[next[digit(key)]++] = key;
        std::swap(keys, sorted);
    }
}

void sort_pairs(Buffer<Index>& keys, Buffer<Origin>& origins, Index largest) {
    if (keys.empty()) return;
    if constexpr (with_cuda) {
        if (keys.stream().on_gpu()) return gpu::sort_pairs(keys, origins, largest);
    }
    // A counting sort.
    auto next = Buffer<Offset>::zeros(keys.stream(), Offset{largest} + 2);
    for (const Index key : std::span(keys.data(), keys.size())) ++next.data()[key];
    counts_to_offsets(next);
    Buffer<Origin> sorted(keys.stream(), keys.size());
    for (Offset e = 0; e < keys.size(); ++e) sorted.data()[next.data()[keys.data()[e]]++] = origins.data()[e];
    origins = std::move(sorted);
    for (Offset key = 0, e = 0; key <= largest; ++key) {
        for (; e < next.data()[key]; ++e) keys.data()[e] = static_cast<Index>(key);
    }
}

void sort_rows(const ConstView<Offset>& offsets, Buffer<Index>& keys, Buffer<Origin>& origins) {
    if (keys.empty()) return;
    if constexpr (with_cuda) {
        if (keys.stream().on_gpu()) return gpu::sort_rows(offsets, keys, origins);
    }
    Buffer<std::pair<Index, Origin>> pairs(keys.stream(), keys.size());
    for_each(keys.stream(), offsets.size() - 1, SortRow{offsets.data(), keys.data(), origins.data(), pairs.data()});
}

}  // namespace halosolve
