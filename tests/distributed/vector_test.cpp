// Vector operations across ranks, some of which own nothing.
#include <halosolve/distribution/vector.hpp>
#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/fused.hpp>
#include <halosolve/kernels/many_vectors.hpp>

#include "support/arrays.hpp"

namespace halosolve::test {
namespace {

// Uneven, and with rank 1 empty.
Partition uneven() {
    return Partition::from_local_size(context(), context().rank() == 1 ? 0 : 700 + 333 * context().rank());
}

template <class T>
std::vector<T> my_part(const Partition& partition, const std::vector<T>& all) {
    return {all.begin() + partition.first(), all.begin() + partition.last()};
}

template <class T>
class Vectors : public testing::Test {};
using Mixed = testing::Types<float, Complex<double>>;
TYPED_TEST_SUITE(Vectors, Mixed);

TYPED_TEST(Vectors, ReduceOverAllRanksInEveryForm) {
    using T = TypeParam;
    const Partition rows = uneven();
    const std::vector<T> all_x = random_values<T>(rows.size(), 1), all_y = random_values<T>(rows.size(), 2);
    Vector<T> x(rows, my_part(rows, all_x)), y(rows, my_part(rows, all_y));
    Exacts ex = exact(all_x), ey = exact(all_y);
    const Exact xy = exact_dot(ex, ey), xx = exact_dot(ex, ex), yy = exact_dot(ey, ey);
    const std::vector<ConstView<T>> both{x, y};

    Buffer<Wide<T>> left(stream(), 3);
    auto pending = dot(x, y, later);
    auto many = dots(both, y, later);
    dot(x, y, into(left.slice(0, 1)));
    dots(both, y, into(left.slice(1, 2)));
    const double tolerance = sum_tolerance(rows.size());
    EXPECT_TRUE(is_near({exact(dot(x, y)), exact(pending.get()), exact(pending.get()), nrm2(x), three_dots(x, y).yy},
                        {xy, xy, xy, std::sqrt(xx), yy}, tolerance));
    EXPECT_TRUE(is_near(exact(many.get()), {xy, yy}, tolerance));
    EXPECT_TRUE(is_near(exact(left.to_host()), {xy, xy, yy}, tolerance));

    const double norm = axpy_nrm2(left.slice(0, 1), x, y);
    const Exact a = exact(left.at(0));
    for (std::size_t i = 0; i < ey.size(); ++i) ey[i] += a * ex[i];
    const double rounding = 4 * epsilon<T> * static_cast<double>(1 + std::abs(xy));
    EXPECT_TRUE(is_near(exact(y.to_host()), my_part(rows, ey), rounding));
    EXPECT_TRUE(is_near(norm / std::sqrt(exact_dot(ey, ey).real()), 1, 4 * epsilon<T>));
}

TEST(VectorRules, IndicesAreGlobal) {
    const Partition rows = uneven();
    const GlobalIndex n = rows.size();
    Vector<GlobalIndex> order(rows);
    set_order(order);
    EXPECT_EQ(sum(order), n * (n - 1) / 2);
    EXPECT_EQ(max_value(order), n - 1);

    std::vector<double> all(n, 1);
    all[n - 1] = 2;
    const auto spread = [&] { return Vector<double>(rows, my_part(rows, all)); };
    EXPECT_EQ(iamax(spread()), n - 1);
    all[5] = -2;
    EXPECT_EQ(iamax(spread()), 5);
    EXPECT_EQ(viamax(spread()), -2);
    all[n - 2] = not_a_number<double>;
    const Vector<double> x = spread();
    EXPECT_EQ(iamax(x), n - 2);
    EXPECT_THAT((std::array{max_value(x), abs_max(x), asum(x), nrm2(x)}), testing::Each(testing::IsNan()));

    const Vector<double> nothing(Partition::equal(context(), 0));
    EXPECT_EQ(iamax(nothing), -1);
    EXPECT_EQ(viamax(nothing), 0);
}

TEST(VectorRules, NormsHoldWhereRanksDifferInScale) {
    const Partition rows = Partition::equal(context(), 2);
    const auto norm = [&](double first, double second) {
        return nrm2(Vector<double>(rows, my_part<double>(rows, {first, second})));
    };
    EXPECT_DOUBLE_EQ(norm(3e200, 4e200), 5e200);
    EXPECT_DOUBLE_EQ(norm(3e-200, 4e-200), 5e-200);
    EXPECT_DOUBLE_EQ(norm(1e-200, 1e200), 1e200);
}

TEST(VectorRules, MismatchesAreErrorsOnEveryRank) {
    const Partition rows = uneven();
    Vector<double> x(rows), longer(Partition::equal(context(), rows.size() + 1)),
        even(Partition::equal(context(), rows.size()));
    EXPECT_THAT([&] { dot(x, longer); }, fails_with("differ in size or in their distribution"));
    EXPECT_THAT([&] { copy(x.local(), x); }, fails_with("distributed vector and another a local array"));
    if (context().ranks() > 1) {
        EXPECT_THAT([&] { axpy(1, x, even); }, fails_with("distribution"));
    }
}

}  // namespace
}  // namespace halosolve::test
