// The pattern of a sparse product. A row is a merge of B's rows, whose cursors stay in registers; a row of A that is
// too long for that, or heavy, is sorted instead.
#include <halosolve/kernels/product_terms.cuh>
#include <halosolve/kernels/sparse_product.hpp>

namespace halosolve::gpu {
namespace {

constexpr int block = 128, cursors = 8;
constexpr Index longest_merged = cursors * warp_size;
constexpr Index exhausted = std::numeric_limits<Index>::max();

template <class... Parameters>
void start(void (*kernel)(Parameters...), const Stream& stream, Offset threads, As<Parameters>... arguments) {
    if (threads == 0) return;
    kernel<<<static_cast<unsigned>(ceil_div(threads, block)), block, 0, stream.native()>>>(arguments...);
    check_cuda(cudaGetLastError(), "launch a kernel");
}

// Takes the rows of A whose length is from `shortest` to what 2^shift lanes can hold. It counts each into `offsets`, or
// with `indices` writes it.
__global__ void __launch_bounds__(block) merge_rows(Index rows, PatternRows A, PatternRows B, SubsetView heavy,
                                                    int shift, Index shortest, Offset* offsets, Index* indices) {
    const int lanes = 1 << shift, lane = threadIdx.x & (lanes - 1);
    const Offset row = thread_in_grid() >> shift, first = row < rows ? A.offsets[row] : 0;
    const Offset length = row < rows ? A.offsets[row + 1] - first : -1;
    const bool mine = length >= shortest && length <= cursors * lanes && !heavy.contains(row);
    if (!__any_sync(all_lanes, mine)) return;

    const Index* at[cursors];
    Index left[cursors], next[cursors];
#pragma unroll
    for (int c = 0; c < cursors; ++c) {
        const bool used = mine && c * lanes + lane < length;
        const Index k = used ? A.indices[first + c * lanes + lane] : 0;
        const Offset begin = used ? B.offsets[k] : 0;
        left[c] = used ? static_cast<Index>(B.offsets[k + 1] - begin) : 0;
        at[c] = B.indices + begin;
        next[c] = left[c] > 0 ? *at[c] : exhausted;
    }
    Index* written = indices && mine ? indices + offsets[row] : nullptr;
    Index count = 0;
    for (Index previous = exhausted;;) {
        Index least = next[0];
#pragma unroll
        for (int c = 1; c < cursors; ++c) least = min(least, next[c]);
        for (int flip = 1; flip < lanes; flip *= 2) least = min(least, __shfl_xor_sync(all_lanes, least, flip));
        if (__all_sync(all_lanes, least == exhausted)) break;
        if (least == exhausted) continue;
#pragma unroll
        for (int c = 0; c < cursors; ++c) {
            if (next[c] == least) next[c] = --left[c] > 0 ? *++at[c] : exhausted;
        }
        if (least == previous) continue;
        if (written && lane == 0) written[count] = least;
        previous = least;
        ++count;
    }
    if (!indices && mine && lane == 0) offsets[row] = count;
}

// Counts the rows of A that need 1, 2, 4, ... 32 lanes, and more; and last, those of A and B that may be heavy.
struct ClassifyRow {
    const Offset *offsets, *offsets_of_b;
    Offset rows, rows_of_b;

    HALOSOLVE_HD Sums<Index, 8> operator()(Offset row) const {
        const Offset length = row < rows ? offsets[row + 1] - offsets[row] : 0;
        Sums<Index, 8> census{};
        for (int shift = 0; shift < 7 && row < rows; ++shift)
            census[shift] =
                (shift == 0 || length > (cursors << shift) / 2) && (shift == 6 || length <= cursors << shift);
        census[7] = length > HeavyRows::longest_left ||
                    (row < rows_of_b && offsets_of_b[row + 1] - offsets_of_b[row] > HeavyRows::longest_right);
        return census;
    }
};

// A term's key is its row, then its column.
struct WriteKey {
    Index first_column;
    GlobalIndex* keys;

