// The pattern of a sparse product. A row is a merge of B's rows, whose cursors stay in registers; a row of A that is
// too long for that is sorted instead.
#include <halosolve/kernels/select.hpp>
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
__global__ void __launch_bounds__(block)
    merge_rows(Index rows, PatternRows A, PatternRows B, int shift, Index shortest, Offset* offsets, Index* indices) {
    const int lanes = 1 << shift, lane = threadIdx.x & (lanes - 1);
    const Offset row = thread_in_grid() >> shift, first = row < rows ? A.offsets[row] : 0;
    const Offset length = row < rows ? A.offsets[row + 1] - first : -1;
    const bool mine = length >= shortest && length <= cursors * lanes;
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

// Counts the rows that need 1, 2, 4, ... 32 lanes, and more.
struct ClassifyRow {
    const Offset* offsets;

    HALOSOLVE_HD Sums<Index, 7> operator()(Offset row) const {
        const Offset length = offsets[row + 1] - offsets[row];
        Sums<Index, 7> census{};
        for (int shift = 0; shift < 7; ++shift)
            census[shift] =
                (shift == 0 || length > (cursors << shift) / 2) && (shift == 6 || length <= cursors << shift);
        return census;
    }
};

struct InLongRow {
    const Offset* offsets;
    Offset rows;

    HALOSOLVE_HD Offset row_of(Offset e) const { return lower_bound(offsets, rows, e + 1) - 1; }
    HALOSOLVE_HD bool operator()(Offset e) const {
        const Offset row = row_of(e);
        return offsets[row + 1] - offsets[row] > longest_merged;
    }
};

// A term's key is its row, then its column.
struct LongTerms {
    InLongRow find;
    const Offset* entries;  // of A
    PatternRows A, B;
    Index first_column;
    Offset* starts;
    GlobalIndex* keys;  // null to count the terms

    HALOSOLVE_HD void operator()(Offset i) const {
        const Index k = A.indices[entries[i]];
        const Offset begin = B.offsets[k], count = B.offsets[k + 1] - begin, row = find.row_of(entries[i]);
        if (!keys) return warp::once([&] { starts[i] = count; });
        warp::sum(count, [&](Offset f) { keys[starts[i] + f] = row << 32 | (B.indices[begin + f] - first_column); });
    }
};

struct Differs {
    const GlobalIndex* keys;
    HALOSOLVE_HD bool operator()(Offset i) const { return i == 0 || keys[i] != keys[i - 1]; }
};

// The distinct keys of all long rows, ascending.
Buffer<GlobalIndex> sort_long_rows(const ProductPlan& plan, Index rows, PatternRows A, PatternRows B) {
    const Stream& stream = plan.stream;
    const Offset all = ConstView<Offset>(stream, A.offsets, Offset{rows} + 1).at(rows);
    const InLongRow find{A.offsets, rows};
    const Buffer<Offset> entries = compact<Offset>(stream, all, select(stream, all, find), TheIndex{});
    Buffer<Offset> starts(stream, entries.size() + 1);
    LongTerms terms{find, entries.data(), A, B, plan.first_column, starts.data(), nullptr};
    for_each_warp(stream, entries.size(), terms);
    counts_to_offsets(starts);
    Buffer<GlobalIndex> keys(stream, starts.at(entries.size()));
    if (keys.empty()) return keys;
    terms.keys = keys.data();
    for_each_warp(stream, entries.size(), terms);
    halosolve::sort(keys);
    return compact<GlobalIndex>(stream, keys.size(), select(stream, keys.size(), Differs{keys.data()}),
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

void product_pattern(ProductPlan& plan, Index rows, PatternRows A, PatternRows B, CsrPattern& C) {
    const Stream& stream = plan.stream;
    C.offsets.clear();
    if (rows == 0) return;
    const auto census = for_each(stream, rows, ClassifyRow{A.offsets});
    // Enough lanes for nine rows in ten, or for all where rows are too few to fill the GPU. The rest get a second pass.
    int usual = 0, most = 0;
    Offset seen = 0;
    for (int shift = 0; shift < 6; seen += census[shift++]) {
        if (census[shift] == 0) continue;
        most = shift;
        if (10 * seen < Offset{9} * rows || rows < 32768) usual = shift;
    }
    const Buffer<GlobalIndex> keys = census[6] > 0 ? sort_long_rows(plan, rows, A, B) : Buffer<GlobalIndex>();
    const auto pass = [&](Index* indices) {
        Offset* offsets = C.offsets.data();
        start(merge_rows, stream, Offset{rows} << usual, rows, A, B, usual, 0, offsets, indices);
        if (most > usual)
            start(merge_rows, stream, Offset{rows} << most, rows, A, B, most, (cursors << usual) + 1, offsets, indices);
        for_each(stream, keys.size(), TakeKey{keys.data(), keys.size(), plan.first_column, offsets, indices});
    };
    pass(nullptr);
    counts_to_offsets(C.offsets);
    plan.entries = for_each(stream, 1, ReadTotal{C.offsets.data() + rows});
    C.indices = Buffer<Index>(stream, plan.entries);
    if (plan.entries > 0) pass(C.indices.data());
}

}  // namespace halosolve::gpu
