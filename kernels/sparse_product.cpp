// Gustavson's algorithm: each thread marks the columns of its current row in a dense array.
#include <algorithm>
#include <span>

#include <halosolve/kernels/primitives.hpp>
#include <halosolve/kernels/sparse_product.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

// Calls work(row, marks) for each row, with the thread's marks indexed by column.
template <class Work>
void for_rows(ProductPlan& plan, Index rows, Work work) {
    const int threads = rows < 1024 ? 1 : plan.stream.device().units;
#pragma omp parallel for schedule(static, 1) num_threads(threads)
    for (Offset thread = 0; thread < threads; ++thread) {
        Index* marks = plan.marks.data() + thread * plan.columns - plan.first_column;
        const auto last = static_cast<Index>(rows * (thread + 1) / threads);
        for (auto row = static_cast<Index>(rows * thread / threads); row < last; ++row) work(row, marks);
    }
}

// Calls meet(column, is_new) for each term of a row of the product.
template <class Meet>
void for_terms(PatternRows A, PatternRows B, Index row, Index* marks, Meet meet) {
    for (Offset e = A.offsets[row], end = A.offsets[row + 1]; e < end; ++e) {
        const Index k = A.indices[e];
        for (Offset f = B.offsets[k], stop = B.offsets[k + 1]; f < stop; ++f)
            meet(B.indices[f], std::exchange(marks[B.indices[f]], row) != row);
    }
}

// Counting the smaller ones vectorises, and has no branch to mispredict.
void sort_into(const Index* columns, Index count, Index* sorted) {
    for (Index k = 0; k < count; ++k) {
        Index place = 0;
        for (Index j = 0; j < count; j += 8) {
            for (Index lane = j; lane < j + 8; ++lane) place += columns[lane] < columns[k] ? 1 : 0;
        }
        sorted[place] = columns[k];
    }
}

void find_pattern(ProductPlan& plan, Index rows, PatternRows A, PatternRows B, CsrPattern& C) {
    plan.marks = Buffer<Index>(plan.stream, Offset{plan.columns} * plan.stream.device().units);
    Offset* offsets = C.offsets.data();
    std::fill_n(plan.marks.data(), plan.marks.size(), -1);
    for_rows(plan, rows, [=](Index row, Index* marks) {
        Index count = 0;
        for_terms(A, B, row, marks, [&](Index /*column*/, bool is_new) { count += is_new ? 1 : 0; });
        offsets[row] = count;
    });
    counts_to_offsets(C.offsets);
    C.indices = Buffer<Index>(plan.stream, plan.entries = offsets[rows]);
    std::fill_n(plan.marks.data(), plan.marks.size(), -1);
    for_rows(plan, rows, [=, indices = C.indices.data()](Index row, Index* marks) {
        constexpr Index few = 128;
        Index* columns = indices + offsets[row];
        Index count = 0;
        if (offsets[row + 1] - offsets[row] > few) {
            for_terms(A, B, row, marks, [&](Index column, bool is_new) {
                if (is_new) columns[count++] = column;
            });
            return std::sort(columns, columns + count);
        }
        Index found[few + 8];
        for_terms(A, B, row, marks, [&](Index column, bool is_new) {
            found[count] = column;
            count += is_new ? 1 : 0;
        });
        std::fill_n(found + count, 8, std::numeric_limits<Index>::max());
        sort_into(found, count, columns);
    });
}

// A's blocks are Height by Inner, and B's Inner by Width. Zeros stand for sizes that are not known until now.
template <int Height, int Inner, int Width, class T>
void multiply_blocks(ProductPlan& plan, const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C) {
    for_rows(plan, A.rows, [=](Index row, Index* places) {
        const int height = Height ? Height : A.height, inner = Inner ? Inner : A.width, width = Width ? Width : B.width;
        const Offset first = C.pattern.offsets[row], area = Offset{height} * width;
        const auto count = static_cast<Index>(C.pattern.offsets[row + 1] - first);
        T* sums = C.values + first * area;
        for (Index k = 0; k < count; ++k) places[C.pattern.indices[first + k]] = k;
        std::fill_n(sums, count * area, T{});
        A.for_row(row, [&](Index k, const T* __restrict a) {
            const Offset end = B.pattern.offsets[k + 1];
            const T* __restrict b = B.block(B.pattern.offsets[k], inner * width);
            for (Offset f = B.pattern.offsets[k]; f < end; ++f, b += Offset{inner} * width) {
                T* __restrict c = sums + places[B.pattern.indices[f]] * area;
                for (int i = 0; i < height; ++i) {
                    for (int m = 0; m < inner; ++m) {
                        for (int j = 0; j < width; ++j) c[i * width + j] += a[i * inner + m] * b[m * width + j];
                    }
                }
            }
        });
    });
}

}  // namespace

ProductPlan::ProductPlan(const Stream& owner, Index rows, PatternRows A, PatternRows B, Index first, Index last,
                         CsrPattern& C)
    : stream(owner), first_column(first), columns(last - first) {
    C.offsets = Buffer<Offset>(stream, Offset{rows} + 1);
#ifdef HALOSOLVE_CUDA
    if (stream.on_gpu()) {
        gpu::product_pattern(*this, rows, A, B, C);
        return;
    }
#endif
    find_pattern(*this, rows, A, B, C);
}

template <class T>
void ProductPlan::multiply(const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C) {
#ifdef HALOSOLVE_CUDA
    if (stream.on_gpu()) return gpu::product_values(*this, A, B, C);
#endif
    const int shape = 100 * A.height + 10 * A.width + B.width;
    if (shape == 111) return multiply_blocks<1, 1, 1>(*this, A, B, C);
    if constexpr (std::is_same_v<T, double>) {  // elasticity in three dimensions
        if (shape == 333) return multiply_blocks<3, 3, 3>(*this, A, B, C);
        if (shape == 336) return multiply_blocks<3, 3, 6>(*this, A, B, C);
        if (shape == 636) return multiply_blocks<6, 3, 6>(*this, A, B, C);
        if (shape == 666) return multiply_blocks<6, 6, 6>(*this, A, B, C);
    }
    multiply_blocks<0, 0, 0>(*this, A, B, C);
}

#define INSTANTIATE(T) \
    template void ProductPlan::multiply(const BlockRows<T>&, const RightFactor<T>&, const BlockRows<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
