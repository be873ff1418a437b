// Point-block Jacobi, and what holds for every preconditioner that reads the matrix's entries.
#include <halosolve/distribution/block_size.hpp>
#include <halosolve/distribution/matrix_operations.hpp>

#include "support/preconditioners.hpp"

namespace halosolve::test {
namespace {

// Each position of a pattern becomes a full block.
Pattern with_blocks(const Pattern& points, int size) {
    Pattern pattern{"blocks", points.rows * size, points.rows * size};
    for (const Position& at : points.positions) {
        for (int e = 0; e < size * size; ++e)
            pattern.positions.push_back({at.row * size + e / size, at.column * size + e % size});
    }
    return pattern;
}

Options blocks_of(int size) {
    Options options;
    options.block_size = size;
    return options;
}

Square block_diagonal(Square A, const Partition& rows, int size) {
    for (int e = 0; e < A.n * A.n; ++e) {
        const int i = e / A.n, j = e % A.n;
        if (i / size != j / size || rows.owner(i) != rows.owner(j)) A(i, j) = 0;
    }
    return A;
}

template <class T>
class BlockJacobi : public testing::Test {};
TYPED_TEST_SUITE(BlockJacobi, Scalars);

TYPED_TEST(BlockJacobi, InvertsBlocksThatRanksOrTheEndCut) {
    using T = TypeParam;
    const Partition rows = Partition::equal(context(), 21);
    for (const bool hermitian : {false, true}) {
        const Square A = dominant(with_blocks(grid_pattern(7, 1), 3), is_complex<T>, hermitian, 1);
        for (const int size : {0, 1, 4, 30}) {
            const Square expected = block_diagonal(A, rows, size == 0 ? 3 : size).inverse();
            EXPECT_TRUE(close(applied<T>("block-jacobi", rows, A, blocks_of(size), hermitian), expected, tolerance<T>));
        }
    }
}

TEST(BlockInverse, PivotsAndFallsBackOnTheDiagonal) {
    const Partition rows = Partition::from_local_size(context(), context().rank() == 0 ? 3 : 0);
    Square A(3), diagonal(3);
    A.values = {0, 2, 1, 2, 0, 4, 1, 4, 0};
    EXPECT_TRUE(close(applied<double>("block-jacobi", rows, A, blocks_of(3)), A.inverse(), tolerance<double>));
    EXPECT_TRUE(applied<double>("block-jacobi", rows, A, blocks_of(3), true).positive_definite());
    A.values = {1, 2, 3, 2, 4, 6, 1, 1, 5};
    diagonal.values = {1, 0, 0, 0, 4, 0, 0, 0, 5};
    EXPECT_TRUE(close(applied<double>("block-jacobi", rows, A, blocks_of(3)), diagonal.inverse(), tolerance<double>));
}

TEST(BlockSize, IsFoundFromThePatternDespiteADirichletRow) {
    for (int size = 1; size <= largest_found_block; ++size) {
        Pattern pattern = with_blocks(grid_pattern(6, 5), size);
        std::erase_if(pattern.positions, [](Position at) { return at.row == 1 && at.column != 1; });
        const std::vector<double> values(pattern.positions.size(), 1);
        for (const Partition& rows : partitions(pattern.rows))
            EXPECT_EQ(find_block_size(make_matrix(rows, pattern, values)), size);
    }
}

class EveryPreconditioner : public testing::TestWithParam<std::tuple<std::string, bool>> {
protected:
    EveryPreconditioner() {
        options.overlap = 1;
        options.omega = 1.2;
    }
    std::unique_ptr<Preconditioner<double>> make(const Matrix<double>& A) const {
        return make_preconditioner<double>(name, {A, options, hermitian});
    }
    Square values(unsigned seed) const {
        return dominant(with_blocks(grid_pattern(4, 2), 2), false, hermitian || name == "ic", seed);
    }

