// The values of a sparse product. A group of lanes takes one scalar row of C, and holds it in shared memory. It looks
// up as many rows of B at once as it has lanes, and then adds them in turn, an entry for each lane. So there are no
// atomics, and the order is that of A's row.
#include <halosolve/kernels/launch.hpp>
#include <halosolve/kernels/sparse_product.hpp>

namespace halosolve::gpu {
namespace {

constexpr int block = 128, batch = 4;
constexpr Index exhausted = std::numeric_limits<Index>::max();

// A row of B, and the entry of A that it is multiplied by: its value if it is a scalar, else where its row is.
template <class T, bool Scalar>
struct alignas(16) Term {
    const Index* columns;
    const T* values;
    std::conditional_t<Scalar, T, const T*> a;
    Index length;  // in scalars
};

// The row of C is in shared memory if Near, with its columns padded to `span`, a power of two. Otherwise it is in
// place.
template <class T, bool Scalar, int Lanes, bool Near>
struct RowSum {
    const RightFactor<T>& B;
    int inner, width, stride;  // the last from one block of `sums` to the next
    Term<T, Scalar>* terms;
    const Index* columns;
    T* sums;
    Index span;
    int lane = threadIdx.x % Lanes;

    // Each lane brings one entry of A's row, or null.
    __device__ __forceinline__ void add(Index k, const T* a) const {
        Term<T, Scalar> mine{};
        if (a) {
            const Offset begin = B.pattern.offsets[k];
            mine = {B.pattern.indices + begin,
                    B.block(begin, inner * width),
                    {},
                    static_cast<Index>(B.pattern.offsets[k + 1] - begin) * width};
            if constexpr (Scalar)
                mine.a = *a;
            else
                mine.a = a;
        }
        terms[lane] = mine;
        __syncwarp();
        const Mask present = __ballot_sync(all_lanes, mine.length > 0);
        constexpr Mask first_lanes = Lanes == warp_size ? 1 : all_lanes / ((Mask{1} << Lanes % warp_size) - 1);
#pragma unroll 1
        for (int first = 0; first < Lanes; first += batch) {
            if (present & first_lanes * ((1 << batch) - 1) << first) add_batch(terms + first);
        }
    }

    // Value v of a term, and the column of its block.
    __device__ __forceinline__ T product(const Term<T, Scalar>& term, Index v, Index& column) const {
        const Index f = v / width;
        column = term.columns[f];
        if constexpr (Scalar) {
            return term.a * term.values[v];
        } else {
            const T* b = term.values + Offset{f} * inner * width + (v - f * width);
            T sum{};
            for (int m = 0; m < inner; ++m) sum += term.a[m] * b[m * width];
            return sum;
        }
    }

    template <int N>
    __device__ __forceinline__ void find(const Index (&column)[N], Index (&place)[N]) const {
        for (int u = 0; u < N; ++u) place[u] = Near ? 0 : lower_bound(columns, span, column[u]);
        for (Index half = Near ? span / 2 : 0; half > 0; half /= 2) {
            for (int u = 0; u < N; ++u) place[u] += columns[place[u] + half] <= column[u] ? half : 0;
        }
    }

    // The first value of each term is loaded and looked up before any is added.
    __device__ __forceinline__ void add_batch(const Term<T, Scalar>* some) const {
        Index column[batch]{}, place[batch], length[batch];
        T value[batch]{};
#pragma unroll
        for (int u = 0; u < batch; ++u) {
            const Term<T, Scalar> term = some[u];
            length[u] = term.length;
            if (lane < length[u]) value[u] = product(term, lane, column[u]);
        }
        find(column, place);
#pragma unroll
        for (int u = 0; u < batch; ++u) {
            if (lane < length[u]) at(place[u], lane) += value[u];
#pragma unroll 1
            for (Index v = lane + Lanes; v < length[u]; v += Lanes) {
                Index later[1], where[1];
                const T more = product(some[u], v, later[0]);
                find(later, where);
                at(where[0], v) += more;
            }
            __syncwarp();
        }
    }

