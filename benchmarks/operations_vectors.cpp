// The rows of the vector, array and dense operations.
#include <random>

#include <fmt/core.h>

#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/dense_libraries.hpp>
#include <halosolve/kernels/fused.hpp>
#include <halosolve/kernels/many_vectors.hpp>

#include "operations.hpp"
#ifdef HALOSOLVE_CUDA
#include "operations_cublas.hpp"
#endif

namespace halosolve::bench {
namespace {

// 1 to 2 in size, or 100 to 200 for an integer, of either sign.
template <class T>
std::vector<T> random_values(Offset count) {
    std::minstd_rand engine(1);
    const auto part = [&] {
        const double value = std::uniform_real_distribution(-1.0, 1.0)(engine);
        return static_cast<Real<T>>((value + std::copysign(1, value)) * (std::is_integral_v<T> ? 100 : 1));
    };
    std::vector<T> values(count);
    for (T& value : values) {
        value = part();
        if constexpr (is_complex<T>) value.im = part();
    }
    return values;
}

// Of modulus `size`, and not real if T is complex.
template <class T>
T coefficient(Real<T> size) {
    if constexpr (is_complex<T>) return {Real<T>(0.6) * size, Real<T>(-0.8) * size};
    return -size;
}

// Repeated thousands of times, no row's values grow faster than a polynomial, or fall towards zero.
template <class T>
class Rows {
public:
    Rows(Table& table, Offset size) : table_(table), n(size) {}

    void arrays() {
        Buffer<Index> indices(stream, n);
        set_order(indices);
        const double indexed = 2 + 1.0 * sizeof(Index) / sizeof(T);
        row("fill", 1, RUN(fill(x, 3)));
        row("set_order", 1, RUN(set_order(x)));
        row("scale", 2, RUN(scale(-1, x)));
        row("sum", 1, RUN(sum(x)));
        if constexpr (!is_complex<T>) row("max_value", 1, RUN(max_value(x)));
        row("abs_max", 1, RUN(abs_max(x)));
        row("abs_max_diff", 2, RUN(abs_max_diff(x, y)));
        row("gather", indexed, RUN(gather(x, indices, y)));
        row("scatter", indexed, RUN(scatter(x, indices, y)));
        table_.add({"at", Kind::other, 0, RUN(x.at(n / 2))});

        using Other = std::conditional_t<is_complex<T>, Complex<std::conditional_t<sizeof(T) == 8, double, float>>,
                                         std::conditional_t<sizeof(T) == 4, double, float>>;
        Buffer<Other> converted(stream, n);
        row("copy_converting", 1 + 1.0 * sizeof(Other) / sizeof(T), RUN(copy(x, converted)));
        if constexpr (std::is_integral_v<T>) row("copy", 2, RUN(copy(x, y)));
    }

    void blas() {
        const Real<T> cosine = 0.6, sine = 0.8;
        const std::array<Real<T>, 5> P{-1, cosine, -sine, sine, cosine};
        Buffer<Wide<T>> place(stream, 1);
        row("copy", 2, RUN(copy(x, y)), CUBLAS(cublas::copy(x, y)));
        row("swap_values", 4, RUN(swap_values(x, y)), CUBLAS(cublas::swap_values(x, y)));
        row("scal", 2, RUN(scal(unit, x)), CUBLAS(cublas::scal(unit, x)));
        row("axpy", 3, RUN(axpy(a, x, y)), CUBLAS(cublas::axpy(a, x, y)));
        row("add", 3, RUN(add(a, x, b, y, z)),
            CUBLAS(vendor(a, b).axpy(matrix(x, n, 1), matrix(y, n, 1), matrix(z, n, 1))));
        row("rot", 4, RUN(rot(x, y, cosine, sine)), CUBLAS(cublas::rot(x, y, cosine, sine)));
        row("rotm", 4, RUN(rotm(x, y, P)), CUBLAS(cublas::rotm(x, y, P.data())));
        row("invert", 2, RUN(invert(x)));
        row("dot", 2, RUN(dot(x, y)), CUBLAS(cublas::dot(x, y)));
        row("dot_later", 2, RUN(dot(x, y, later).get()));
        row("dot_into", 2, RUN(dot(x, y, into(place))), CUBLAS(cublas::dot(x, y, z.data())));
        fill(place, 0.5);
        row("axpy_from_device", 3, RUN(axpy(place, x, y)));
        row("nrm2", 1, RUN(nrm2(x)), CUBLAS(cublas::nrm2(x)));
        row("asum", 1, RUN(asum(x)), CUBLAS(cublas::asum(x)));
        row("iamax", 1, RUN(iamax(x)), CUBLAS(cublas::iamax(x)));
        row("viamax", 1, RUN(viamax(x)), CUBLAS(cublas::iamax(x)));
    }

