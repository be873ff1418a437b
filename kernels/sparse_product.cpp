// Gustavson's algorithm: each thread marks the columns of its current row in a dense array.
#include <algorithm>
#include <cstring>

#include <halosolve/kernels/primitives.hpp>
#include <halosolve/kernels/sparse_product.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

int threads_for(const ProductPlan& plan, Index rows) { return rows < 1024 ? 1 : plan.stream.device().units; }

// Calls work(thread, first row, last row, marks) in each thread, with its marks indexed by column.
template <class Work>
void in_threads(ProductPlan& plan, Index rows, Work work) {
    const int threads = threads_for(plan, rows);
#pragma omp parallel for schedule(static, 1) num_threads(threads)
    for (Offset thread = 0; thread < threads; ++thread) {
        work(thread, static_cast<Index>(rows * thread / threads), static_cast<Index>(rows * (thread + 1) / threads),
             plan.marks.data() + thread * plan.columns - plan.first_column);
    }
}

// Lists a row's columns in the order that they are met, and one more element. With Keep off it only counts them.
template <bool Keep>
Index list_row(PatternRows A, PatternRows B, Index row, Index* marks, Index* columns) {
    Index count = 0;
    for (Offset e = A.offsets[row], end = A.offsets[row + 1]; e < end; ++e) {
        const Index k = A.indices[e];
        const auto meet = [&](Index column) {
            if constexpr (Keep) columns[count] = column;
            count += std::exchange(marks[column], row) != row ? 1 : 0;
        };
        // In fours, with the last entry repeated: that costs less than to mispredict where a short row ends.
        for (Offset f = B.offsets[k], last = B.offsets[k + 1] - 1; f <= last; f += 4) {
            for (Offset next = f; next < f + 4; ++next) meet(B.indices[std::min(next, last)]);
        }
    }
    return count;
}

// For short rows, counting the smaller columns vectorises and has no branch to mispredict.
void sort_into(const Index* columns, Index count, Index* sorted) {
    constexpr Index few = 128, step = 8;
    if (count > few) return std::sort(sorted, std::copy_n(columns, count, sorted));
    Index places[few];
    for (Index first = 0; first < count; first += step) {
        using Eight [[gnu::vector_size(step * sizeof(Index))]] = Index;
        Eight mine, smaller{};
        std::memcpy(&mine, columns + first, sizeof(mine));
        for (Index j = 0; j < count; ++j) smaller -= columns[j] < mine;
        std::memcpy(places + first, &smaller, sizeof(smaller));
    }
    for (Index k = 0; k < count; ++k) sorted[places[k]] = columns[k];
}

// Each thread lists its rows into scratch whose size is guessed from a sample. Rows that do not fit are listed again.
void find_pattern(ProductPlan& plan, Index rows, PatternRows A, PatternRows B, CsrPattern& C) {
    const int threads = threads_for(plan, rows);
    plan.marks = Buffer<Index>(plan.stream, Offset{plan.columns} * threads);
    const auto clear_marks = [&] { std::fill_n(plan.marks.data(), plan.marks.size(), -1); };
    constexpr Index stride = 61;
    Offset sampled = 0;
    clear_marks();
    for (Index row = stride / 2; row < rows; row += stride)
        sampled += std::min(1024, list_row<false>(A, B, row, plan.marks.data() - plan.first_column, nullptr));
    const Offset room = sampled * (stride + stride / 8) / threads, share = room + plan.columns + 8;
    Buffer<Index> scratch(plan.stream, share * threads);

    Offset* offsets = C.offsets.data();
    clear_marks();
    in_threads(plan, rows, [&](Offset thread, Index first, Index last, Index* marks) {
        Index* listed = scratch.data() + thread * share;
        for (Offset used = 0; first < last; used += offsets[first++]) {
            offsets[first] = used <= room ? list_row<true>(A, B, first, marks, listed + used)
                                          : list_row<false>(A, B, first, marks, nullptr);
        }
    });
    counts_to_offsets(C.offsets);
    C.indices = Buffer<Index>(plan.stream, plan.entries = offsets[rows]);
    clear_marks();
    in_threads(plan, rows, [&](Offset thread, Index first, Index last, Index* marks) {
        Index* listed = scratch.data() + thread * share;
        for (Index row = first; row < last; ++row) {
            const Offset used = offsets[row] - offsets[first];
            if (used > room) list_row<true>(A, B, row, marks, listed);
            sort_into(listed + (used > room ? 0 : used), static_cast<Index>(offsets[row + 1] - offsets[row]),
                      C.indices.data() + offsets[row]);
        }
    });
}

