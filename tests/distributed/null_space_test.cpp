// Null spaces, against graphs whose regions are known by construction.
#include <algorithm>
#include <numeric>

#include <halosolve/solvers/null_space.hpp>

#include "support/graphs.hpp"

namespace halosolve::test {
namespace {

using Group = std::vector<GlobalIndex>;

// Checks that `after` is `before` without its mean on each group, and returns the norm of the difference.
template <class T>
double expect_means_removed(const std::vector<T>& before, const Vector<T>& after, const std::vector<Group>& groups) {
    std::vector<Exact> means(before.size());
    for (const Group& group : groups) {
        Exact sum = 0;
        for (const GlobalIndex i : group) sum += exact(before[i]);
        for (const GlobalIndex i : group) means[i] = sum / static_cast<long double>(group.size());
    }
    Product expected;
    long double squares = 0;
    for (std::size_t i = 0; i < before.size(); ++i) {
        expected.value.push_back(exact(before[i]) - means[i]);
        expected.scale.push_back(1);
        squares += std::norm(means[i]);
    }
    EXPECT_TRUE(matches(after, expected));
    return std::sqrt(static_cast<double>(squares));
}

template <class T>
void expect_constants(NullSpace<T>& space, const Partition& rows, const std::vector<Group>& right,
                      const std::vector<Group>& left) {
    EXPECT_EQ(space.dimension(), std::ssize(right));
    const std::vector<T> v = random_values<T>(rows.size(), 5);
    Vector<T> x = distribute(rows, v), b = distribute(rows, v);
    const Offset allocations = stream().memory_use().allocations;
    space.remove_from(x);
    const Inconsistency found = space.project_onto_range(b);
    EXPECT_EQ(stream().memory_use().allocations, allocations);
    expect_means_removed(v, x, right);
    const double removed = expect_means_removed(v, b, left);
    EXPECT_NEAR(found.norm, removed, 1e-5 * removed);
}

Group run(GlobalIndex first, GlobalIndex count) {
    Group group(count);
    std::iota(group.begin(), group.end(), first);
    return group;
}

template <class T>
class NullSpaces : public testing::Test {};
TYPED_TEST_SUITE(NullSpaces, Scalars);

TYPED_TEST(NullSpaces, HaveAConstantForEachFloatingRegion) {
    using T = TypeParam;
    constexpr int n = 7000;
    for (const bool shuffled : {false, true}) {
        Group order = run(0, n);
        if (shuffled) std::shuffle(order.begin(), order.end(), std::mt19937(1));
        Graph<T> graph(n);
        std::vector<Group> floating;
        auto next = order.begin();
        const auto take = [&](int count) {
            next += count;
            return Group(next - count, next);
        };
        for (const int length : {2500, 1, 33, 32}) graph.chain(floating.emplace_back(take(length)));
        const Group dirichlet = take(900), penalty = take(50), star = take(1500);
        graph.chain(dirichlet);
        graph.add(dirichlet.back(), dirichlet.back(), 1);
        graph.chain(penalty);
        graph.add(penalty[20], penalty[20], 1e30);
        for (const GlobalIndex leaf : star) {
            if (leaf != star.back()) graph.join(leaf, star.back(), 0.1);
        }
        floating.push_back(star);
        while (next != order.end()) graph.chain(floating.emplace_back(take(2)));
        graph.join(floating[0][7], dirichlet[3], 0);
        graph.join(floating[0][9], floating.back()[0], 0);

        int format = 0;
        for (const Partition& rows : partitions(n)) {
            const Format formats[] = {Format::sliced, Format::csr, Format::ell};
            NullSpace<T> space(rows);
            space.find_constants(graph.matrix(rows, formats[(format++ + shuffled) % 3]), true);
            expect_constants(space, rows, floating, floating);
        }
    }
}

TYPED_TEST(NullSpaces, NeedVanishingColumnsOnTheLeft) {
    using T = TypeParam;
    Graph<T> graph(90);
    for (int i = 0; i < 30; ++i) {
        graph.follow(i, (i + 1) % 30, 2);                  // round a ring
        if (i > 0) graph.follow(30 + i, 30 + i - 1, 1.5);  // from an empty row
        if (i > 0) graph.follow(60 + i - 1, 60 + i, 1);    // from an identity row
    }
    graph.add(89, 89, 1);
    for (const Partition& rows : partitions(90)) {
        const Matrix<T> A = graph.matrix(rows);
        NullSpace<T> space(rows);
        space.find_constants(A, false);
        const Offset allocations = stream().memory_use().allocations;
        space.find_constants(A, false);
        EXPECT_EQ(stream().memory_use().allocations, allocations);
        expect_constants(space, rows, {run(0, 30), run(30, 30)}, {run(0, 30)});
    }
}

TYPED_TEST(NullSpaces, FollowUpdatesAndAllocateOnlyWhenRegionsMayChange) {
    using T = TypeParam;
    const Partition rows = Partition::equal(context(), 200);
    const auto halves = [](double bridge, double anchor) {
        Graph<T> graph(200);
        graph.chain(run(0, 120));
        graph.chain(run(120, 80));
        graph.join(3, 199, bridge);
        graph.add(0, 0, anchor);
        return graph;
    };
    Matrix<T> A = halves(1, 0).matrix(rows);
    NullSpace<T> space(rows);
    const auto update = [&](double bridge, double anchor, const std::vector<Group>& groups) {
        const Graph<T> graph = halves(bridge, anchor);
        const HostRows<T> mine = owned_rows(rows, graph.pattern, graph.values);
        A.update_values(mine.values);
        const Offset before = stream().memory_use().allocations;
        space.find_constants(A, true);
        const Offset allocations = stream().memory_use().allocations - before;
        expect_constants(space, rows, groups, groups);
        return allocations;
    };
    update(1, 0, {run(0, 200)});
    EXPECT_EQ(update(2, 0, {run(0, 200)}), 0);
    update(0, 0, {run(0, 120), run(120, 80)});
    update(0, 1, {run(120, 80)});
    update(1, 1, {});
    EXPECT_EQ(update(3, 2, {}), 0);
    update(1, 0, {run(0, 200)});

    Graph<T> other(200);  // another matrix, in which the same rows vanish
    other.chain(run(0, 50));
    other.chain(run(50, 150));
    space.find_constants(other.matrix(rows), true);
    expect_constants(space, rows, {run(0, 50), run(50, 150)}, {run(0, 50), run(50, 150)});
}

TYPED_TEST(NullSpaces, JoinGivenVectorsWithFoundOnes) {
    using T = TypeParam;
    Graph<T> graph(60);
    graph.chain(run(0, 20));
    for (int i = 20; i < 60; ++i) graph.add(i, i, 1);
    const auto indicator = [](int count, T height) {
        std::vector<T> v(60, T{0});
        std::fill_n(v.begin(), count, height);
        return v;
    };
    for (const Partition& rows : partitions(60)) {
        const Vector<T> first = distribute(rows, indicator(20, T{1e-30F}));
        const Vector<T> second = distribute(rows, indicator(45, random_values<T>(1, 3)[0]));
        const Vector<T>* both[] = {&first, &second};
        NullSpace<T> space(rows);
        space.set(both, {});
        expect_constants(space, rows, {run(0, 20), run(20, 25)}, {run(0, 20), run(20, 25)});
        space.find_constants(graph.matrix(rows), true);
        expect_constants(space, rows, {run(0, 20), run(20, 25)}, {run(0, 20), run(20, 25)});

        Vector<T> b = distribute(rows, indicator(45, T{1}));
        EXPECT_EQ(space.project_onto_range(b).region, "null vector 1");
        b = distribute(rows, indicator(21, T{1}));
        EXPECT_EQ(space.project_onto_range(b).region, "the region of 20 rows that contains row 0");

        space.set(both, {both, 1});
        expect_constants(space, rows, {run(0, 20), run(20, 25)}, {run(0, 20)});
    }
}

TEST(NullSpace, IsNotFoundInANearlySingularMatrix) {
    const Partition rows = Partition::equal(context(), 300);
    for (const double scale : {1e-100, 1.0, -1e100}) {
        for (const double leak : {0.0, 1e-12, 1e-10, std::numeric_limits<double>::infinity()}) {
            Graph<double> graph(300);
            graph.chain(run(0, 300));
            for (int i = 0; i < 300; ++i) graph.add(i, i, leak);
            for (double& value : graph.values) value *= scale;
            NullSpace<double> space(rows);
            space.find_constants(graph.matrix(rows), true);
            EXPECT_EQ(space.dimension(), leak == 0 ? 1 : 0) << scale << " " << leak;
        }
    }
}

TEST(NullSpace, GivesTheSameBitsEachTime) {
    constexpr int n = 50000;
    Graph<double> graph(n);
    graph.chain(run(0, n));
    const Partition rows = Partition::equal(context(), n);
    const Matrix<double> A = graph.matrix(rows);
    const auto project = [&] {
        NullSpace<double> space(rows);
        space.find_constants(A, true);
        Vector<double> x = distribute(rows, random_values<double>(n, 2));
        space.remove_from(x);
        return x.to_host();
    };
    EXPECT_TRUE(project() == project());
}

TEST(NullSpace, RefusesBadVectors) {
    const Partition rows = Partition::equal(context(), 3);
    const auto set = [&](const std::vector<double>& second) {
        return [&rows, second] {
            const Partition own = Partition::equal(context(), std::ssize(second));
            const Vector<double> u = distribute<double>(rows, {1, 2, 3}), v = distribute(own, second);
            const Vector<double>* both[] = {&u, &v};
            NullSpace<double>(rows).set(both, {});
        };
    };
    EXPECT_THAT(set({0.1, 0.2, 0.3}), fails_with("null vector 1 depends linearly"));
    EXPECT_THAT(set({0, 0, 0}), fails_with("null vector 1 is zero"));
    EXPECT_THAT(set({0, 1, std::nan("")}), fails_with("null vector 1 is not finite"));
    EXPECT_THAT(set({1, 1}), fails_with("has size 2"));
}

}  // namespace
}  // namespace halosolve::test