    HALOSOLVE_HD void operator()(Offset number, ProductTerm term) const {
        keys[number] = term.row << 32 | (term.column - first_column);
    }
};

// The distinct keys of all long and heavy rows, ascending.
Buffer<GlobalIndex> sort_long_rows(const ProductPlan& plan, const ProductFactors& factors) {
    const Stream& stream = plan.stream;
    const ChosenRows chosen{factors.A.offsets, factors.rows, longest_merged, plan.heavy.rows.view()};
    const ProductTerms terms(stream, chosen, factors.entries_of_a, factors.A, factors.B);
    Buffer<GlobalIndex> keys(stream, terms.size());
    if (keys.empty()) return keys;
    terms.each(WriteKey{plan.first_column, keys.data()});
    halosolve::sort(keys);
    return compact<GlobalIndex>(stream, keys.size(), select(stream, keys.size(), StartsRun<GlobalIndex>{keys.data()}),
                                ElementOf<GlobalIndex>{keys.data()});
}

// The last key of each row counts it, or with `indices` every key is written.
struct TakeKey {
    const GlobalIndex* keys;
    Offset count;
    Index first_column;
    Offset* offsets;
    Index* indices;

    HALOSOLVE_HD void operator()(Offset i) const {
        const Offset row = keys[i] >> 32, k = i - lower_bound(keys, count, row << 32);
        if (indices) {
            indices[offsets[row] + k] = static_cast<Index>(keys[i] & 0xFFFFFFFF) + first_column;
        } else if (i + 1 == count || keys[i + 1] >> 32 != row) {
            offsets[row] = k + 1;
        }
    }
};

struct ReadTotal {
    const Offset* total;
    HALOSOLVE_HD Offset operator()(Offset /*i*/) const { return *total; }
};

}  // namespace

void product_pattern(ProductPlan& plan, const ProductFactors& factors, CsrPattern& C) {
    const Stream& stream = plan.stream;
    const Index rows = factors.rows;
    C.offsets.clear();
    if (rows == 0) return;
    const Offset rows_of_b = factors.offsets_of_b.size() - 1;
    const auto census = for_each(stream, greater<Offset>(rows, rows_of_b),
                                 ClassifyRow{factors.A.offsets, factors.offsets_of_b.data(), rows, rows_of_b});
    if (census[7] > 0) find_heavy_rows(plan, factors);
    // Enough lanes for nine rows in ten, or for all where rows are too few to fill the GPU. The rest get a second pass.
    int usual = 0, most = 0;
    Offset seen = 0;
    for (int shift = 0; shift < 6; seen += census[shift++]) {
        if (census[shift] == 0) continue;
        most = shift;
        if (10 * seen < Offset{9} * rows || rows < 32768) usual = shift;
    }
    const Buffer<GlobalIndex> keys =
        census[6] + plan.heavy.rows.size > 0 ? sort_long_rows(plan, factors) : Buffer<GlobalIndex>();
    const auto pass = [&](Index* indices) {
        Offset* offsets = C.offsets.data();
        const auto merge = [&](int shift, Index shortest) {
            start(merge_rows, stream, Offset{rows} << shift, rows, factors.A, factors.B, plan.heavy.rows.view(), shift,
                  shortest, offsets, indices);
        };
        merge(usual, 0);
        if (most > usual) merge(most, (cursors << usual) + 1);
        for_each(stream, keys.size(), TakeKey{keys.data(), keys.size(), plan.first_column, offsets, indices});
    };
    pass(nullptr);
    counts_to_offsets(C.offsets);
    plan.entries = for_each(stream, 1, ReadTotal{C.offsets.data() + rows});
    C.indices = Buffer<Index>(stream, plan.entries);
    if (plan.entries > 0) pass(C.indices.data());
    sort_heavy_terms(plan, factors, {C.offsets.data(), C.indices.data()});
}

}  // namespace halosolve::gpu
