// The dense operations against triple loops in long double, with our kernels and with the vendor's.
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/dense.hpp>
#include <halosolve/kernels/profile.hpp>

#include "support/arrays.hpp"

namespace halosolve::test {
namespace {

constexpr Op ops[] = {Op::plain, Op::transposed, Op::adjoint};

// A matrix with `gap` unused rows under each column.
struct ExactMatrix {
    Offset rows, columns, gap;
    Exacts entries;

    Exact& operator()(Offset i, Offset j) { return entries[i + j * (rows + gap)]; }
    Exact of(Op op, Offset i, Offset j) {
        return op == Op::plain ? (*this)(i, j) : op == Op::adjoint ? std::conj((*this)(j, i)) : (*this)(j, i);
    }
};

// C <- alpha op_a(A) op_b(B) + beta C
void multiply(Exact alpha, Op op_a, ExactMatrix A, Op op_b, ExactMatrix B, Exact beta, ExactMatrix& C) {
    for (Offset j = 0; j < C.columns; ++j) {
        for (Offset i = 0; i < C.rows; ++i) {
            Exact sum = 0;
            for (Offset k = 0; k < (op_a == Op::plain ? A.columns : A.rows); ++k)
                sum += A.of(op_a, i, k) * B.of(op_b, k, j);
            C(i, j) = alpha * sum + beta * C(i, j);
        }
    }
}

// Random, and such that op(A) is rows x columns.
template <class T>
struct Random {
    ExactMatrix copy;
    Dense<T> whole;

