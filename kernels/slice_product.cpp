#include <halosolve/kernels/slice_product.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

// Adds one slot to the lanes' sums; operand(lane, at) is the x that goes with entry `at` of the slot.
template <class V, class T, class Operand>
inline void add_slot(Mask mask, const V* __restrict values, Operand operand, T* __restrict sums) {
    if (mask == all_lanes) {
        for (int lane = 0; lane < warp_size; ++lane) sums[lane] += static_cast<T>(values[lane]) * operand(lane, lane);
        return;
    }
    for (int at = 0; mask != 0; mask &= mask - 1, ++at) {
        const int lane = std::countr_zero(mask);
        sums[lane] += static_cast<T>(values[at]) * operand(lane, at);
    }
}

}  // namespace

template <class V, class T>
void multiply_slices(const SlicedView<V>& A, Offset first, Offset count, const T* __restrict x, T* __restrict sums) {
    for (Offset s = first; s < first + count; ++s, sums += warp_size) {
        const Slice slice = A.borrowing[s];
        const Index* words = A.pattern + slice.pattern;
        const V* values = A.values + slice.values;
        const Index* pages = words + slice.pages_begin();
        const Index* columns = words + slice.columns_begin();
        const auto* codes = reinterpret_cast<const PagedColumn*>(columns);
        for (int lane = 0; lane < warp_size; ++lane) sums[lane] = T{};
        for (Offset slot = 0, at = 0; slot < static_cast<Offset>(slice.slots); ++slot) {
            const auto mask = static_cast<Mask>(words[slice.kind() == SliceKind::diagonals ? 2 * slot + 1 : slot]);
            if (slice.kind() == SliceKind::diagonals) {
                const Offset start = s * warp_size + words[2 * slot];
                add_slot(
                    mask, values + at, [&](int lane, int) { return x[start + lane]; }, sums);
            } else if (slice.kind() == SliceKind::paged) {
                add_slot(
                    mask, values + at, [&](int, int k) { return x[pages[codes[at + k] >> page_bits] + codes[at + k]]; },
                    sums);
            } else {
                add_slot(
                    mask, values + at, [&](int, int k) { return x[columns[at + k]]; }, sums);
            }
            at += count_lanes(mask);
        }
    }
}

#define INSTANTIATE(T) template void multiply_slices(const SlicedView<T>&, Offset, Offset, const T*, T*);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