    __device__ __forceinline__ T& at(Index place, Index v) const {
        return sums[static_cast<std::conditional_t<Near, int, Offset>>(place) * stride + v % width];
    }
};

// Hands the row's entries to sum.add(), Lanes at a time. `offset` is that of the scalar row in each block.
template <int Lanes, class T, class Sum>
__device__ __forceinline__ void add_row(const BlockRows<T>& A, Index row, bool active, Offset begin, Offset end,
                                        int area, int offset, const Sum& sum) {
    const Offset middle =
        A.owned.slices ? begin + lower_bound(A.pattern.indices + begin, static_cast<Index>(end - begin), 0) : end;
    const Slice slice = active && A.owned.slices ? A.owned.slices[row / warp_size] : Slice{};
    // The plain entries before the owned columns, then the slice's slots, then the other plain entries.
    Offset e = begin;
    for (int part = 0, slot = 0, before = 0; part < (A.owned.slices ? 3 : 1);) {
        const Offset stop = part == 0 ? middle : end;
        if (!__any_sync(all_lanes, part == 1 ? slot < slice.slots() : e < stop)) {
            ++part;
            continue;
        }
        Index k = 0;
        const T* a = nullptr;
        if (part == 1) {
            const Mask mask = slot + sum.lane < slice.slots() ? A.owned.mask_of(slice, slot + sum.lane) : 0;
            int through = count_lanes(mask);
            for (int distance = 1; distance < Lanes; distance *= 2) {
                const int earlier = __shfl_up_sync(all_lanes, through, distance, Lanes);
                through += sum.lane >= distance ? earlier : 0;
            }
            if (has_lane(mask, row % warp_size)) {
                const int at = before + through - count_lanes(mask) + lanes_below(mask, row % warp_size);
                k = A.owned.column_of(slice, slot + sum.lane, at, row);
                a = A.owned.values + slice.values + at;
            }
            before += __shfl_sync(all_lanes, through, Lanes - 1, Lanes);
            slot += Lanes;
        } else {
            if (e + sum.lane < stop) {
                k = A.pattern.indices[e + sum.lane];
                a = A.values + (e + sum.lane) * area + offset;
            }
            e = lesser(stop, e + Lanes);
        }
        sum.add(k, a);
    }
}

// Each group has room for `capacity` blocks. A's have Inner columns and B's Width, or any number if those are 0.
template <class T, int Inner, int Width, int Lanes>
__global__ void __launch_bounds__(block, 8)
    sum_rows(BlockRows<T> A, RightFactor<T> B, BlockRows<T> C, ProductPart part, SubsetView heavy, Index capacity) {
    constexpr bool Scalar = Inner == 1;
    extern __shared__ __align__(16) unsigned char shared[];
    __shared__ Term<T, Scalar> terms[block];
    const int height = Scalar ? 1 : A.height, inner = Inner ? Inner : A.width, width = Width ? Width : B.width;
    const int group = threadIdx.x / Lanes, lane = threadIdx.x % Lanes, area = height * width;
    const Offset task = thread_in_grid() / Lanes;
    const Index row = part.first_row() + static_cast<Index>(task / height);
    bool active = task < Offset{part.row_count(A.rows)} * height && !heavy.contains(row);
    const auto i = static_cast<int>(task % height);
    const bool plain = active && A.pattern.offsets;
    Offset begin = plain ? A.pattern.offsets[row] : 0, end = plain ? A.pattern.offsets[row + 1] : 0;
    part.narrow(A.pattern.indices, begin, end);
    active &= !part.adds || begin < end;
    if (!__any_sync(all_lanes, active)) return;
    const Offset first = active ? C.pattern.offsets[row] : 0;
    const Index count = active ? static_cast<Index>(C.pattern.offsets[row + 1] - first) : 0;
    T* result = C.values + first * area + i * width;
    const auto place = [&](Index v) { return Offset{v / width} * area + v % width; };

    Index span = 1;
    while (span <= capacity && __any_sync(all_lanes, count > span)) span *= 2;
    if (span > capacity) {
        for (Index v = lane; !part.adds && v < count * width; v += Lanes) result[place(v)] = T{};
        const RowSum<T, Scalar, Lanes, false> sum{
            B, inner, width, area, terms + group * Lanes, C.pattern.indices + first, result, count};
        return add_row<Lanes>(A, row, active, begin, end, height * inner, i * inner, sum);
    }
    // One spare element for each group spreads them over the banks.
    T* sums = reinterpret_cast<T*>(shared) + group * (capacity * width + 1);
    Index* columns = reinterpret_cast<Index*>(reinterpret_cast<T*>(shared) + block / Lanes * (capacity * width + 1)) +
                     group * (capacity + 1);
    for (Index k = lane; k < span; k += Lanes) columns[k] = k < count ? C.pattern.indices[first + k] : exhausted;
    for (Index v = lane; v < count * width; v += Lanes) sums[v] = part.adds ? result[place(v)] : T{};
    const RowSum<T, Scalar, Lanes, true> sum{B, inner, width, width, terms + group * Lanes, columns, sums, span};
    add_row<Lanes>(A, row, active, begin, end, height * inner, i * inner, sum);
    __syncwarp();
    for (Index v = lane; v < count * width; v += Lanes) result[place(v)] = sums[v];
}

template <int Inner, int Width, int Lanes, class T>
void start(const ProductPlan& plan, const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C,
           ProductPart part) {
    const auto bytes = [&](Index capacity) {
        return block / Lanes * ((capacity * B.width + 1) * sizeof(T) + (capacity + 1) * sizeof(Index));
    };
    // Room for twice the mean row; or for more, where that costs no occupancy.
    Index capacity = 8;
    while (bytes(2 * capacity) <= (capacity < 2 * plan.entries / A.rows ? 40000 : 14000)) capacity *= 2;
    const auto blocks = static_cast<unsigned>(ceil_div(Offset{part.row_count(A.rows)} * A.height * Lanes, block));
    const SubsetView heavy = A.owned.slices ? SubsetView{} : plan.heavy.rows.view();  // their terms name plain entries
    sum_rows<T, Inner, Width, Lanes>
        <<<blocks, block, bytes(capacity), plan.stream.native()>>>(A, B, C, part, heavy, capacity);
    check_cuda(cudaGetLastError(), "launch a kernel");
    if (heavy.masks) sum_heavy_rows(plan, A, B, C, part);
}

}  // namespace

// Enough lanes for most rows of B; all 32 where the rows are too few to fill the GPU anyway.
template <class T>
void product_values(const ProductPlan& plan, const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C,
                    ProductPart part) {
    if (plan.entries == 0 || part.first == part.last) return;
    const double wanted = A.rows < 4096 ? warp_size : B.mean_row * B.width;
    if constexpr (std::is_same_v<T, double>) {  // only multigrid has blocks, most often those of elasticity
        if (A.width == 3 && B.width == 3) return start<3, 3, 16>(plan, A, B, C, part);
        if (A.width == 3 && B.width == 6) return start<3, 6, warp_size>(plan, A, B, C, part);
        if (A.width == 6 && B.width == 6) return start<6, 6, warp_size>(plan, A, B, C, part);
        if (A.area() > 1 || B.width > 1) return start<0, 0, 16>(plan, A, B, C, part);
        if (wanted > 3.8 && wanted <= 6.5) return start<1, 1, 8>(plan, A, B, C, part);
        if (wanted > 14.5) return start<1, 1, warp_size>(plan, A, B, C, part);
    }
    wanted <= 3.8 ? start<1, 1, 4>(plan, A, B, C, part) : start<1, 1, 16>(plan, A, B, C, part);
}

#define INSTANTIATE(T)                                                                                                \
    template void product_values(const ProductPlan&, const BlockRows<T>&, const RightFactor<T>&, const BlockRows<T>&, \
                                 ProductPart);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve::gpu