    Random(const Stream& on, Op op, Offset rows, Offset columns, Offset gap, unsigned seed)
        : copy{op == Op::plain ? rows : columns, op == Op::plain ? columns : rows, gap, {}},
          whole(on, copy.rows + gap, copy.columns) {
        const std::vector<T> values = random_values<T>(whole.view().size(), seed);
        whole.view().entries().upload(values);
        copy.entries = exact(values);
    }
    DenseView<T> view() { return whole.view().block(0, 0, copy.rows, copy.columns); }
    testing::AssertionResult matches(Offset terms) {
        return is_near(exact(whole.view().entries().to_host()), copy.entries,
                       4 * epsilon<T> * static_cast<double>(terms + 2));
    }
};

Stream stream_with(bool use_vendor) {
    Stream own(stream().device());
    for (const Family family : {Family::dense_axpy, Family::dense_gemv})
        use_profile(own, family, {.use_vendor = use_vendor});
    return own;
}

template <class T>
class DenseOperations : public testing::Test {
protected:
    const T alpha = random_values<T>(1, 8)[0], beta = random_values<T>(1, 9)[0];
};
TYPED_TEST_SUITE(DenseOperations, Scalars);

struct Size {
    Offset m, n, k, gap;
};

TYPED_TEST(DenseOperations, MatrixAxpy) {
    using T = TypeParam;
    for (const bool use_vendor : {false, true}) {
        const Stream on = stream_with(use_vendor);
        for (const auto [m, n, k, gap] :
             {Size{0, 3, 0, 0}, {1, 1, 0, 0}, {33, 65, 0, 0}, {31, 7, 0, 2}, {300, 250, 0, 1}}) {
            Random<T> A(on, Op::plain, m, n, gap, 1), B(on, Op::plain, m, n, 0, 2), C(on, Op::plain, m, n, gap, 3);
            matrix_axpy(this->alpha, A.view(), this->beta, B.view(), C.view());
            matrix_axpy(this->alpha, A.view(), Buffer<T>(on, {&this->beta, 1}), B.view(), B.view());
            for (Offset j = 0; j < n; ++j) {
                for (Offset i = 0; i < m; ++i)
                    B.copy(i, j) = C.copy(i, j) = exact(this->alpha) * A.copy(i, j) + exact(this->beta) * B.copy(i, j);
            }
            EXPECT_TRUE(C.matches(0)) << m << " x " << n;
            EXPECT_TRUE(B.matches(0)) << m << " x " << n;
        }
    }
}

TYPED_TEST(DenseOperations, Gemv) {
    using T = TypeParam;
    const std::pair<Layout, Offset> cases[] = {
        {{0}, 3}, {{1}, 1}, {{33, 2, -3}, 70}, {{2049, -1, 2, 1}, 3}, {{2500}, 35}};
    for (const bool use_vendor : {false, true}) {
        const Stream on = stream_with(use_vendor);
        for (const auto& [layout, columns] : cases) {
            for (const Op op : ops) {
                Random<T> A(on, Op::plain, layout.size, columns, layout.shift, 1);
                const Offset m = op == Op::plain ? layout.size : columns, k = layout.size + columns - m;
                const Placed<T> x(layout, 0, random_values<T>(k, 2), on), y(layout, 1, random_values<T>(m, 3), on);
                ExactMatrix expected{m, 1, 0, exact(y.read())};
                multiply(exact(this->alpha), op, A.copy, Op::plain, {k, 1, 0, exact(x.read())}, exact(this->beta),
                         expected);
                gemv(this->alpha, op, A.view(), x.view, this->beta, y.view);
                EXPECT_TRUE(is_near(exact(y.read()), expected.entries, epsilon<T> * static_cast<double>(k + 8)))
                    << layout << ", " << columns << " columns, op " << static_cast<int>(op) << ", vendor "
                    << use_vendor;
            }
        }
    }
}

TYPED_TEST(DenseOperations, Gemm) {
    using T = TypeParam;
    for (const auto [m, n, k, gap] : {Size{0, 2, 3, 0},
                                      {2, 3, 0, 1},
                                      {1, 1, 1, 0},
                                      {33, 17, 31, 3},
                                      {257, 3, 20, 0},
                                      {2, 259, 9, 1},
                                      {5, 4, 515, 0}}) {
        for (const Op op_a : ops) {
            for (const Op op_b : ops) {
                Random<T> A(stream(), op_a, m, k, gap, 1), B(stream(), op_b, k, n, gap, 2),
                    C(stream(), Op::plain, m, n, gap, 3);
                multiply(exact(this->alpha), op_a, A.copy, op_b, B.copy, exact(this->beta), C.copy);
                gemm(this->alpha, op_a, A.view(), op_b, B.view(), this->beta, C.view());
                EXPECT_TRUE(C.matches(k))
                    << m << " x " << n << " x " << k << ", ops " << static_cast<int>(op_a) << static_cast<int>(op_b);
            }
        }
    }
}

TEST(DenseRules, BetaZeroLeavesOutItsOperand) {
    for (const bool use_vendor : {false, true}) {
        const Stream on = stream_with(use_vendor);
        Dense<double> ones(on, 200, 2), output(on, 200, 2);
        const DenseView<double> A = ones.view(), C = output.view();
        const auto poisoned = [&] {
            fill(C.entries(), not_a_number<double>);
            return output.view();
        };
        fill(A.entries(), 1);
        const Buffer<double> zero = Buffer<double>::zeros(on, 1);
        for (const Factor<double>& beta : {Factor<double>(0), Factor<double>(zero)}) {
            matrix_axpy(3, A, beta, C, poisoned());
            EXPECT_THAT(C.entries().to_host(), testing::Each(3));
            gemm(3, Op::plain, A, Op::plain, A.block(0, 0, 2, 2), beta, poisoned());
            EXPECT_THAT(C.entries().to_host(), testing::Each(6));
            gemv(3, Op::plain, A, A.row(0), beta, poisoned().column(1));
            EXPECT_THAT(C.column(1).to_host(), testing::Each(6));
            gemv(3, Op::transposed, A, A.column(0), beta, poisoned().row(5));
            EXPECT_EQ(C.row(5).at(1), 600);
        }
    }
}

TEST(DenseRules, BlocksOfOneMatrixMayInterleaveButNotOverlap) {
    Dense<double> whole(stream(), 4, 4);
    const DenseView<double> M = whole.view();
    const auto block = [&](Offset i, Offset j) { return M.block(i, j, 2, 2); };
    fill(M.entries(), 1);
    gemm(-1, Op::plain, block(2, 0), Op::plain, block(0, 2), 1, block(2, 2));
    EXPECT_THAT(M.column(3).to_host(), testing::ElementsAre(1, 1, -1, -1));
    EXPECT_THAT([&] { gemm(1, Op::plain, block(1, 1), Op::plain, block(0, 0), 1, block(2, 2)); },
                fails_with("overlaps"));
    EXPECT_THAT([&] { matrix_axpy(1, block(1, 1), 1, block(0, 0), block(0, 0)); }, fails_with("overlaps"));
    EXPECT_THAT([&] { gemv(1, Op::plain, block(0, 0), block(2, 2).row(0), 1, block(0, 0).row(1)); },
                fails_with("overlaps"));
    EXPECT_THAT([&] { matrix_axpy(M.row(0).slice(1, 1), M, 1, M, M); }, fails_with("a coefficient lies in an output"));
    EXPECT_THAT([&] { matrix_axpy(1, M, 1, block(0, 0), M); }, fails_with("differ in size"));
    EXPECT_THAT([&] { gemm(1, Op::plain, M, Op::plain, block(0, 0), 1, M); }, fails_with("op(B) is 2 x 2"));
    EXPECT_THAT([&] { gemv(1, Op::plain, block(0, 0), M.row(3), 1, M.row(2)); }, fails_with("x has 4 elements"));
    EXPECT_THAT([&] { matrix_axpy(1, Dense<double>(Stream(Device::cpu()), 4, 4).view(), 1, M, M); },
                fails_with("different"));
    EXPECT_THAT([&] { block(3, 0); }, fails_with("does not lie in a 4 x 4"));
}

}  // namespace
}  // namespace halosolve::test
