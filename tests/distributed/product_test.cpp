// Products and the Jacobi step, against plain loops in long double.
#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/distribution/reordering.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/solvers/linear_map.hpp>

#include "support/matrices.hpp"

namespace halosolve::test {
namespace {

constexpr Format formats[] = {Format::automatic, Format::csr, Format::ell, Format::sliced};

template <class T>
class Products : public testing::Test {};
TYPED_TEST_SUITE(Products, Scalars);

TYPED_TEST(Products, MatchTheReferenceInEveryFormat) {
    using T = TypeParam;
    for (const Pattern& pattern : patterns()) {
        const auto values = random_values<T>(std::ssize(pattern.positions), 1),
                   x = random_values<T>(pattern.columns, 2);
        const Product expected = reference_product(pattern, values, x);
        const Partition rows = Partition::equal(context(), pattern.rows);
        for (const Format format : {Format::csr, Format::ell, Format::sliced}) {
            const Matrix<T> A = make_matrix(rows, pattern, values, format);
            EXPECT_EQ(A.local().format(), format);
            Vector<T> y(rows);
            fill(y, NAN);  // beta = 0 must not read it
            multiply(A, distribute(A.columns(), x), y);
            EXPECT_TRUE(matches(y, expected)) << pattern.name << " as " << to_string(format);
        }
    }
}

// For the GPU's kernel for short rows; some are empty, and some long.
template <class T>
void check_rows_of_uneven_length(GlobalIndex share) {
    const GlobalIndex size = share * context().ranks();
    Pattern pattern{"uneven", size, size};
    std::mt19937 engine(1);
    for (GlobalIndex i = 0; i < size; ++i) {
        const GlobalIndex length = i % 20000 == 7 ? 1500 : i % 150 == 0 ? 200 : static_cast<GlobalIndex>(engine() % 3);
        for (GlobalIndex k = 0; k < length; ++k) pattern.positions.push_back({i, (i + 37 * k) % size});
    }
    const auto values = random_values<T>(std::ssize(pattern.positions), 1), x = random_values<T>(size, 2);
    const Matrix<T> A = make_matrix(Partition::equal(context(), size), pattern, values, Format::csr);
    Vector<T> y(A.rows());
    const Vector<T> given = distribute(A.columns(), x);
    const Product expected = reference_product(pattern, values, x);
    // Twice, since the first must leave its counters ready; then with an epilogue that returns a sum.
    for (int round = 0; round < 3; ++round) {
        fill(y, NAN);
        if (round < 2) {
            multiply(A, given, y);
        } else {
            auto dots = Buffer<ProductDots<T>>::zeros(stream(), 1);
            Buffer<Progress> progress(stream(), std::vector<Progress>(1));
            LinearMap<T>(A).apply(given, y, progress.data(), given, dots.data());
            EXPECT_NEAR(std::sqrt(dots.at(0).yy), nrm2(y), 1e-5 * nrm2(y));
        }
        EXPECT_TRUE(matches(y, expected)) << round;
    }
}

TYPED_TEST(Products, FewRowsOfUnevenLength) { check_rows_of_uneven_length<TypeParam>(3001); }
TYPED_TEST(Products, ManyRowsOfUnevenLength) { check_rows_of_uneven_length<TypeParam>(140001); }

TEST(Product, ScatteredColumnsAreNoticedInEitherFormat) {
    const GlobalIndex size = 200'003;
    Pattern pattern{"scattered", size, size};
    for (GlobalIndex e = 0; e < 4 * size; ++e)
        pattern.positions.push_back({e / 4, static_cast<GlobalIndex>(hash(e) % size)});
    const auto values = random_values<double>(4 * size, 1), x = random_values<double>(size, 2);
    const Partition rows = Partition::from_local_size(context(), context().rank() == 0 ? size : 0);
    const Matrix<double> A = make_matrix(rows, pattern, values);
    EXPECT_TRUE(is_scattered(A));
    EXPECT_EQ(A.local().format(), stream().on_gpu() && context().rank() == 0 ? Format::csr : Format::sliced);
    Vector<double> y(rows);
    multiply(A, distribute(rows, x), y);
    EXPECT_TRUE(matches(y, reference_product(pattern, values, x)));
}

TYPED_TEST(Products, ScaleAndAdd) {
    using T = TypeParam;
    const Pattern& pattern = pattern_named("banded");
    const auto values = random_values<T>(std::ssize(pattern.positions), 1), x = random_values<T>(pattern.columns, 2);
    const auto before = random_values<T>(pattern.rows, 3), factors = random_values<T>(2, 4);
    Product expected = reference_product(pattern, values, x);
    for (GlobalIndex i = 0; i < pattern.rows; ++i) {
        expected.value[i] = exact(factors[0]) * expected.value[i] + exact(factors[1]) * exact(before[i]);
        expected.scale[i] += 1;
    }
    const Matrix<T> A = make_matrix(Partition::equal(context(), pattern.rows), pattern, values);
    Vector<T> y = distribute(A.rows(), before);
    multiply(factors[0], A, distribute(A.columns(), x), factors[1], y);
    EXPECT_TRUE(matches(y, expected));
}

TYPED_TEST(Products, JacobiStepIsOneGlobalStep) {
    using T = TypeParam;
    const Pattern& pattern = pattern_named("arrow");
    auto values = random_values<T>(std::ssize(pattern.positions), 1);
    std::vector<Exact> diagonal(pattern.rows);
    for (std::size_t e = 0; e < values.size(); ++e) {
        const auto [row, column] = pattern.positions[e];
        if (row == column) diagonal[row] += exact(values[e] += 3);
    }
    const auto old = random_values<T>(pattern.rows, 2), b = random_values<T>(pattern.rows, 3);
    Product expected = reference_product(pattern, values, old);
    for (GlobalIndex i = 0; i < pattern.rows; ++i) {
        expected.value[i] = exact(old[i]) + 0.75L * (exact(b[i]) - expected.value[i]) / diagonal[i];
        expected.scale[i] += 2;
    }
    const Partition rows = Partition::equal(context(), pattern.rows);
    for (const Format format : formats) {
        const Matrix<T> A = make_matrix(rows, pattern, values, format);
        Vector<T> d(rows), u(rows);
        get_diagonal(A, d);
        jacobi_step(A, d, distribute(rows, b), distribute(rows, old), 0.75, u);
        EXPECT_TRUE(matches(u, expected)) << to_string(format);
    }
}

TEST(Product, RanksWithNoRowsJoinIn) {
    for (const char* name : {"fewer rows than ranks", "grid", "tall", "shuffled"}) {
        const Pattern& pattern = pattern_named(name);
        const auto values = random_values<double>(std::ssize(pattern.positions), 1),
                   x = random_values<double>(pattern.columns, 2);
        const Product expected = reference_product(pattern, values, x);
        for (const Partition& rows : partitions(pattern.rows)) {
            const Matrix<double> A = make_matrix(rows, pattern, values);
            Vector<double> y(rows);
            multiply(A, distribute(A.columns(), x), y);
            EXPECT_TRUE(matches(y, expected)) << name;
        }
    }
}

TEST(Product, InfReachesOnlyTheRowsThatHaveItsColumn) {
    for (const char* name : {"grid", "blocks", "banded", "wide"}) {
        const Pattern& pattern = pattern_named(name);
        std::vector<double> x(pattern.columns, 1);
        for (GlobalIndex j = 0; j < pattern.columns; j += 50) x[j] = INFINITY;
        std::vector<double> expected(pattern.rows);
        for (const auto [row, column] : pattern.positions) expected[row] += x[column];
        const Partition rows = Partition::equal(context(), pattern.rows);
        for (const Format format : formats) {
            const Matrix<double> A =
                make_matrix(rows, pattern, std::vector<double>(pattern.positions.size(), 1), format);
            Vector<double> y(rows);
            multiply(A, distribute(A.columns(), x), y);
            EXPECT_EQ(y.to_host(), owned_part(rows, expected)) << name << " as " << to_string(format);
        }
    }
}

TEST(Product, RowMaximaMagnitudesAndNorm) {
    for (const char* name : {"no entries", "banded", "few long rows", "mostly empty"}) {
        const Pattern& pattern = pattern_named(name);
        const auto values = random_values<double>(std::ssize(pattern.positions), 1),
                   x = random_values<double>(pattern.columns, 2);
        std::vector<double> largest(pattern.rows);
        long double squares = 0;
        for (std::size_t e = 0; e < values.size(); ++e) {
            double& row = largest[pattern.positions[e].row];
            row = std::max(row, std::abs(values[e]));
            squares += std::norm(exact(values[e]));
        }
        Product magnitudes = reference_product(pattern, values, x);
        magnitudes.value.assign(magnitudes.scale.begin(), magnitudes.scale.end());

        const Matrix<double> A = make_matrix(Partition::equal(context(), pattern.rows), pattern, values);
        Vector<double> y(A.rows());
        row_maxima(A, y);
        EXPECT_EQ(y.to_host(), owned_part(A.rows(), largest)) << name;
        multiply_magnitudes(A, distribute(A.columns(), x), y);
        EXPECT_TRUE(matches(y, magnitudes)) << name;
        EXPECT_NEAR(frobenius_norm(A), static_cast<double>(std::sqrt(squares)), 1e-11) << name;
    }
}

TEST(Product, MismatchedVectorsAreErrorsOnEveryRank) {
    const Pattern& pattern = pattern_named("grid");
    const std::vector<Partition> spreads = partitions(pattern.rows);
    const Matrix<double> A = make_matrix(spreads[0], pattern, random_values<double>(std::ssize(pattern.positions), 1));
    Vector<double> x(A.rows()), y(A.rows()), shorter(Partition::equal(context(), 5));
    EXPECT_THAT([&] { multiply(A, shorter, y); }, fails_with("has size 5"));
    EXPECT_THAT([&] { multiply(A, x, x); }, fails_with("cannot be the vector that it multiplies"));
    if (context().ranks() > 1) {
        EXPECT_THAT([&] { multiply(A, Vector<double>(spreads[1]), y); }, fails_with("in different ways"));
    }
}

TEST(Product, WorksAgainAfterRefusingTwoWrapsOfOneArray) {
    const Pattern& pattern = pattern_named("grid");
    const auto values = random_values<double>(std::ssize(pattern.positions), 1);
    const auto given = random_values<double>(pattern.rows, 2);
    const Matrix<double> A = make_matrix(Partition::equal(context(), pattern.rows), pattern, values);
    Vector<double> x = distribute(A.rows(), given), same = Vector<double>::wrap(A.rows(), x.data()), y(A.rows());
    EXPECT_THAT([&] { multiply(A, x, same); }, fails_with("multiplies"));
    multiply(A, x, y);
    EXPECT_TRUE(matches(y, reference_product(pattern, values, given)));
}

TEST(Reductions, DotAndNormSpanTheRanks) {
    const auto x = random_values<double>(10007, 1), y = random_values<double>(10007, 2);
    long double product = 0, squares = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
        product += static_cast<long double>(x[i]) * y[i];
        squares += static_cast<long double>(x[i]) * x[i];
    }
    for (const Partition& partition : partitions(std::ssize(x))) {
        EXPECT_NEAR(dot(distribute(partition, x), distribute(partition, y)), static_cast<double>(product), 1e-12);
        for (const double scale : {1.0, 1e200, 1e-200}) {
            Vector<double> scaled(partition);
            axpy(scale, distribute(partition, x), scaled);
            EXPECT_NEAR(nrm2(scaled) / scale, static_cast<double>(std::sqrt(squares)), 1e-12);
        }
    }
}

}  // namespace
}  // namespace halosolve::test