    const std::string name = std::get<0>(GetParam());
    const bool hermitian = std::get<1>(GetParam());
    const Partition rows = Partition::equal(context(), 16);
    Options options;
};
INSTANTIATE_TEST_SUITE_P(, EveryPreconditioner,
                         testing::Combine(testing::Values("block-jacobi", "gs", "sor", "ilu", "ic"), testing::Bool()));

TEST_P(EveryPreconditioner, RefreshesAndReplaysWithoutAllocating) {
    Matrix<double> A(rows, sparse_rows<double>(rows, values(2)));
    const auto M = make(A);
    const Vector<double> r = distribute(rows, random_values<double>(16, 3));
    Vector<double> z(rows), expected(rows);
    std::function<void()> apply = [&] { M->apply(r, z); };
    ASSERT_TRUE(M->capturable());
    if (context().ranks() == 1) apply = stream().capture(apply);

    A.update_values(sparse_rows<double>(rows, values(4)).values);
    const Offset allocations = stream().memory_use().allocations;
    M->refresh();
    apply();
    EXPECT_EQ(stream().memory_use().allocations, allocations);
    make(A)->apply(r, expected);
    EXPECT_EQ(z.to_host(), expected.to_host());
}

TEST_P(EveryPreconditioner, ApproximatesTheInverseWithAnyRankEmpty) {
    const Square A = values(5);
    for (const Partition& split : partitions(A.n)) {
        const Square X = applied<double>(name, split, A, options, hermitian);
        if (hermitian) {
            EXPECT_TRUE(close(X, X.adjoint(), tolerance<double>));
            EXPECT_TRUE(X.positive_definite());
        } else {
            EXPECT_TRUE(close(X * A, Square::identity(A.n), 0.5));
        }
    }
    for (const int n : {0, 1}) {
        const Square I = Square::identity(n);
        EXPECT_TRUE(close(applied<double>(name, Partition::equal(context(), n), I, {}, hermitian), I, 0));
    }
}

// The preconditioner of R A C is R M C.
TEST_P(EveryPreconditioner, FollowsTheScaleOfTheMatrix) {
    const Square A = values(6), expected = applied<double>(name, rows, A, options, hermitian);
    for (const double scale : {1e100, 1e-100}) {
        Square R(A.n), C = Square::identity(A.n);
        for (int i = 0; i < A.n; ++i) {
            const double own = std::pow(1e12, i % 3 - 1);
            R(i, i) = scale * own;
            if (hermitian || name == "ic") C(i, i) = own;
        }
        EXPECT_TRUE(
            close(C * applied<double>(name, rows, R * A * C, options, hermitian) * R, expected, tolerance<double>));
    }
}

TEST_P(EveryPreconditioner, RunsOutOfMemoryOnEveryRankAtOnce) {
    const Matrix<double> A(rows, sparse_rows<double>(rows, values(7)));
    const bool limited = context().rank() == context().ranks() - 1;
    int failures = 0;
    for (Offset room = 0;; room += 16 + room / 4, ++failures) {
        if (limited) stream().limit_memory(stream().memory_use().bytes + room);
        try {
            make(A);
            break;
        } catch (const Error& error) {
            EXPECT_THAT(error.what(), testing::HasSubstr("out of memory"));
        }
    }
    stream().limit_memory(std::numeric_limits<Offset>::max());
    EXPECT_GT(failures, 0);
    EXPECT_EQ(context().communicator().max(failures), failures);
}

// Levels wide enough for launches of their own, between runs of narrow ones. M⁻¹ A is near I if the diagonal dominates.
TEST_P(EveryPreconditioner, WorksOnALargeGrid) {
    const Pattern grid = grid_pattern(150, 120);
    const Partition split = Partition::equal(context(), grid.rows);
    std::vector<double> entries;
    for (const Position& at : grid.positions) entries.push_back(at.row == at.column ? 1000 : -1);
    const Matrix<double> A = make_matrix(split, grid, entries);
    const std::vector<double> x = random_values<double>(grid.rows, 8);
    Vector<double> r(split), z(split);
    multiply(A, distribute(split, x), r);
    for (const char* ordering : {"natural", "colors"}) {
        options = {};
        options.ordering = ordering;
        make(A)->apply(r, z);
        const bool second_order = context().ranks() == 1 && name != "block-jacobi" && (hermitian || name[0] == 'i');
        EXPECT_THAT(collect(z), testing::Pointwise(testing::DoubleNear(second_order ? 2e-5 : 5e-3), x));
    }
}

}  // namespace
}  // namespace halosolve::test
