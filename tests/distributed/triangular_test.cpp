// Gauss-Seidel, SOR, ILU(0) and IC(0), against dense arithmetic.
#include <algorithm>
#include <numeric>
#include <set>

#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/io/read.hpp>
#include <halosolve/kernels/level_schedule.hpp>
#include <halosolve/solvers/preconditioners/matching.hpp>
#include <halosolve/solvers/solver.hpp>

#include "support/preconditioners.hpp"

namespace halosolve::test {
namespace {

Options with(const std::string& ordering, int overlap = 0, double omega = 1) {
    Options options;
    options.ordering = ordering;
    options.overlap = overlap;
    options.omega = omega;
    return options;
}

Partition equal(int size) { return Partition::equal(context(), size); }
Partition on_one_rank(int size) { return Partition::from_local_size(context(), context().rank() == 0 ? size : 0); }

// L U, from Gaussian elimination that drops all fill.
Square incomplete_product(const Square& A) {
    Square L = Square::identity(A.n), U = A;
    for (int k = 0; k < A.n; ++k) {
        for (int i = k + 1; i < A.n; ++i) {
            L(i, k) = std::exchange(U(i, k), 0) / U(k, k);
            for (int j = k + 1; j < A.n; ++j) U(i, j) -= A(i, j) == 0.0 ? 0 : L(i, k) * U(k, j);
        }
    }
    return L * U;
}

// Column j is the result of the sweeps on A x = eⱼ.
Square sweeps(const Square& A, const std::vector<int>& order, double omega, bool both_ways) {
    std::vector<int> turns = order;
    if (both_ways) turns.insert(turns.end(), order.rbegin(), order.rend());
    Square X(A.n);
    for (int j = 0; j < A.n; ++j) {
        for (const int i : turns) {
            Number residual = i == j ? 1 : 0;
            for (int k = 0; k < A.n; ++k) residual -= A(i, k) * X(k, j);
            X(i, j) += omega * residual / A(i, i);
        }
    }
    return X;
}

// The rows in turn take the first colour that no neighbour has, and are then listed by colour.
std::vector<int> order_of(const Square& A, const std::string& ordering) {
    std::vector<int> order(A.n), color(A.n);
    std::iota(order.begin(), order.end(), 0);
    for (int i = 0; i < A.n && ordering == "colors"; ++i) {
        std::set<int> taken;
        for (int j = 0; j < i; ++j) {
            if (A(i, j) != 0.0 || A(j, i) != 0.0) taken.insert(color[j]);
        }
        while (taken.contains(color[i])) ++color[i];
    }
    std::stable_sort(order.begin(), order.end(), [&](int i, int j) { return color[i] < color[j]; });
    return order;
}

// Additive Schwarz, where invert() gives M⁻¹ for a block that is already in the right order.
Square schwarz(const Square& A, const Partition& rows, const Options& options, bool symmetric,
               const std::function<Square(const Square&)>& invert) {
    Square sum(A.n);
    for (int rank = 0; rank < context().ranks(); ++rank) {
        std::set<int> members;
        for (auto i = static_cast<int>(rows.first(rank)); i < rows.first(rank + 1); ++i) members.insert(i);
        for (int layer = 0; layer < options.overlap; ++layer) {
            for (const int i : std::set<int>(members)) {
                for (int j = 0; j < A.n; ++j) {
                    if (A(i, j) != 0.0) members.insert(j);
                }
            }
        }
        const std::vector<int> ascending(members.begin(), members.end());
        std::vector<int> block = order_of(A.part(ascending), options.ordering);
        for (int& i : block) i = ascending[i];
        const Square X = invert(A.part(block));
        for (int e = 0; e < X.n * X.n; ++e) {
            const int i = block[e / X.n];
            if (symmetric || rows.owner(i) == rank) sum(i, block[e % X.n]) += X.values[e];
        }
    }
    return sum;
}

Square incomplete_inverse(const Square& A) { return incomplete_product(A).inverse(); }

template <class T>
class Triangular : public testing::Test {};
TYPED_TEST_SUITE(Triangular, Scalars);

TYPED_TEST(Triangular, FactorizationsMatchDenseElimination) {
    using T = TypeParam;
    const Partition rows = equal(23);
    for (const bool hermitian : {false, true}) {
        const Square A = dominant(random_pattern(23, 2, 1), is_complex<T>, hermitian, 2);
        for (const Options& options : {with("natural"), with("colors"), with("natural", 1), with("colors", 2)}) {
            SCOPED_TRACE(options.ordering + std::to_string(options.overlap) + (hermitian ? " Hermitian" : ""));
            const Square expected = schwarz(A, rows, options, hermitian, incomplete_inverse);
            EXPECT_TRUE(close(applied<T>("ilu", rows, A, options, hermitian), expected, tolerance<T>));
            if (!hermitian) continue;
            EXPECT_TRUE(close(applied<T>("ic", rows, A, options, true), expected, tolerance<T>));
        }
    }
}

TYPED_TEST(Triangular, SweepsMatchPlainLoops) {
    using T = TypeParam;
    const Partition rows = equal(23);
    for (const bool hermitian : {false, true}) {
        const Square A = dominant(random_pattern(23, 3, 3), is_complex<T>, hermitian, 4);
        for (const Options& options : {with("colors"), with("colors", 0, 1.4), with("natural", 0, 0.7)}) {
            const Square expected = schwarz(A, rows, options, false, [&](const Square& block) {
                return sweeps(block, order_of(block, "natural"), options.omega, hermitian);
            });
            const Square actual = applied<T>(options.omega == 1 ? "gs" : "sor", rows, A, options, hermitian);
            EXPECT_TRUE(close(actual, expected, tolerance<T>)) << options.omega;
        }
    }
}

TEST(Incomplete, IsExactOnAChainWithEnoughOverlapAndAnyRankEmpty) {
    const Square A = dominant(grid_pattern(12, 1), false, false, 5);
    for (const Partition& rows : partitions(A.n)) {
        EXPECT_TRUE(close(applied<double>("ilu", rows, A, with("auto", 100)), A.inverse(), tolerance<double>));
    }
}

TEST(Incomplete, TakesNegativeDefiniteMatrices) {
    const Square A = dominant(grid_pattern(5, 4), false, true, 6);
    Square negative = A;
    for (Number& value : negative.values) value = -value;
    const Square expected = applied<double>("ic", equal(A.n), A, {}, true);
    EXPECT_TRUE(close(applied<double>("ic", equal(A.n), negative, {}, true), expected, tolerance<double>));
    const Square same_sign = schwarz(negative, equal(A.n), with("natural"), false, incomplete_inverse);
    EXPECT_TRUE(close(applied<double>("ic", equal(A.n), negative), same_sign, tolerance<double>));
}

// Kershaw's matrix is positive definite, and its last incomplete pivot is -5.
TEST(Incomplete, ShiftsTheDiagonalUntilThePivotsArePositive) {
    Square A(4);
    A.values = {3, -2, 0, 2, -2, 3, -2, 0, 0, -2, 3, -2, 2, 0, -2, 3};
    ASSERT_FALSE(incomplete_product(A).positive_definite());
    for (const char* name : {"ic", "ilu"}) {
        const Square M = applied<double>(name, on_one_rank(4), A, {}, true).inverse();
        Square shifted = A;
        for (int i = 0; i < 4; ++i) shifted(i, i) = M(0, 0);
        EXPECT_GT(M(0, 0).real(), 3);
        EXPECT_LT(M(0, 0).real(), 4);
        EXPECT_TRUE(M.positive_definite());
        EXPECT_TRUE(close(M, incomplete_product(shifted), 1e-10));
    }
}

TEST(Incomplete, ReplacesTheZeroPivotOfASingularMatrix) {
    Square A(6);
    for (int i = 0; i < 5; ++i) {
        A(i, i + 1) = A(i + 1, i) = -0.1 * (i + 1);
        for (const int k : {i, i + 1}) A(k, k) += 0.1 * (i + 1);
    }
    for (const char* name : {"ic", "ilu"}) {
        const Square X = applied<double>(name, on_one_rank(6), A);
        EXPECT_TRUE(close(A * X * A, A, 1e-10));
        EXPECT_LT(std::abs(X(5, 5)), 10);
    }
}

TEST(Incomplete, PermutesRowsWhereTheDiagonalIsMissing) {
    const Square A = dominant(grid_pattern(11, 1), true, false, 7);
    Square cycle(A.n);
    for (int i = 0; i < A.n; ++i) cycle(i, (i + 4) % A.n) = 1;
    const Square actual = applied<Complex<double>>("ilu", equal(A.n), cycle * A, with("auto", 100));
    EXPECT_TRUE(close(actual, (cycle * A).inverse(), tolerance<double>));
}

// The first needs the matching. The second has unstable factors with it, and needs the given order.
TEST(Incomplete, KeepsAMatchingOnlyWhereItsFactorsAreStable) {
    for (const std::string name : {"tumorAntiAngiogenesis_2", "activsg200_kkt"}) {
        const auto path = shared_file("matrices/" + name + ".mtx.gz");
        if (!path) GTEST_SKIP() << "no outside test data";
        const Matrix<double> A = read_matrix<double>(context(), path->string());
        Vector<double> b(A.rows()), x(A.rows());
        multiply(A, distribute(A.rows(), random_values<double>(A.rows().size(), 12)), b);
        Options options = with("natural", 16);
        options.method = "gmres";
        options.precond = "ilu";
        options.merge = "off";  // groups with gaps would change the natural order
        options.restart = 200;
        options.rtol = 1e-6;
        options.max_iters = 2000;
        EXPECT_TRUE(Solver(A, options).solve(b, x).converged()) << name;
    }
}

TEST(Incomplete, StaysFiniteAndDefiniteOnASaddlePointWithAnEmptyRow) {
    Square A = dominant(grid_pattern(5, 4), false, true, 8);
    for (const int i : {0, 7, 13, 19}) A(i, i) = 0;
    for (int j = 0; j < A.n; ++j) A(10, j) = A(j, 10) = 0;
    for (const int overlap : {0, 1}) {
        const Square X = applied<double>("ilu", equal(A.n), A, with("auto", overlap), true);
        EXPECT_TRUE(close(X, X.adjoint(), tolerance<double>));
        EXPECT_TRUE(X.positive_definite());
        const Square Y = applied<double>("ilu", equal(A.n), A, with("auto", overlap));
        EXPECT_TRUE(close(Y * Y.inverse(), Square::identity(A.n), 1e-8));
    }
}

TEST(Incomplete, ErrorsNameTheGlobalRowAndWhatToUse) {
    const auto with_diagonal = [](const char* name, double value) {
        return [=] {
            Square A = dominant(grid_pattern(5, 4), false, true, 9);
            A(18, 18) = value;
            applied<double>(name, equal(A.n), A);
        };
    };
    for (const char* name : {"gs", "sor", "ic"}) {
        EXPECT_THAT(with_diagonal(name, 0), fails_with("row 18 has a zero on the diagonal"));
        EXPECT_THAT(with_diagonal(name, 0), fails_with("use the preconditioner ilu"));
    }
    EXPECT_THAT(with_diagonal("ic", -1), fails_with("and 18 have diagonals of opposite signs"));
    EXPECT_THAT(with_diagonal("ic", std::numeric_limits<double>::infinity()), fails_with("breaks down at row 18"));
}

// Full blocks have no fill. Their levels are so wide that a GPU gives a short row one thread, and a long one a warp.
TEST(Incomplete, IsExactOnManyFullBlocks) {
    Pattern blocks{"blocks", 0, 0};
    for (int k = 0; k < 30000; ++k) {
        const GlobalIndex first = blocks.rows, size = k % 1000 == 5 ? 60 : 3;
        for (GlobalIndex e = 0; e < size * size; ++e) blocks.positions.push_back({first + e / size, first + e % size});
        blocks.columns = blocks.rows += size;
    }
    std::vector<double> values = random_values<double>(std::ssize(blocks.positions), 11);
    for (std::size_t e = 0; e < values.size(); ++e)
        values[e] += blocks.positions[e].row == blocks.positions[e].column ? 70 : 0;
    const Partition rows = on_one_rank(static_cast<int>(blocks.rows));
    const Matrix<double> A = make_matrix(rows, blocks, values);
    const std::vector<double> x = random_values<double>(blocks.rows, 12);
    std::vector<double> r;
    for (const Exact value : reference_product(blocks, values, x).value) r.push_back(static_cast<double>(value.real()));
    Vector<double> z(rows);
    make_preconditioner<double>("ilu", {A, {}, false})->apply(distribute(rows, r), z);
    EXPECT_THAT(collect(z), testing::Pointwise(testing::DoubleNear(1e-12), x));
}

// With the full row and column last there is no fill. With them first, the diagonal alone is updated.
TEST(Incomplete, TakesDenseRowsInLinearTime) {
    const int n = 20000;
    const Partition rows = on_one_rank(n);
    const std::vector<double> x = random_values<double>(n, 10);
    for (const int hub : {n - 1, 0}) {
        Pattern arrow{"arrow", n, n, {{hub, hub}}};
        std::vector<double> values{2.0 * n};
        for (int i = 0; i < n; ++i) {
            if (i == hub) continue;
            arrow.positions.insert(arrow.positions.end(), {{i, i}, {i, hub}, {hub, i}});
            values.insert(values.end(), {3, 1, -1});
        }
        // M = A + F, where the dropped fill F is -1 / 2n between any two rows that follow the hub.
        const Product Ax = reference_product(arrow, values, x);
        const double rest = std::accumulate(x.begin() + 1, x.end(), 0.0);
        std::vector<double> r(n);
        for (int i = 0; i < n; ++i)
            r[i] = static_cast<double>(Ax.value[i].real()) - (hub == 0 && i > 0 ? (rest - x[i]) / (2 * n) : 0);

        const Matrix<double> A = make_matrix(rows, arrow, values);
        Vector<double> z(rows);
        make_preconditioner<double>("ilu", {A, {}, false})->apply(distribute(rows, r), z);
        EXPECT_THAT(collect(z), testing::Pointwise(testing::DoubleNear(1e-10), x));
    }
}

TEST(Matching, MaximizesTheProductOnTheDiagonal) {
    constexpr int n = 6;
    for (unsigned seed = 0; seed < 40; ++seed) {
        const std::vector<double> random = random_values<double>(Offset{n} * n, seed);
        std::vector<Offset> offsets{0};
        std::vector<Index> columns, order(n);
        std::vector<double> sizes;
        for (int e = 0; e < n * n; ++e) {
            columns.push_back(e % n);
            sizes.push_back(std::max(random[e], 0.0));
            if (e % n == n - 1) offsets.push_back(e + 1);
        }
        const auto product = [&](const std::vector<Index>& rows) {
            double result = 1;
            for (int j = 0; j < n; ++j) result *= sizes[rows[j] * n + j];
            return result;
        };
        std::iota(order.begin(), order.end(), 0);
        double best = product(order);
        while (std::next_permutation(order.begin(), order.end())) best = std::max(best, product(order));
        const std::vector<Index> matched = match_rows(offsets, columns, sizes);
        ASSERT_THAT(matched, testing::UnorderedElementsAreArray(order));
        EXPECT_NEAR(product(matched), best, 1e-12 * best);
    }
}

// The number of levels, after checking that no entry lies within one.
Index checked_levels(const Pattern& pattern, const std::function<LevelSchedule(const RowGraph&)>& make) {
    std::vector<Index> rows, columns, level(pattern.rows, -1);
    for (const Position& position : pattern.positions) {
        rows.push_back(static_cast<Index>(position.row));
        columns.push_back(static_cast<Index>(position.column));
    }
    const LevelSchedule schedule =
        make(RowGraph({static_cast<Index>(pattern.rows), {stream(), rows}, {stream(), columns}}, 0));
    const std::vector<Index> order = schedule.order.to_host();
    for (Index l = 0; l < schedule.levels(); ++l) {
        for (Offset p = schedule.starts[l]; p < schedule.starts[l + 1]; ++p) level[order[p]] = l;
    }
    EXPECT_THAT(level, testing::Each(testing::Ge(0)));
    for (std::size_t e = 0; e < rows.size(); ++e) EXPECT_EQ(level[rows[e]] == level[columns[e]], rows[e] == columns[e]);
    return schedule.levels();
}

TEST(LevelSchedule, HasFewLevels) {
    const auto colors = [](const RowGraph& graph) { return graph.colors(); };
    EXPECT_EQ(checked_levels(grid_pattern(40, 30), [](const RowGraph& graph) { return graph.natural(69).value(); }),
              69);
    EXPECT_EQ(checked_levels(grid_pattern(40, 30), colors), 2);
    EXPECT_LE(checked_levels(grid_pattern(9000, 1), colors), 3);  // so long that the turns go by the hash
    EXPECT_EQ(checked_levels(random_pattern(70, 1000, 11), colors), 70);
}

}  // namespace
}  // namespace halosolve::test
