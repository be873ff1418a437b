// The product of two matrices and the transpose, against sums over lists of entries.
#include <map>

#include <halosolve/halosolve.hpp>

#include "support/systems.hpp"

namespace halosolve::test {
namespace {

using Entries = std::map<std::pair<GlobalIndex, GlobalIndex>, Exact>;

template <class T>
Entries summed(const Pattern& pattern, const std::vector<T>& values) {
    Entries entries;
    for (std::size_t e = 0; e < values.size(); ++e)
        entries[{pattern.positions[e].row, pattern.positions[e].column}] += exact(values[e]);
    return entries;
}

// Of the rows that this rank owns.
Entries multiplied(const Partition& rows, const Entries& A, const Entries& B) {
    Entries C;
    for (auto a = A.lower_bound({rows.first(), 0}); a != A.lower_bound({rows.last(), 0}); ++a) {
        const auto [i, k] = a->first;
        for (auto b = B.lower_bound({k, 0}); b != B.lower_bound({k + 1, 0}); ++b)
            C[{i, b->first.second}] += a->second * b->second;
    }
    return C;
}

// The same pattern, in order, and the same values to rounding.
template <class T>
testing::AssertionResult has_entries(const Matrix<T>& A, const Entries& expected) {
    const HostRows<T> rows = A.to_host();
    auto next = expected.lower_bound({A.rows().first(), 0});
    const auto end = expected.lower_bound({A.rows().last(), 0});
    for (Index i = 0; i < A.rows().local_size(); ++i) {
        for (Offset e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e, ++next) {
            const std::pair at(A.rows().first() + i, rows.columns[e]);
            if (next == end || next->first != at ||
                !(std::abs(exact(rows.values[e]) - next->second) <= 4000 * std::numeric_limits<Real<T>>::epsilon()))
                return testing::AssertionFailure() << "at row " << at.first << ", column " << at.second;
        }
    }
    return next == end ? testing::AssertionSuccess() : testing::AssertionFailure() << "entries are missing";
}

Pattern random_pattern(GlobalIndex rows, GlobalIndex columns, int per_row, unsigned seed) {
    Pattern pattern{"random", rows, columns};
    std::mt19937 engine(seed);
    for (GlobalIndex e = 0; columns > 0 && e < rows * per_row; ++e)
        pattern.positions.push_back(
            {static_cast<GlobalIndex>(engine() % rows), static_cast<GlobalIndex>(engine() % columns)});
    return pattern;
}

template <class T>
class MatrixProducts : public testing::Test {};
using TwoScalars = testing::Types<double, Complex<float>>;
TYPED_TEST_SUITE(MatrixProducts, TwoScalars, );

TYPED_TEST(MatrixProducts, TheTransposeHasEveryEntryMirrored) {
    for (const Pattern& pattern : patterns()) {
        const auto values = random_values<TypeParam>(std::ssize(pattern.positions), 1);
        Entries mirrored, conjugated;
        for (const auto& [at, value] : summed(pattern, values)) {
            mirrored[{at.second, at.first}] = value;
            conjugated[{at.second, at.first}] = std::conj(value);
        }
        const auto A = make_matrix(partitions(pattern.rows).back(), pattern, values);
        EXPECT_TRUE(has_entries(transposed(A), mirrored)) << pattern.name;
        const auto B = make_matrix(Partition::equal(context(), pattern.rows), pattern, values);
        EXPECT_TRUE(has_entries(adjoint(B), conjugated)) << pattern.name;
    }
}

TYPED_TEST(MatrixProducts, EveryPatternTimesARandomOne) {
    for (const Pattern& left : patterns()) {
        if (left.positions.size() > 100000) continue;  // the reference is slow
        const Pattern right = random_pattern(left.columns, 3001, 2, 2);
        const auto a = random_values<TypeParam>(std::ssize(left.positions), 3);
        const auto b = random_values<TypeParam>(std::ssize(right.positions), 4);
        const auto A = make_matrix(Partition::equal(context(), left.rows), left, a);
        const auto B = make_matrix(A.columns(), right, b);
        EXPECT_TRUE(has_entries(product(A, B), multiplied(A.rows(), summed(left, a), summed(right, b)))) << left.name;
    }
}

TEST(MatrixProduct, RowsOfEveryLengthOnAnyPartition) {
    Pattern left{"lengths", 12, 3000};
    for (GlobalIndex i = 0; i < left.rows; ++i) {
        for (GlobalIndex k = 0; k < (GlobalIndex{1} << i) + 1; ++k) left.positions.push_back({i, (7 * k + i) % 3000});
    }
    const Pattern right = random_pattern(3000, 700, 3, 5);
    const auto a = random_values<double>(std::ssize(left.positions), 6),
               b = random_values<double>(std::ssize(right.positions), 7);
    for (const Partition& rows : partitions(left.rows)) {
        const auto A = make_matrix(rows, left, a);
        EXPECT_TRUE(has_entries(product(A, make_matrix(A.columns(), right, b)),
                                multiplied(rows, summed(left, a), summed(right, b))));
    }
}

// A few rows that meet a long one have their terms sorted on a GPU, and hundreds are too many for that.
TYPED_TEST(MatrixProducts, ShortRowsMayMeetAVeryLongOne) {
    Pattern right = random_pattern(500, 2100, 2, 9);
    for (GlobalIndex j = 0; j < right.columns; ++j) right.positions.push_back({77, j});
    const auto b = random_values<TypeParam>(std::ssize(right.positions), 10);
    for (const GlobalIndex meeting : {3, 560}) {
        Pattern left = random_pattern(600, 500, 2, 11);
        for (GlobalIndex i = 0; i < meeting; ++i) left.positions.push_back({i, 77});
        const auto a = random_values<TypeParam>(std::ssize(left.positions), 12);
        const auto A = make_matrix(Partition::equal(context(), left.rows), left, a);
        EXPECT_TRUE(has_entries(product(A, make_matrix(A.columns(), right, b)),
                                multiplied(A.rows(), summed(left, a), summed(right, b))));
    }
}

TEST(MatrixProduct, ARefreshFollowsNewValuesWithoutAllocating) {
    const Pattern pattern = grid_pattern(31, 17);
    const Partition rows = Partition::equal(context(), pattern.rows);
    const auto values = random_values<double>(std::ssize(pattern.positions), 8);
    Matrix<double> A = make_matrix(rows, pattern, std::vector<double>(values.size(), 1));
    auto transpose = DerivedMatrix<double>::transpose(A);
    auto normal = DerivedMatrix<double>::product(transpose.matrix(), A);
    A.update_values(owned_rows(rows, pattern, values).values);
    const Offset before = stream().memory_use().allocations;
    transpose.refresh();
    normal.refresh();
    EXPECT_EQ(stream().memory_use().allocations, before);
    Entries mirrored;
    for (const auto& [at, value] : summed(pattern, values)) mirrored[{at.second, at.first}] = value;
    EXPECT_TRUE(has_entries(normal.matrix(), multiplied(rows, mirrored, summed(pattern, values))));
}

// Counters of 32 bits, in small: past them a step is refused by name, and one that can be done without is left out.
TEST(MatrixProduct, PastALimitOnEntriesIsRightOrRefused) {
    const Context own = context_with({.group = 0});
    const System<> system = diffusion();
    const Matrix<double> A = make_matrix(Partition::equal(own, system.pattern.rows), system.pattern, system.values);
    const std::vector<double> expected = transposed(product(A, A)).to_host().values;
    int refusals = 0;
    for (const Offset limit : {100, 1000, 3000, 100000}) {
        own.stream().limit_entries(limit);
        try {
            EXPECT_EQ(transposed(product(A, A)).to_host().values, expected);
        } catch (const Error& error) {
            ++refusals;
            EXPECT_TRUE(error.collective());
            EXPECT_THAT(error.what(), testing::ContainsRegex("a rank has [0-9]+ entries.* " + std::to_string(limit)));
        }
        Vector<double> x(A.rows());
        EXPECT_TRUE(Solver(A, {.reorder = "on"}).solve(distribute(A.rows(), system.b), x).converged());
    }
    EXPECT_THAT(refusals, testing::AllOf(testing::Ge(2), testing::Le(3)));
}

TEST(MatrixProduct, SizesThatDoNotFitAreAnError) {
    const Pattern& tall = pattern_named("tall");
    const auto A =
        make_matrix(Partition::equal(context(), tall.rows), tall, std::vector<double>(tall.positions.size(), 1));
    EXPECT_THAT([&] { product(A, A); }, fails_with("has size 900, but there are 3 columns of the first"));
}

}  // namespace
}  // namespace halosolve::test