// A row of up to 4 * Quads doubles is summed in registers, by comparing each term's column with all of the row's. That
// is several times as fast as adding to places in memory that the processor cannot foresee.
template <int Quads>
__attribute__((flatten)) void sum_short_row(const BlockRows<double>& A, const RightFactor<double>& B, Index row,
                                            const Index* columns, Index count, double* result) {
    using Doubles [[gnu::vector_size(32)]] = double;
    using Words [[gnu::vector_size(32)]] = Index;  // two for each double
    using Four [[gnu::vector_size(16)]] = Index;
    static constexpr Index no_column = std::numeric_limits<Index>::min();
    Words wanted[Quads];
    Doubles sums[Quads]{};
#pragma GCC unroll 8
    for (int q = 0; q < Quads; ++q) {
        const auto at = [&](int k) { return columns[std::min(4 * q + k, count - 1)]; };
        wanted[q] = Words{at(0), at(0), at(1), at(1), at(2), at(2), at(3), at(3)};
    }
    A.for_row(row, [&](Index k, const double* a) {
        const Offset begin = B.pattern.offsets[k], last = B.pattern.offsets[k + 1] - begin - 1;
        const double* b = B.block(begin, 1);
        for (Offset f = 0; f <= last; f += 4) {  // in fours, as in list_row()
            Four four{};
            Doubles values{};
            const auto left = static_cast<Index>(last - f);
            if (begin >= 0 && begin + f + 4 <= B.owned) {
                std::memcpy(&four, B.pattern.indices + begin + f, sizeof(four));
                std::memcpy(&values, b + f, sizeof(values));
            } else {
                for (int u = 0; u <= std::min(left, 3); ++u) {
                    four[u] = B.pattern.indices[begin + f + u];
                    values[u] = b[f + u];
                }
            }
            four = Four{0, 1, 2, 3} <= left ? four : no_column;
            values *= *a;
#pragma GCC unroll 4
            for (int u = 0; u < 4; ++u) {
                const auto term = reinterpret_cast<Words>(Doubles{values[u], values[u], values[u], values[u]});
#pragma GCC unroll 8
                for (int q = 0; q < Quads; ++q) sums[q] += reinterpret_cast<Doubles>((wanted[q] == four[u]) & term);
            }
        }
    });
    for (Index k = 0; k < count; ++k) result[k] = sums[k / 4][k % 4];
}

// A's blocks are Height by Inner, and B's Inner by Width. Zeros stand for sizes that are not known until now.
template <int Height, int Inner, int Width, class T>
void multiply_blocks(ProductPlan& plan, const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C,
                     ProductPart part) {
    const auto multiply_row = [=](Index row, Index* places) {
        Offset begin = part.adds ? A.pattern.offsets[row] : 0, end = part.adds ? A.pattern.offsets[row + 1] : 0;
        part.narrow(A.pattern.indices, begin, end);
        if (part.adds && begin == end) return;
        const int height = Height ? Height : A.height, inner = Inner ? Inner : A.width, width = Width ? Width : B.width;
        const Offset first = C.pattern.offsets[row], area = Offset{height} * width;
        const auto count = static_cast<Index>(C.pattern.offsets[row + 1] - first);
        T* sums = C.values + first * area;
        if constexpr (Inner == 1 && std::is_same_v<T, double>) {
            if (!part.adds && count > 0 && count <= 20) {
                const auto sum = count <= 12 ? sum_short_row<3> : sum_short_row<5>;
                return sum(A, B, row, C.pattern.indices + first, count, sums);
            }
        }
        for (Index k = 0; k < count; ++k) places[C.pattern.indices[first + k]] = k;
        const auto add = [&](Index k, const T* __restrict a) {
            const Offset stop = B.pattern.offsets[k + 1];
            const T* __restrict b = B.block(B.pattern.offsets[k], inner * width);
            for (Offset f = B.pattern.offsets[k]; f < stop; ++f, b += Offset{inner} * width) {
                T* __restrict c = sums + places[B.pattern.indices[f]] * area;
                for (int i = 0; i < height; ++i) {
                    for (int m = 0; m < inner; ++m) {
                        for (int j = 0; j < width; ++j) c[i * width + j] += a[i * inner + m] * b[m * width + j];
                    }
                }
            }
        };
        for (Offset e = begin; e < end; ++e) add(A.pattern.indices[e], A.values + e * height * inner);
        if (part.adds) return;
        std::fill_n(sums, count * area, T{});
        A.for_row(row, add);
    };
    in_threads(plan, part.row_count(A.rows), [&](Offset /*thread*/, Index first, Index last, Index* places) {
        for (Index row = first; row < last; ++row) multiply_row(part.first_row() + row, places);
    });
}

}  // namespace

ProductPlan::ProductPlan(const Stream& owner, const ProductFactors& factors, Index first, Index last, CsrPattern& C)
    : stream(owner), first_column(first), columns(last - first) {
    C.offsets = Buffer<Offset>(stream, Offset{factors.rows} + 1);
#ifdef HALOSOLVE_CUDA
    if (stream.on_gpu()) {
        gpu::product_pattern(*this, factors, C);
        return;
    }
#endif
    find_pattern(*this, factors.rows, factors.A, factors.B, C);
}

template <class T>
void ProductPlan::multiply(const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C, ProductPart part) {
#ifdef HALOSOLVE_CUDA
    if (stream.on_gpu()) return gpu::product_values(*this, A, B, C, part);
#endif
    const int shape = 100 * A.height + 10 * A.width + B.width;
    if (shape == 111) return multiply_blocks<1, 1, 1>(*this, A, B, C, part);
    if constexpr (std::is_same_v<T, double>) {  // elasticity in three dimensions
        if (shape == 333) return multiply_blocks<3, 3, 3>(*this, A, B, C, part);
        if (shape == 336) return multiply_blocks<3, 3, 6>(*this, A, B, C, part);
        if (shape == 636) return multiply_blocks<6, 3, 6>(*this, A, B, C, part);
        if (shape == 666) return multiply_blocks<6, 6, 6>(*this, A, B, C, part);
    }
    multiply_blocks<0, 0, 0>(*this, A, B, C, part);
}

#define INSTANTIATE(T) \
    template void ProductPlan::multiply(const BlockRows<T>&, const RightFactor<T>&, const BlockRows<T>&, ProductPart);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
