// Transposed products, scaling, shifts, norms and conversion, against plain loops in long double.
#include <map>

#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/kernels/blas.hpp>

#include "support/matrices.hpp"

namespace halosolve::test {
namespace {

Pattern transposed(Pattern pattern) {
    std::swap(pattern.rows, pattern.columns);
    for (Position& position : pattern.positions) std::swap(position.row, position.column);
    return pattern;
}

// Whether A is that matrix, judged by a product with random x.
template <class T>
testing::AssertionResult acts_as(const Matrix<T>& A, const Pattern& pattern, const std::vector<T>& values) {
    const auto x = random_values<T>(pattern.columns, 9);
    Vector<T> y(A.rows());
    multiply(A, distribute(A.columns(), x), y);
    return matches(y, reference_product(pattern, values, x)) << " in " << pattern.name;
}

template <class T>
void expect_transposed_products(const Matrix<T>& A, const Pattern& pattern, std::vector<T> values) {
    const auto x = random_values<T>(pattern.rows, 2);
    Vector<T> y(A.columns());
    fill(y, Real<T>{NAN});  // beta = 0 must not read it
    multiply_transposed(A, distribute(A.rows(), x), y);
    EXPECT_TRUE(matches(y, reference_product(transposed(pattern), values, x))) << pattern.name;
    for (T& value : values) value = conjugate(value);
    multiply_adjoint(A, distribute(A.rows(), x), y);
    EXPECT_TRUE(matches(y, reference_product(transposed(pattern), values, x))) << pattern.name;
}

template <class T>
class MatrixOperations : public testing::Test {};
TYPED_TEST_SUITE(MatrixOperations, Scalars);

TYPED_TEST(MatrixOperations, TransposedProductsMatchTheReference) {
    using T = TypeParam;
    int turn = sizeof(T) / 4 + (is_complex<T> ? 1 : 0);  // each pattern meets each format in some type
    for (const Pattern& pattern : patterns()) {
        const auto values = random_values<T>(std::ssize(pattern.positions), 1);
        const auto format = static_cast<Format>(++turn % 3 + 1);
        expect_transposed_products(make_matrix(Partition::equal(context(), pattern.rows), pattern, values, format),
                                   pattern, values);
    }
}

TYPED_TEST(MatrixOperations, TransposedProductsScaleAddAndFollowUpdates) {
    using T = TypeParam;
    const Pattern& pattern = pattern_named("banded");
    auto values = random_values<T>(std::ssize(pattern.positions), 1);
    Matrix<T> A = make_matrix(Partition::equal(context(), pattern.rows), pattern, values);
    expect_transposed_products(A, pattern, values);
    values = random_values<T>(std::ssize(values), 5);
    A.update_values(owned_rows(A.rows(), pattern, values).values);
    expect_transposed_products(A, pattern, values);

    const auto x = random_values<T>(pattern.rows, 2), before = random_values<T>(pattern.columns, 3),
               factors = random_values<T>(2, 4);
    Product expected = reference_product(transposed(pattern), values, x);
    for (GlobalIndex j = 0; j < pattern.columns; ++j) {
        expected.value[j] = exact(factors[0]) * expected.value[j] + exact(factors[1]) * exact(before[j]);
        expected.scale[j] += 1;
    }
    Vector<T> y = distribute(A.columns(), before), given = distribute(A.rows(), x);
    const Offset allocations = stream().memory_use().allocations;
    multiply_transposed(factors[0], A, given, factors[1], y);
    EXPECT_EQ(stream().memory_use().allocations, allocations);
    EXPECT_TRUE(matches(y, expected));
}

TYPED_TEST(MatrixOperations, ScaleRowsAndColumns) {
    using T = TypeParam;
    for (const char* name : {"tall", "few long rows", "arrow"}) {
        const Pattern& pattern = pattern_named(name);
        std::vector<T> values(pattern.positions.size(), 1);  // alike, so that slices share them
        Matrix<T> A = make_matrix(Partition::equal(context(), pattern.rows), pattern, values);
        expect_transposed_products(A, pattern, values);
        const auto left = random_values<T>(pattern.rows, 2), right = random_values<T>(pattern.columns, 3);
        const auto real = random_values<Real<T>>(pattern.columns, 4);
        const Offset version = A.version();
        scale_rows(A, distribute(A.rows(), left));
        EXPECT_NE(A.version(), version);
        scale_columns(A, distribute(A.columns(), right));
        scale_columns(A, distribute(A.columns(), real));
        for (std::size_t e = 0; e < values.size(); ++e) {
            const auto [row, column] = pattern.positions[e];
            values[e] = left[row] * right[column] * real[column];
        }
        EXPECT_TRUE(acts_as(A, pattern, values));
        expect_transposed_products(A, pattern, values);
    }
}

TYPED_TEST(MatrixOperations, ShiftInPlaceOrIntoANewMatrix) {
    using T = TypeParam;
    const T s = random_values<T>(1, 2)[0];
    for (const char* name : {"arrow", "no entries", "fewer rows than ranks", "banded"}) {
        const Pattern& pattern = pattern_named(name);
        const auto values = random_values<T>(std::ssize(pattern.positions), 1);
        Pattern with_diagonal = pattern;
        std::vector<T> with_shift = values;
        for (GlobalIndex i = 0; i < pattern.rows; ++i) with_diagonal.positions.push_back({i, i});
        with_shift.resize(with_diagonal.positions.size(), s);

        Matrix<T> A = make_matrix(Partition::equal(context(), pattern.rows), pattern, values);
        Matrix<T> B = shifted(A, s);
        EXPECT_TRUE(acts_as(B, with_diagonal, with_shift));
        if (pattern.name == "arrow") {
            shift(A, s);
            EXPECT_TRUE(acts_as(A, with_diagonal, with_shift));
        } else {
            EXPECT_THAT([&] { shift(A, s); }, fails_with("row 0 stores no diagonal entry"));
            EXPECT_TRUE(acts_as(A, pattern, values));
            if (pattern.name != "banded") continue;
            with_shift = random_values<T>(std::ssize(with_shift), 3);
            B.update_values(owned_rows(B.rows(), with_diagonal, with_shift).values);
            EXPECT_TRUE(acts_as(B, with_diagonal, with_shift));
        }
    }
}

TYPED_TEST(MatrixOperations, NormsAtAnyScale) {
    using T = TypeParam;
    const Real<T> huge = std::numeric_limits<Real<T>>::max() / 1e5F;
    for (const char* name : {"nothing", "no entries", "tall", "few long rows", "shuffled"}) {
        const Pattern& pattern = pattern_named(name);
        auto values = random_values<T>(std::ssize(pattern.positions), 1);
        std::map<std::pair<GlobalIndex, GlobalIndex>, Exact> entries;
        for (std::size_t e = 0; e < values.size(); ++e) {
            entries[{pattern.positions[e].row, pattern.positions[e].column}] += exact(values[e] *= huge);
        }
        std::vector<long double> rows(pattern.rows + 1), columns(pattern.columns + 1);
        long double largest = 0, squares = 0;
        for (const auto& [position, value] : entries) {
            rows[position.first] += std::abs(value);
            columns[position.second] += std::abs(value);
            largest = std::max(largest, std::abs(value));
            squares += std::norm(value);
        }
        const Matrix<T> A = make_matrix(Partition::equal(context(), pattern.rows), pattern, values);
        for (const auto& [found, expected] : {std::pair(one_norm(A), std::ranges::max(columns)),
                                              {infinity_norm(A), std::ranges::max(rows)},
                                              {max_norm(A), largest},
                                              {frobenius_norm(A), std::sqrt(squares)}}) {
            EXPECT_LE(std::abs(found - expected), 16 * std::numeric_limits<Real<T>>::epsilon() * expected) << name;
        }
        EXPECT_EQ(A.transposed_parts(), nullptr);
    }
}

TYPED_TEST(MatrixOperations, ConvertedCopiesOutliveTheirSourceAndTakeUpdates) {
    using T = TypeParam;
    for (const char* name : {"no entries", "arrow", "shuffled"}) {
        const Pattern& pattern = pattern_named(name);
        auto values = random_values<T>(std::ssize(pattern.positions), 1);
        Matrix<T> A = make_matrix(Partition::equal(context(), pattern.rows), pattern, values);
        for (const Format format : {Format::csr, Format::ell, Format::sliced}) {
            const HostRows<T> before = A.to_host();
            A = A.converted(format);
            EXPECT_EQ(A.local().format(), format);
            EXPECT_EQ(A.to_host().columns, before.columns);
            EXPECT_EQ(A.to_host().values, before.values);
            values = random_values<T>(std::ssize(values), 2 + static_cast<int>(format));
            A.update_values(owned_rows(A.rows(), pattern, values).values);
            EXPECT_TRUE(acts_as(A, pattern, values));
        }
    }
}

TEST(MatrixOperation, RanksWithNoRowsJoinIn) {
    for (const char* name : {"fewer rows than ranks", "tall", "shuffled"}) {
        const Pattern& pattern = pattern_named(name);
        std::vector<double> counts(pattern.columns);
        for (const Position& position : pattern.positions) counts[position.column] += 6;
        for (const Partition& rows : partitions(pattern.rows)) {
            Matrix<double> A = make_matrix(rows, pattern, std::vector<double>(pattern.positions.size(), 1));
            scale_rows(A, distribute(rows, std::vector<double>(pattern.rows, 2)));
            scale_columns(A, distribute(A.columns(), std::vector<double>(pattern.columns, -3)));
            A = A.converted(Format::ell);
            if (pattern.rows == pattern.columns) A = shifted(A, 0);
            expect_transposed_products(A, pattern, std::vector<double>(pattern.positions.size(), -6));
            EXPECT_EQ(one_norm(A), std::ranges::max(counts)) << name;
        }
    }
}

TEST(MatrixOperation, NaNReachesEveryNormAndInfOnlyItsColumns) {
    const Pattern& pattern = pattern_named("banded");
    std::vector<double> values(pattern.positions.size(), 1), x(pattern.rows, 1), expected(pattern.columns);
    for (GlobalIndex i = 0; i < pattern.rows; i += 50) x[i] = INFINITY;
    for (const auto [row, column] : pattern.positions) expected[column] += x[row];
    Matrix<double> A = make_matrix(Partition::equal(context(), pattern.rows), pattern, values);
    Vector<double> y(A.columns());
    multiply_transposed(A, distribute(A.rows(), x), y);
    EXPECT_EQ(y.to_host(), owned_part(A.columns(), expected));

    values[values.size() / 2] = NAN;
    A.update_values(owned_rows(A.rows(), pattern, values).values);
    for (const double norm : {one_norm(A), infinity_norm(A), max_norm(A), frobenius_norm(A)}) {
        EXPECT_TRUE(std::isnan(norm));
    }
}

TEST(MatrixOperation, MismatchesAreErrorsOnEveryRank) {
    const Pattern& pattern = pattern_named("tall");
    const std::vector<Partition> spreads = partitions(pattern.rows);
    Matrix<double> A = make_matrix(spreads[0], pattern, random_values<double>(std::ssize(pattern.positions), 1));
    Vector<double> tall(A.rows()), narrow(A.columns());
    EXPECT_THAT([&] { multiply_transposed(A, narrow, tall); }, fails_with("has size 3"));
    EXPECT_THAT([&] { multiply_adjoint(A, tall, tall); }, fails_with("has size 900"));
    EXPECT_THAT([&] { scale_rows(A, narrow); }, fails_with("has size 3"));
    EXPECT_THAT([&] { scale_columns(A, tall); }, fails_with("has size 900"));
    EXPECT_THAT([&] { shift(A, 1); }, fails_with("has size 3"));
    EXPECT_THAT([&] { shifted(A, 1); }, fails_with("has size 3"));
    const Vector<double> elsewhere(Partition::equal(Context(device_choice()), pattern.rows));
    EXPECT_THAT([&] { scale_rows(A, elsewhere); }, fails_with("context"));
    if (context().ranks() > 1) {
        EXPECT_THAT([&] { multiply_transposed(A, Vector<double>(spreads[1]), narrow); }, fails_with("different ways"));
    }
}

}  // namespace
}  // namespace halosolve::test
