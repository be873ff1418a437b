#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/rows.hpp>
#include <halosolve/solvers/amg/scaled_matrix.hpp>

namespace halosolve::amg {
namespace {

// Finds the block that an entry of the packed matrix comes from. A row's halo entries are at its two ends.
template <bool Scalar>
struct TakeEntry {
    BlockRows<double> M;
    Role role;
    ScalingView rows, columns;
    const Index* halo_rows;  // for the halo part

    HALOSOLVE_HD void operator()(Index part_row, Index k, Index /*column*/, float& value) const {
        const Index row = halo_rows ? halo_rows[part_row] : part_row;
        const int height = Scalar ? 1 : M.height, width = Scalar ? 1 : M.width;
        const Index i = row / height;
        const Offset first = M.pattern.offsets[i];
        const Index* codes = M.pattern.indices + first;
        Index at = k / width;
        if (halo_rows || columns.nodes.below > 0) {
            const auto length = static_cast<Index>(M.pattern.offsets[i + 1] - first);
            const Index below = codes[0] < 0 ? lower_bound(codes, length, 0) : 0;
            at += !halo_rows ? below : at < below ? 0 : lower_bound(codes, length, columns.nodes.count) - below;
        }
        ScalingView left = rows, right = columns;
        if constexpr (Scalar) {
            left.size = right.size = left.nodes.width = right.nodes.width = 1;
            left.triangular = right.triangular = false;
        }
        const double* block = M.values + (first + at) * height * width;
        value = static_cast<float>(scaled_entry(role, left, i, right, codes[at], block, row % height, k % width));
    }
};

// The two matrices share their pattern, so a value lies at the same place in each.
template <class T>
struct ScaleInPlace {
    const T* from;
    const float* to;
    const Index* halo_rows;
    const double *left, *right;

    HALOSOLVE_HD void operator()(Index row, Index /*k*/, Index column, float& value) const {
        value =
            static_cast<float>(left[halo_rows ? halo_rows[row] : row] * from[&value - to] * std::fabs(right[column]));
    }
};

Matrix<float> allocate(const MatrixPattern& pattern) {
    return pattern.rows.context().communicator().agree([&] { return Matrix<float>(pattern); });
}

// A thread for each row fills a GPU only if there are very many. On the CPU, compressing the indices takes longer than
// it saves in a solve.
Packing choose_packing(const Blocks& M, Role role) {
    const bool on_gpu = M.context().stream().on_gpu();
    const Offset rows = Offset{M.rows.local_size()} * M.height;
    const bool few = rows < (role == Role::restriction ? 131072 : 32768);
    return {!on_gpu ? Format::sliced : few ? Format::csr : Format::automatic, on_gpu, false};
}

}  // namespace

ScaledMatrix::ScaledMatrix(const Blocks& M, Role role, const Scaling& columns)
    : role_(role), matrix_(allocate(M.packed_pattern(choose_packing(M, role)))) {
    exchange_.emplace(M.columns, columns.width());
}

void ScaledMatrix::refresh(const Blocks& M, const Scaling& rows, const Scaling& columns) {
    const ScalingView with_ghosts = fetch(columns);
    matrix_.change_values([&](const SparseView<float>& local, const SparseView<float>& halo) {
        const auto take = [&](auto step) {
            for_each_entry(local, step);
            step.halo_rows = matrix_.halo_rows().list.data();
            for_each_entry(halo, step);
        };
        if (M.area() == 1) return take(TakeEntry<true>{M.view(), role_, rows.view(), with_ghosts, nullptr});
        take(TakeEntry<false>{M.view(), role_, rows.view(), with_ghosts, nullptr});
    });
}

ScaledMatrix::ScaledMatrix(const MatrixPattern& pattern) : matrix_(allocate(pattern)) {
    matrix_.context().communicator().agree([&] { scalar_exchange_.emplace(matrix_.exchange().plan()); });
}

template <class T>
void ScaledMatrix::refresh(const Matrix<T>& A, const Scaling& scaling) {
    scalar_exchange_->start(scaling.values());
    const double *own = scaling.values().data(), *ghosts = scalar_exchange_->finish().data();
    matrix_.change_values([&](const SparseView<float>& local, const SparseView<float>& halo) {
        for_each_entry(local, ScaleInPlace<T>{A.local().values(), matrix_.local().values(), nullptr, own, own});
        for_each_entry(
            halo, ScaleInPlace<T>{A.halo().values(), matrix_.halo().values(), A.halo_rows().list.data(), own, ghosts});
    });
}

void ScaledMatrix::multiply(float factor) {
    matrix_.change_values([&](const SparseView<float>& local, const SparseView<float>& halo) {
        for (const SparseView<float>* part : {&local, &halo})
            scal(factor, View<float>(part->stream, part->all_values(), part->slots + part->long_entries));
    });
}

#define INSTANTIATE(T) template void ScaledMatrix::refresh(const Matrix<T>&, const Scaling&);
HALOSOLVE_FOR_REALS(INSTANTIATE)

}  // namespace halosolve::amg
