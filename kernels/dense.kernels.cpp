// Checks the dense operations' arguments, and chooses between our kernels and a library.
#include <halosolve/kernels/dense_libraries.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/kernels/many_vectors.hpp>
#include <halosolve/kernels/updates.hpp>

namespace halosolve {
namespace {

template <class T>
struct Blend {
    Coefficient<T> a, b;
    HALOSOLVE_HD void init() { resolve(a, b); }
    HALOSOLVE_HD void operator()(T x, T y, T& z) const {
        z = functors::unless_zero(*a, x) + functors::unless_zero(*b, y);
    }
};

// A vector's elements as a matrix of one row, in the order of their addresses.
template <class T>
ConstDenseView<T> as_row(const ConstView<T>& x) {
    const T* lowest = x.stride() < 0 && !x.empty() ? x.data() + (x.size() - 1) * x.stride() : x.data();
    return {x.stream(), lowest, 1, x.size(), std::abs(x.stride())};
}

// Blocks of one matrix may interleave without sharing an entry.
template <class T>
bool share_entries(const ConstDenseView<T>& A, const ConstDenseView<T>& B) {
    if (A.size() == 0 || B.size() == 0) return false;
    const auto position = [](const T* data) {
        return static_cast<Offset>(reinterpret_cast<std::uintptr_t>(data) / sizeof(T));
    };
    const Offset b_end = (B.columns() - 1) * B.leading() + B.rows();
    Offset j = 0, first = position(A.data()) - position(B.data());  // of A's column j, from B's corner
    if (first + A.rows() <= 0) j = (-first - A.rows()) / A.leading() + 1;
    for (first += j * A.leading(); j < A.columns() && first < b_end; ++j, first += A.leading()) {
        if (first <= 0 || first % B.leading() < B.rows() || first % B.leading() + A.rows() > B.leading()) return true;
    }
    return false;
}

// Throws unless the inputs and coefficients are on C's stream and apart from C. With `in_place`, an input may be C.
template <class T>
void check(std::initializer_list<ConstDenseView<T>> inputs, const Factor<T>& alpha, const Factor<T>& beta,
           const ConstDenseView<T>& C, bool in_place = false) {
    for (const ConstDenseView<T>& input : inputs) {
        Extent(C.stream(), 0, 1, nullptr).require_like(Extent(input.stream(), 0, 1, nullptr));
        const bool same = in_place && input.data() == C.data() && input.leading() == C.leading();
        if (!same && share_entries<T>(input, C)) bad_input("the output of a dense operation overlaps an input");
    }
    for (const Factor<T>& coefficient : {alpha, beta}) {
        coefficient.check(C.stream(), {});
        if (coefficient.on_device() &&
            share_entries<T>({C.stream(), static_cast<const T*>(coefficient.address()), 1, 1}, C)) {
            bad_input("a coefficient lies in an output");
        }
    }
}

// The rows and columns of op(A).
template <class T>
std::pair<Offset, Offset> shape_of(Op op, const ConstDenseView<T>& A) {
    return op == Op::plain ? std::pair(A.rows(), A.columns()) : std::pair(A.columns(), A.rows());
}

#ifdef HALOSOLVE_CUDA
template <class T>
struct StoreBoth {
    Coefficient<T> a, b;
    HALOSOLVE_HD void operator()(T& first, T& second) const {
        first = a.read();
        second = b.read();
    }
};

// cuBLAS takes both coefficients from the host or both from the device, and of type T. There they borrow the space of
// the partial sums, which no kernel needs once it has ended.
template <class T>
Cublas<T> cublas(const Stream& stream, const Factor<T>& alpha, const Factor<T>& beta) {
    if (!alpha.on_device() && !beta.on_device()) return {*alpha, *beta, nullptr};
    const View<T> both(stream, static_cast<T*>(stream.workspace().partials), 2);
    elementwise(StoreBoth<T>{alpha, beta}, out(both.slice(0, 1)), out(both.slice(1, 1)));
    return {{}, {}, both.data()};
}
#endif

}  // namespace

template <class T>
void matrix_axpy(Factor<T> alpha, const ConstDenseView<T>& A, Factor<T> beta, const ConstDenseView<T>& B,
                 const DenseView<T>& C) {
    if (A.rows() != C.rows() || B.rows() != C.rows() || A.columns() != C.columns() || B.columns() != C.columns()) {
        bad_input("the matrices differ in size: {} x {}, {} x {} and {} x {}", A.rows(), A.columns(), B.rows(),
                  B.columns(), C.rows(), C.columns());
    }
    check<T>({A, B}, alpha, beta, C, true);
    if (C.size() == 0) return;
    const bool contiguous = A.contiguous() && B.contiguous() && C.contiguous();
#ifdef HALOSOLVE_CUDA
    const Stream& stream = C.stream();
    if (stream.on_gpu() &&
        (!contiguous || launch_profile(stream, Family::dense_axpy, scalar_kind<T>, C.size()).use_vendor)) {
        return cublas<T>(stream, alpha, beta).axpy(A, B, C);
    }
#endif
    if (!contiguous) return OnHost<T>::axpy(alpha.read(), A, beta.read(), B, C);
    // An operand that is left out costs no traffic if the other stands in for it.
    const ConstView<T> x = (alpha.is_zero() ? B : A).entries(), y = (beta.is_zero() ? A : B).entries();
    element_queue(Family::dense_axpy, Blend<T>{alpha, beta}, in(x), in(y), out(C.entries()))(nullptr);
}

template <class T>
void gemv(Factor<T> alpha, Op op, const ConstDenseView<T>& A, const ConstView<T>& x, Factor<T> beta, View<T> y) {
    if (x.team() || y.team()) bad_input("a dense matrix takes local arrays, not distributed vectors");
    const auto [rows, columns] = shape_of<T>(op, A);
    if (x.size() != columns || y.size() != rows) {
        bad_input("op(A) is {} x {}, but x has {} elements and y {}", rows, columns, x.size(), y.size());
    }
    check<T>({A, as_row(x)}, alpha, beta, as_row(y));
    if (A.size() == 0) return elementwise(Blend<T>{0, beta}, in(y), in(y), out(y));

    const Stream& stream = A.stream();
    const Profile profile = launch_profile(stream, Family::dense_gemv, scalar_kind<T>, A.size(),
                                           op == Op::plain ? Transposition::none : Transposition::first);
#ifdef HALOSOLVE_CUDA
    // Our kernels spread only rows over the GPU.
    constexpr Offset most_columns = 64;
    const bool tall = A.columns() <= most_columns && A.rows() >= most_columns * A.columns();
    if (stream.on_gpu() && (profile.use_vendor || !tall)) return cublas<T>(stream, alpha, beta).gemv(op, A, x, y);
#endif
    std::vector<ConstView<T>> xs(A.columns());
    for (Offset j = 0; j < A.columns(); ++j) xs[j] = A.column(j);
    if (op == Op::plain) return multiply_columns<T>(profile, alpha, xs, x, beta, y);
    dot_columns<T>(op == Op::adjoint, alpha, xs, x, beta, y);
}

template <class T>
void gemm(Factor<T> alpha, Op op_a, const ConstDenseView<T>& A, Op op_b, const ConstDenseView<T>& B, Factor<T> beta,
          const DenseView<T>& C) {
    const auto [rows, inner] = shape_of<T>(op_a, A);
    const auto [b_rows, columns] = shape_of<T>(op_b, B);
    if (inner != b_rows || rows != C.rows() || columns != C.columns()) {
        bad_input("op(A) is {} x {} and op(B) is {} x {}, but C is {} x {}", rows, inner, b_rows, columns, C.rows(),
                  C.columns());
    }
    check<T>({A, B}, alpha, beta, C);
    if (C.size() == 0 || inner == 0) return matrix_axpy<T>(0, C, beta, C, C);
#ifdef HALOSOLVE_CUDA
    if (C.stream().on_gpu()) return cublas<T>(C.stream(), alpha, beta).gemm(op_a, A, op_b, B, C);
#endif
    OnHost<T>::gemm(alpha.read(), op_a, A, op_b, B, beta.read(), C);
}

#define INSTANTIATE(T)                                \
    template decltype(matrix_axpy<T>) matrix_axpy<T>; \
    template decltype(gemv<T>) gemv<T>;               \
    template decltype(gemm<T>) gemm<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
