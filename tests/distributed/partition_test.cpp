// Partitions of every kind, and moving between them. The reference is always the whole array, by index.
#include <map>

#include <halosolve/distribution/reordering.hpp>

#include "support/files.hpp"
#include "support/meshes.hpp"

namespace halosolve::test {
namespace {

// Each index goes to a random rank, which keeps its own in a random order.
Partition scattered(GlobalIndex size, unsigned seed = 1) {
    std::vector<GlobalIndex> all(size), mine;
    std::iota(all.begin(), all.end(), 0);
    std::mt19937 engine(seed);
    std::shuffle(all.begin(), all.end(), engine);
    std::copy_if(all.begin(), all.end(), std::back_inserter(mine), [&](GlobalIndex /*index*/) {
        return static_cast<int>(engine() % context().ranks()) == context().rank();
    });
    return Partition::from_indices(context(), mine);
}

std::vector<Partition> every_kind(GlobalIndex size) {
    const Partition equal = Partition::equal(context(), size);
    const std::vector<int> to_the_last(equal.local_size(), context().ranks() - 1);
    return {equal, Partition::from_owners(equal, to_the_last), Partition::block_cyclic(context(), size, 3),
            scattered(size), Partition::replicated(context(), size)};
}

template <class T>
std::map<std::pair<GlobalIndex, GlobalIndex>, T> own_entries(const Matrix<T>& A) {
    const HostRows<T> rows = A.to_host();
    const std::vector<GlobalIndex> indices = A.rows().indices().to_host();
    std::map<std::pair<GlobalIndex, GlobalIndex>, T> entries;
    for (std::size_t i = 0; i < indices.size(); ++i) {
        for (Offset e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e)
            entries[{indices[i], rows.columns[e]}] = rows.values[e];
    }
    return entries;
}

TEST(Partitions, GiveEachRankWhatTheyPromise) {
    const int ranks = context().ranks(), rank = context().rank();
    std::vector<GlobalIndex> cyclic, by_owner;
    for (GlobalIndex i = 0; i < 47; ++i) {
        if (i / 5 % ranks == rank) cyclic.push_back(i);
        if (i * i % ranks == rank) by_owner.push_back(i);
    }
    const Partition dealt = Partition::block_cyclic(context(), 47, 5);
    EXPECT_EQ(dealt.indices().to_host(), cyclic);
    EXPECT_EQ(dealt.in_order(), ranks == 1);
    std::vector<int> owners;
    owners.reserve(cyclic.size());
    for (const GlobalIndex i : cyclic) owners.push_back(static_cast<int>(i * i % ranks));
    EXPECT_EQ(Partition::from_owners(dealt, owners).indices().to_host(), by_owner);
    EXPECT_EQ(Partition::replicated(context(), 47).local_size(), 47);

    EXPECT_TRUE(Partition::from_indices(context(), cyclic) == dealt);
    EXPECT_TRUE(Partition::replicated(context(), 47) == Partition::replicated(context(), 47));
    EXPECT_FALSE(scattered(47) == scattered(47).runs());
    EXPECT_TRUE(Partition::block_cyclic(context(), 0, 5).in_order());
}

TEST(Partitions, BadOnesAreErrorsOnEveryRank) {
    const GlobalIndex rank = context().rank(), last = context().ranks() - 1;
    const auto listing = [&](GlobalIndex second) {
        return [=] { Partition::from_indices(context(), std::vector{2 * rank, rank == last ? second : 2 * rank + 1}); };
    };
    EXPECT_THAT(listing(0), fails_with("no rank lists the index " + std::to_string(2 * last + 1)));
    EXPECT_THAT(listing(99), fails_with("lists the index 99"));
    EXPECT_THAT(listing(-7), fails_with("lists the index -7"));
    const Partition equal = Partition::from_local_size(context(), 1);
    EXPECT_THAT([&] { Partition::from_owners(equal, std::vector{rank == last ? 99 : 0}); },
                fails_with("given to rank 99"));
    EXPECT_THAT([&] { Partition::from_owners(equal, std::vector{0, 0}); }, fails_with("2 owners were given for 1"));
    EXPECT_THAT([&] { Partition::block_cyclic(context(), 9, 0); }, fails_with("a block cannot have 0"));
    EXPECT_THAT([&] { Redistribution<float>(equal, scattered(50)); },
                fails_with("cannot be moved to a partition of 50"));
    const Partition rows = scattered(9);
    const std::vector<GlobalIndex> i{1}, j{9};
    const std::vector<double> value{1};
    EXPECT_THAT([&] { Matrix<double>(rows, Triplets<double>{i, j, value}); }, fails_with("is in column 9"));
    Vector<double> x(rows), y(rows.runs());
    EXPECT_THAT([&] { copy(x, y); }, testing::Throws<Error>());
}

template <class T>
class Redistributions : public testing::Test {};
using Widths = testing::Types<float, Complex<double>>;
TYPED_TEST_SUITE(Redistributions, Widths);

TYPED_TEST(Redistributions, MoveVectorsBetweenAnyTwoWithoutAllocating) {
    using T = TypeParam;
    for (const GlobalIndex size : {0, 2, 301}) {
        const std::vector<Partition> kinds = every_kind(size);
        for (const Partition& from : kinds) {
            for (const Partition& to : kinds) {
                Redistribution<T> plan(from, to);
                Vector<T> y(to);
                for (const unsigned seed : {1, 2}) {
                    const std::vector<T> whole = random_values<T>(size, seed);
                    const Vector<T> x = distribute(from, whole);
                    const Offset allocations = stream().memory_use().allocations;
                    plan.apply(x, y);
                    EXPECT_EQ(stream().memory_use().allocations, allocations);
                    EXPECT_TRUE(y.to_host() == owned_part(to, whole));
                }
            }
        }
    }
}

TYPED_TEST(Redistributions, MoveMatricesBetweenAnyTwoAndFollowTheirValues) {
    using T = TypeParam;
    std::mt19937 engine(7);
    Pattern pattern{"", 83, 57};
    for (int e = 0; e < 400; ++e)
        pattern.positions.push_back({static_cast<GlobalIndex>(engine() % 83), static_cast<GlobalIndex>(engine() % 57)});
    const std::vector<T> first = random_values<T>(400, 1), second = random_values<T>(400, 2),
                         x = random_values<T>(57, 3);
    const std::vector<Partition> rows = every_kind(83), columns = every_kind(57);
    for (std::size_t from = 0; from < rows.size(); ++from) {
        for (std::size_t to = 0; to < rows.size(); ++to) {
            Matrix<T> A(rows[from], columns[from], owned_rows(rows[from], pattern, first));
            RedistributedMatrix<T> moved(A, rows[to], columns[to]);
            const Matrix<T> expected(rows[to], columns[to], owned_rows(rows[to], pattern, first));
            EXPECT_TRUE(own_entries(moved.matrix()) == own_entries(expected)) << from << " to " << to;

            A.update_values(owned_rows(rows[from], pattern, second).values);
            const Offset allocations = stream().memory_use().allocations;
            moved.refresh();
            EXPECT_EQ(stream().memory_use().allocations, allocations);
            Vector<T> y(rows[to]);
            multiply(moved.matrix(), distribute(columns[to], x), y);
            EXPECT_TRUE(matches(y, reference_product(pattern, second, x))) << from << " to " << to;
        }
    }
}

TEST(Partitions, EveryFormOfEntriesTakesTheCallersIndices) {
    const System<> system = diffusion(7, 6);
    const Partition rows = scattered(42);
    const Matrix<double> expected = make_matrix(rows, system.pattern, system.values);

    std::vector<int> i, j;
    std::vector<double> values;
    for (std::size_t e = context().rank(); e < system.values.size(); e += context().ranks()) {
        const auto [row, column] = system.pattern.positions[e];
        if (column > row) continue;
        i.push_back(static_cast<int>(row + 1));
        j.push_back(static_cast<int>(column + 1));
        values.push_back(system.values[e]);
    }
    EXPECT_EQ(own_entries(Matrix<double>(rows, Triplets<double>{i, j, values, {.base = 1, .stored = Stored::lower}})),
              own_entries(expected));
    EXPECT_EQ(own_entries(Matrix<double>(rows, expected.to_host())), own_entries(expected));
    auto plus_two = own_entries(expected);
    for (auto& [place, value] : plus_two) value += place.first == place.second ? 2 : 0;
    EXPECT_EQ(own_entries(shifted(expected, 2.0)), plus_two);

    // Each node of two rows is coupled to node 0.
    const Partition nodes = Partition::block_cyclic(context(), 42, 2);
    std::vector<Offset> offsets(nodes.local_size() / 2 + 1);
    std::iota(offsets.begin(), offsets.end(), 0);
    const std::vector<int> to_first(offsets.size() - 1, 0);
    const std::vector<double> ones(4 * to_first.size(), 1);
    Vector<double> y(nodes);
    multiply(Matrix<double>(nodes, BlockCsrRows<double>{2, offsets, to_first, ones}), distribute(nodes, system.b), y);
    EXPECT_EQ(collect(y), std::vector(42, system.b[0] + system.b[1]));
}

TEST(Partitions, EliminationAndSolvesGiveTheCallersNumbering) {
    const System<> system = diffusion(13, 11, 0.5);
    const auto solved = [&](const Partition& rows, const char* precond) {
        Matrix<double> A = make_matrix(rows, system.pattern, system.values);
        A.eliminate(std::vector{3, 77});
        Vector<double> b = distribute(rows, system.b), x = distribute(rows, random_values<double>(143, 5));
        A.lift(x, b);
        EXPECT_TRUE(Solver(A, {.precond = precond, .rtol = 1e-12, .overlap = 1}).solve(b, x).converged()) << precond;
        return collect(x);
    };
    const std::vector<double> expected = solved(Partition::equal(context(), 143), "direct");
    for (const Partition& rows : every_kind(143)) {
        for (const char* precond : {"jacobi", "ilu", "amg", "direct"})
            EXPECT_THAT(solved(rows, precond), testing::Pointwise(testing::DoubleNear(1e-8), expected)) << precond;
    }
}

TEST(Partitions, OperationsSeeIndicesAndNodesMayBeScattered) {
    Vector<double> v(scattered(50));
    set_order(v);
    EXPECT_EQ(collect(v)[17], 17);
    EXPECT_EQ(iamax(v), 49);
    const std::vector<Offset> none;
    const Partition pairs =
        Partition::from_indices(context(), std::vector{2 * context().rank() + 1, 2 * context().rank()});
    EXPECT_THAT(
        [&] {
            Matrix<double>(pairs, BlockCsrRows<double>{2, std::vector{0, 0}, none, {}});
        },
        fails_with("keeps each block's rows together"));

    const GalleryProblem problem = gallery_problem(context(), "elasticity:10");
    const Matrix<double> K(problem.rows, CsrRows<double>(problem.entries));
    const std::vector<Vector<double>> axes = coordinates_of(problem);
    const auto iterations = [&](const Partition& rows) {
        const Matrix<double> A = redistributed(K, rows, rows);
        Vector<double> u(rows);
        return Solver<double>(A, {.precond = "amg"}, {.coordinates = {axes.data(), &axes[1], &axes[2]}})
            .solve(redistributed(Vector<double>(problem.rows, problem.b), rows), u)
            .iterations;
    };
    EXPECT_LE(iterations(scattered(problem.rows.size())), iterations(problem.rows) + 2);
}

TEST(Partitions, MessagesNameTheCallersRow) {
    const Partition rows = scattered(437);
    const auto with_diagonal = [](double value) {
        return diffusion().with(
            [=](GlobalIndex i, GlobalIndex j, double a) { return i == 123 && j == 123 ? value : a; });
    };
    const Report report = solve(with_diagonal(NAN), {}, {}, rows).report;
    EXPECT_EQ(report.worst_row, 123);
    EXPECT_THAT(report.message, testing::HasSubstr("row 123 "));
    for (const Options& options :
         {Options{.method = "jacobi"}, Options{.precond = "gs"}, Options{.precond = "ic", .overlap = 2}})
        EXPECT_THAT([&] { solve(with_diagonal(0), options, {}, rows); }, fails_with("row 123 "));
    System<> stuck = diffusion();
    stuck.b[321] = 1e6;
    EXPECT_EQ(solve(stuck, {.max_iters = 0}, {}, rows).report.worst_row, 321);
}

using PartitionFiles = FileTest;

TEST_F(PartitionFiles, AreInTheOrderOfTheIndices) {
    const System<> system = convection(6, 5);
    const Partition rows = scattered(30);
    const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    const Vector<double> b = distribute(rows, system.b);
    write_system(directory / "system.h5", A, &b);
    const Matrix<double> read = read_matrix<double>(context(), directory / "system.h5");
    EXPECT_EQ(own_entries(read), own_entries(make_matrix(read.rows(), system.pattern, system.values)));
    for (const Partition& to : {read.rows(), scattered(30, 2)})
        EXPECT_EQ(collect(read_vector<double>(to, directory / "system.h5", "/b")), system.b);
}

TEST(Partitioners, ByNonzerosBalancesTheEntries) {
    Pattern triangle{"", 300, 300};
    for (GlobalIndex i = 0; i < 300; ++i) {
        for (GlobalIndex j = 0; j <= i; ++j) triangle.positions.push_back({i, j});
    }
    const std::vector<double> values(triangle.positions.size(), 1);
    for (const Partition& rows : {Partition::equal(context(), 300), scattered(300)}) {
        const Matrix<double> A = make_matrix(rows, triangle, values);
        for (const int block : {1, 3}) {
            const Partition cut = partition_by_nonzeros(A, block);
            const Matrix<double> moved = redistributed(A, cut, cut);
            EXPECT_NEAR(moved.local().entries() + moved.halo().entries(), 45150.0 / context().ranks(), 2 * 300 * block);
            EXPECT_EQ(cut.first() % block, 0);
        }
    }
}

TEST(Partitioners, ByGraphFindsShortHalos) {
    const System<> mesh = shuffled_triangles(60);
    const Matrix<double> A = make_matrix(Partition::equal(context(), 3600), mesh.pattern, mesh.values);
    const Partition rows = partition_by_graph(A);
    const Matrix<double> moved = redistributed(A, rows, rows);
    EXPECT_LE(moved.halo_columns().size(), 150);
    EXPECT_NEAR(rows.local_size(), 3600.0 / context().ranks(), 360.0 / context().ranks());

    const std::vector<GlobalIndex> indices = partition_by_graph(A, 4).indices().to_host();
    for (GlobalIndex k = 0; k < std::ssize(indices); ++k) ASSERT_EQ(indices[k], indices[k / 4 * 4] / 4 * 4 + k % 4);
    EXPECT_THAT([&] { partition_by_graph(A, 7); }, fails_with("3600 rows are not whole nodes of 7"));
}

TEST(Partitioners, TheOptionMovesRowsForTheSolveAlone) {
    const System<> mesh = plate(30);
    const std::vector<double> expected = solve(mesh, {.precond = "direct"}).x;
    for (const char* kind : {"block", "nonzeros", "cyclic", "graph"}) {
        const auto [report, x] = solve(mesh, {.rtol = 1e-11, .partition = kind, .merge = "off"}, {}, scattered(900));
        EXPECT_THAT(x, testing::Pointwise(testing::DoubleNear(1e-5), expected)) << kind;
        EXPECT_EQ(report.partition, context().ranks() > 1 ? kind : "given");
        EXPECT_TRUE(solve(diffusion(2, 1), {.partition = kind, .merge = "off"}).report.converged());
    }
}

TEST(Reordering, IsChosenForAMeshInRandomOrderOnly) {
    const int side = static_cast<int>(std::sqrt(90000.0 * context().ranks()));
    System<> mesh = plate(side);
    const Partition rows = Partition::equal(context(), mesh.pattern.rows);
    const Report tidy = solve(mesh).report;
    EXPECT_FALSE(tidy.reordered);

    std::vector<GlobalIndex> mine = rows.indices().to_host();
    std::shuffle(mine.begin(), mine.end(), std::mt19937(1));
    const Partition shuffled = Partition::from_indices(context(), mine);
    const Report report = solve(mesh, {}, {}, shuffled).report;
    EXPECT_TRUE(report.reordered && report.converged());
    EXPECT_LE(report.iterations, tidy.iterations + 2);
    EXPECT_FALSE(solve(mesh, {.max_iters = 1, .reorder = "off"}, {}, shuffled).report.reordered);

    const Matrix<double> A = make_matrix(shuffled, mesh.pattern, mesh.values);
    const Partition better = order_for_locality(A, 1).value();
    EXPECT_TRUE(is_scattered(A));
    EXPECT_FALSE(is_scattered(redistributed(A, better, better)));
}

TEST(Reordering, ARandomGraphIsLeftAsItIs) {
    const GlobalIndex size = GlobalIndex{100000} * context().ranks();
    Mesh mesh(size);
    std::mt19937 engine(1);
    for (GlobalIndex i = 0; i < size; ++i) {
        mesh.ground(i, 9);
        for (int k = 0; k < 3; ++k)
            mesh.connect(i, i / 100000 * 100000 + static_cast<GlobalIndex>(engine() % 100000), 1);
    }
    const System<> system = std::move(mesh).system();
    const Matrix<double> A = make_matrix(Partition::equal(context(), size), system.pattern, system.values);
    Vector<double> x(A.rows());
    const Report report = Solver(A).solve(distribute(A.rows(), system.b), x);
    EXPECT_TRUE(is_scattered(A));
    EXPECT_TRUE(report.converged());
    EXPECT_FALSE(report.reordered);
}

TEST(Reordering, KeepsNodesAndTheirModes) {
    GalleryProblem problem = gallery_problem(context(), "elasticity:12");
    const Matrix<double> A(problem.rows, CsrRows<double>(problem.entries));
    const std::vector<Vector<double>> axes = coordinates_of(problem);
    const Vector<double> b(problem.rows, problem.b);
    const auto run = [&](const char* reorder) {
        Vector<double> x(problem.rows);
        const Options options{.precond = "amg", .rtol = 1e-11, .reorder = reorder};
        const Report report = Solver<double>(A, options, {.coordinates = {&axes[0], &axes[1], &axes[2]}}).solve(b, x);
        return Outcome<double>{report, collect(x)};
    };
    const Outcome<double> plain = run("off"), moved = run("on");
    EXPECT_TRUE(moved.report.reordered);
    EXPECT_LE(moved.report.iterations, plain.report.iterations + 3);
    EXPECT_THAT(moved.x, testing::Pointwise(testing::DoubleNear(1e-7 * std::ranges::max(plain.x)), plain.x));
}

}  // namespace
}  // namespace halosolve::test