    // The level-1 calls that each replaces: a copy or a scal is two passes, an axpy three and a swap four.
    void fused() {
        Buffer<ThreeDots<T>> sums(stream, 1);
        sums.upload(std::array{ThreeDots<T>{widen(a), 1, 1}});
        [[maybe_unused]] const Real<T> flip = -1, one = 1;
        // clang-format off
        fuse("ax", 2, RUN(ax(flip, x)), 2, CUBLAS(cublas::scal(flip, x)));
        fuse("axpbyz", 3, RUN(axpbyz(p, x, q, y, z)),
             7, CUBLAS(cublas::copy(y, z), cublas::scal(q, z), cublas::axpy(p, x, z)));
        fuse("caxpy", 3, RUN(caxpy(a, x, y)), 3, CUBLAS(cublas::axpy(a, x, y)));
        fuse("caxpby", 3, RUN(caxpby(a, x, b, y)), 5, CUBLAS(cublas::scal(b, y), cublas::axpy(a, x, y)));
        fuse("caxpbypczw", 4, RUN(caxpbypczw(a, x, b, y, c, z, w)),
             10, CUBLAS(cublas::copy(z, w), cublas::scal(c, w), cublas::axpy(a, x, w), cublas::axpy(b, y, w)));
        fuse("axpy_bzpcx", 5, RUN(axpy_bzpcx(p, x, y, q, z, r)),
             8, CUBLAS(cublas::axpy(p, x, y), cublas::scal(r, x), cublas::axpy(q, z, x)));
        fuse("axpy_zpbx", 5, RUN(axpy_zpbx(p, x, y, z, q)),
             8, CUBLAS(cublas::axpy(p, x, y), cublas::scal(q, x), cublas::axpy(one, z, x)));
        fuse("caxpy_bzpx", 5, RUN(caxpy_bzpx(a, x, y, b, z)), 6, CUBLAS(cublas::axpy(a, x, y), cublas::axpy(b, z, x)));
        fuse("caxpy_bxpz", 5, RUN(caxpy_bxpz(a, x, y, b, z)), 6, CUBLAS(cublas::axpy(a, x, y), cublas::axpy(b, x, z)));
        fuse("caxpbypz_ymbw", 6, RUN(caxpbypz_ymbw(a, x, b, y, z, w)),
             9, CUBLAS(cublas::axpy(a, x, z), cublas::axpy(b, y, z), cublas::axpy(-b, w, y)));
        fuse("cabxpy_ax", 4, RUN(cabxpy_ax(flip, b, x, y)), 5, CUBLAS(cublas::scal(flip, x), cublas::axpy(b, x, y)));
        fuse("caxpy_xmaz", 5, RUN(caxpy_xmaz(a, x, y, z)), 6, CUBLAS(cublas::axpy(a, x, y), cublas::axpy(-a, z, x)));
        fuse("caxpy_xmaz_mr", 5, RUN(caxpy_xmaz_mr(p, sums, x, y, z)),
             6, CUBLAS(cublas::axpy(a, x, y), cublas::axpy(-a, z, x)));
        fuse("triple_cg_update", 7, RUN(triple_cg_update(p, q, x, y, z, w)),
             11, CUBLAS(cublas::axpy(p, w, y), cublas::axpy(-p, x, z), cublas::scal(q, w), cublas::axpy(one, z, w)));
        fuse("double_cg3_init", 4, RUN(double_cg3_init(p, x, y, z)),
             5, CUBLAS(cublas::copy(x, y), cublas::axpy(p, z, x)));
        fuse("double_cg3_update", 5, RUN(double_cg3_update(p, q, x, y, z)),
             12, CUBLAS(cublas::swap_values(x, y), cublas::scal(one - q, x), cublas::axpy(q, y, x),
                        cublas::axpy(p * q, z, x)));
        fuse("axpy_nrm2", 3, RUN(axpy_nrm2(a, x, y)), 4, CUBLAS(cublas::axpy(a, x, y), cublas::nrm2(y)));
        fuse("axpy_dot", 4, RUN(axpy_dot(a, x, y, z)), 5, CUBLAS(cublas::axpy(a, x, y), cublas::dot(z, y)));
        fuse("three_dots", 2, RUN(three_dots(x, y)), 4, CUBLAS(cublas::dot(x, y), cublas::nrm2(x), cublas::nrm2(y)));
        // clang-format on
    }

    // n elements in all, as the columns of a matrix, so that cuBLAS can do the same with one gemv.
    void many_vectors(Offset count) {
        const Offset rows = n / count;
        const DenseView<T> X = matrix(x, rows, count);
        std::vector<ConstView<T>> xs(count);
        for (Offset j = 0; j < count; ++j) xs[j] = X.column(j);
        const View<T> v = y.slice(0, rows);
        [[maybe_unused]] const View<T> h = z.slice(0, count);
        const std::vector<T> weights = random_values<T>(count);
        Buffer<Wide<T>> place(stream, count);
        const double one = static_cast<double>(rows) / static_cast<double>(n), all = one * static_cast<double>(count);
        row(fmt::format("dots_{}", count), all + one, RUN(dots(xs, v, into(place))),
            CUBLAS(vendor(1, 0).gemv(Op::adjoint, X, v, h)));
        row(fmt::format("add_multiples_{}", count), all + 2 * one, RUN(add_multiples(weights, xs, v)),
            CUBLAS(vendor(1, 1).gemv(Op::plain, X, h, v)));
    }

