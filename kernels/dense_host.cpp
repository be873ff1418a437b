// Eigen multiplies tiles, one thread each. So the threads are the stream's, the result does not depend on how many
// there are, and one product for each type serves every op(A) and op(B).
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_MPL2_ONLY
#include <Eigen/Core>

#include <halosolve/kernels/dense_libraries.hpp>
#include <halosolve/kernels/updates.hpp>

namespace halosolve {
namespace {

using functors::unless_zero;

constexpr Offset tile_size = 256;

template <class T>
using Standard = std::conditional_t<is_complex<T>, std::complex<Real<T>>, T>;
template <class T>
using Tile = Eigen::Matrix<Standard<T>, Eigen::Dynamic, Eigen::Dynamic>;

// tile <- the block of op(A) whose corner is (row, column)
template <class T>
void load(Tile<T>& tile, Op op, const ConstDenseView<T>& A, Offset row, Offset column, Offset rows, Offset columns) {
    tile.resize(rows, columns);
    const Offset down = op == Op::plain ? 1 : A.leading(), across = op == Op::plain ? A.leading() : 1;
    const T* corner = A.data() + row * down + column * across;
    constexpr Offset strip = 8;  // rows of a transposed tile at a time: few enough streams for the cache
    const Offset step = op == Op::plain ? rows : strip;
    for (Offset first = 0; first < rows; first += step) {
        for (Offset j = 0; j < columns; ++j) {
            for (Offset i = first; i < std::min(first + step, rows); ++i) {
                const T entry = corner[i * down + j * across];
                tile(i, j) = op == Op::adjoint ? conjugate(entry) : entry;
            }
        }
    }
}

}  // namespace

template <class T>
void OnHost<T>::axpy(T alpha, const ConstDenseView<T>& A, T beta, const ConstDenseView<T>& B, const DenseView<T>& C) {
#pragma omp parallel for schedule(static) num_threads(C.stream().device().units) if (C.size() > tile_size * tile_size)
    for (Offset j = 0; j < C.columns(); ++j) {
        const T *a = A.data() + j * A.leading(), *b = B.data() + j * B.leading();
        T* c = C.data() + j * C.leading();
#pragma omp simd
        for (Offset i = 0; i < C.rows(); ++i) c[i] = unless_zero(alpha, a[i]) + unless_zero(beta, b[i]);
    }
}

template <class T>
void OnHost<T>::gemm(T alpha, Op op_a, const ConstDenseView<T>& A, Op op_b, const ConstDenseView<T>& B, T beta,
                     const DenseView<T>& C) {
    const Offset inner = op_a == Op::plain ? A.columns() : A.rows();
    const Offset down = ceil_div(C.rows(), tile_size), tiles = down * ceil_div(C.columns(), tile_size);
#pragma omp parallel num_threads(C.stream().device().units) if (tiles > 1)
    {
        Tile<T> left, right, sum;
#pragma omp for schedule(dynamic)
        for (Offset tile = 0; tile < tiles; ++tile) {
            const Offset row = tile % down * tile_size, column = tile / down * tile_size;
            const Offset rows = std::min(tile_size, C.rows() - row),
                         columns = std::min(tile_size, C.columns() - column);
            sum.setZero(rows, columns);
            for (Offset k = 0; k < inner && alpha != T{}; k += tile_size) {
                const Offset depth = std::min(tile_size, inner - k);
                load<T>(left, op_a, A, row, k, rows, depth);
                load<T>(right, op_b, B, k, column, depth, columns);
                sum.noalias() += left * right;
            }
            for (Offset j = 0; j < columns; ++j) {
                T* c = C.data() + row + (column + j) * C.leading();
                for (Offset i = 0; i < rows; ++i) c[i] = alpha * T(sum(i, j)) + unless_zero(beta, c[i]);
            }
        }
    }
}

#define INSTANTIATE(T) template struct OnHost<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