    void dense() {
        const auto side = static_cast<Offset>(std::sqrt(static_cast<double>(n)));
        const DenseView<T> A = matrix(x, side, side), B = matrix(y, side, side), C = matrix(z, side, side);
        dense_row("matrix_axpy", A, 3 * A.size(), RUN(matrix_axpy(a, A, b, B, C)), CUBLAS(vendor(a, b).axpy(A, B, C)));
        for (const Op op : {Op::plain, Op::transposed, Op::adjoint}) {
            if (op == Op::adjoint && !is_complex<T>) continue;
            for (const DenseView<T>& M : {A, matrix(x, n / 32, 32)}) {
                const View<T> u = y.slice(0, op == Op::plain ? M.columns() : M.rows()),
                              v = z.slice(0, M.rows() + M.columns() - u.size());
                dense_row(fmt::format("gemv_{}{}", letter(op), M.rows() == M.columns() ? "" : "_tall"), M,
                          M.size() + u.size() + 2 * v.size(), RUN(gemv(a, op, M, u, b, v)),
                          CUBLAS(vendor(a, b).gemv(op, M, u, v)));
            }
        }
        // A product's work grows with the cube of its side.
        const Offset m = std::min<Offset>(side, stream.on_gpu() ? 2048 : 1024);
        const DenseView<T> P = matrix(x, m, m), Q = matrix(y, m, m), R = matrix(z, m, m);
        for (const Op left : {Op::plain, Op::transposed}) {
            for (const Op right : {Op::plain, Op::transposed}) {
                dense_row(fmt::format("gemm_{}{}", letter(left), letter(right)), R, 0,
                          RUN(gemm(a, left, P, right, Q, b, R)), CUBLAS(vendor(a, b).gemm(left, P, right, Q, R)));
            }
        }
    }

private:
    static char letter(Op op) { return "ntc"[static_cast<int>(op)]; }
    // cuBLAS itself, with none of our checks or choices.
    static Cublas<T> vendor(T alpha, T beta) { return {alpha, beta, nullptr}; }
    DenseView<T> matrix(const View<T>& entries, Offset rows, Offset columns) const {
        return {stream, entries.data(), rows, columns};
    }

    // Each array repeats its own part of the noise.
    void refill() const {
        const Offset period = noise_.size() / 4;
        for (Offset k = 0; k < 4; ++k) {
            const View<T> array = arrays_.slice(k * spacing_, n);
            copy(noise_.slice(k * period, period), array.slice(0, period));
            for (Offset done = period; done < n; done *= 2) {
                const Offset count = std::min(done, n - done);
                copy(array.slice(0, count), array.slice(done, count));
            }
        }
    }

    // A pass reads or writes n elements.
    double bytes(double passes) const { return passes * static_cast<double>(n) * sizeof(T); }
    void row(const std::string& name, double passes, Work ours, Work twin = nullptr) {
        table_.add({name, Kind::streaming, bytes(passes), std::move(ours), std::move(twin)}, RUN(refill()));
    }
    void fuse(const std::string& name, double passes, Work ours, double replaced_passes, Work replaced) {
        table_.add({name, Kind::fused, bytes(passes), std::move(ours), std::move(replaced), bytes(replaced_passes)},
                   RUN(refill()));
    }
    void dense_row(const std::string& name, const DenseView<T>& shape, Offset entries, Work ours, Work twin) {
        table_.add({name, Kind::dense, static_cast<double>(entries) * sizeof(T), std::move(ours), std::move(twin), 0,
                    fmt::format("{} x {}", shape.rows(), shape.columns())},
                   RUN(refill()));
    }

    Table& table_;
    const Stream& stream = table_.stream();
    const Offset n;
    const Offset spacing_ = round_up(n, 1024) + 320;  // aligned, and on different cache sets
    const Buffer<T> noise_{stream, random_values<T>(4 * std::min<Offset>(n, 250'000))};
    Buffer<T> arrays_{stream, 4 * spacing_};
    const View<T> x = arrays_.slice(0, n), y = arrays_.slice(spacing_, n), z = arrays_.slice(2 * spacing_, n),
                  w = arrays_.slice(3 * spacing_, n);
    const Real<T> p = Real<T>(0.3), q = Real<T>(0.6), r = Real<T>(0.7);
    const T a = coefficient<T>(p), b = coefficient<T>(q), c = coefficient<T>(r), unit = coefficient<T>(1);
};

}  // namespace

template <class T>
void add_vector_rows(Table& table, Offset n) {
    Rows<T> rows(table, n);
    rows.arrays();
    if constexpr (!std::is_integral_v<T>) {
        rows.blas();
        rows.fused();
        rows.many_vectors(10);
        rows.many_vectors(50);
        rows.dense();
    }
}

#define INSTANTIATE(T) template void add_vector_rows<T>(Table&, Offset);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)
INSTANTIATE(std::int32_t)
INSTANTIATE(std::int64_t)

}  // namespace halosolve::bench
