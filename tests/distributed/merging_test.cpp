// Ranks that share a device. Groups are given here, so that the CPU merges too.
#include "support/meshes.hpp"

namespace halosolve::test {
namespace {

struct Grouping {
    const char* name;
    int (*group_of)(int rank);
    TransportKind transport = TransportKind::automatic;
};

std::ostream& operator<<(std::ostream& out, const Grouping& grouping) { return out << grouping.name; }

const Grouping groupings[] = {
    {"AllInOne", [](int /*rank*/) { return 0; }},
    {"AllInOneOnTheDevice", [](int /*rank*/) { return 0; }, TransportKind::ipc},
    {"AllInOneThroughMpi", [](int /*rank*/) { return 0; }, TransportKind::staged},
    {"Pairs", [](int rank) { return rank / 2; }},
    {"Alternate", [](int rank) { return context().ranks() > 2 ? rank % 2 : 0; }},
};

class Merged : public testing::TestWithParam<Grouping> {
protected:
    void SetUp() override {
        if (context().ranks() == 1) GTEST_SKIP() << "needs several ranks";
        own_.emplace(context_with({.transport = GetParam().transport, .group = GetParam().group_of(context().rank())}));
    }
    const Context& own() const { return *own_; }
    Partition equal(const System<>& system) const { return Partition::equal(own(), system.pattern.rows); }
    static int groups() {
        return static_cast<int>(context().communicator().max(GetParam().group_of(context().rank()))) + 1;
    }

private:
    std::optional<Context> own_;
};
INSTANTIATE_TEST_SUITE_P(All, Merged, testing::ValuesIn(groupings), testing::PrintToStringParamName());

TEST_P(Merged, SolvesOnTheLeadersAndTellsEveryRank) {
    const System<> system = plate(110);
    const auto [report, x] = solve(system, {}, {}, equal(system));
    EXPECT_TRUE(report.converged());
    EXPECT_EQ(report.precond, "amg");
    EXPECT_EQ(report.ranks, context().ranks());
    EXPECT_EQ(report.solving_ranks, groups());
    EXPECT_EQ(report.levels.at(0).ranks, groups());
    EXPECT_EQ(std::ssize(report.history), report.iterations + 1);
    EXPECT_EQ(solve(system, {.merge = "off"}, {}, equal(system)).report.solving_ranks, context().ranks());
    if (groups() > 1) return;
    EXPECT_EQ(x, solve(system, {}, {}, Partition::replicated(own(), system.pattern.rows)).x);
}

TEST_P(Merged, TakesEmptyRanksAnyPartitionAndAnyShape) {
    const System<Complex<double>> system = convection<Complex<double>>();
    const GlobalIndex n = system.pattern.rows;
    const auto guess = random_values<Complex<double>>(n, 9);
    for (const Partition& rows :
         {Partition::from_local_size(own(), own().rank() == 1 ? n : 0), Partition::block_cyclic(own(), n, 7)})
        EXPECT_TRUE(solve(system, {}, guess, rows).report.converged());

    System<> tall = diagonal_system({1, 2, 3}, {1, 2, 3, 1});
    tall.pattern.rows = 4;
    const auto [report, x] = solve(tall, {}, {}, equal(tall));
    EXPECT_EQ(report.status, Status::least_squares);
    EXPECT_THAT(x, testing::Each(testing::DoubleNear(1, 1e-7)));
}

TEST_P(Merged, FollowsUpdatesWithoutAllocating) {
    System<> system = diffusion(40, 30);
    const Partition rows = equal(system);
    Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    Vector<double> b = distribute(rows, system.b), x(rows);
    Solver solver(A, {.precond = "amg", .reuse = "refresh"});
    for (int step = 0; step < 3; ++step) {
        system.with([](GlobalIndex i, GlobalIndex j, double a) { return i == j ? 1.5 * a : a; });
        A.update_values(owned_rows(rows, system.pattern, system.values).values);
        const Offset allocations = own().stream().memory_use().allocations;
        EXPECT_TRUE(solver.solve(b, x).converged());
        EXPECT_EQ(own().stream().memory_use().allocations, allocations);
        EXPECT_LE(residuals(system, collect(x)).first, 1e-8);
    }
    solver.set_stopping({.max_iters = 1});
    fill(x, 0);
    EXPECT_EQ(solver.solve(b, x).status, Status::max_iterations);
    EXPECT_EQ(solver.plan().precond, "amg");
}

TEST_P(Merged, AnyRanksMonitorSeesEveryIterationAndCanStopOrThrow) {
    const System<> system = diffusion();
    const bool watches = own().rank() == own().ranks() - 1;
    std::vector<double> seen;
    Options options;
    if (watches)
        options.monitor = [&](Offset /*iteration*/, double residual) { return seen.push_back(residual), true; };
    const std::vector<double> history = solve(system, options, {}, equal(system)).report.history;
    EXPECT_EQ(seen, watches ? std::vector(history.begin() + 1, history.end()) : std::vector<double>());

    if (watches) options.monitor = [](Offset iteration, double /*residual*/) { return iteration < 3; };
    EXPECT_EQ(solve(system, options, {}, equal(system)).report.status, Status::stopped);
    options.monitor = [&](Offset iteration, double /*residual*/) {
        return own().communicator().sum(iteration) == iteration * own().ranks();
    };
    EXPECT_TRUE(solve(system, options, {}, equal(system)).report.converged());
    for (const int thrower : {0, own().ranks() - 1}) {
        options.monitor = [&](Offset, double) {
            return own().rank() == thrower ? throw std::runtime_error("enough") : true;
        };
        EXPECT_THAT([&] { solve(system, options, {}, equal(system)); }, fails_with("enough"));
    }
}

TEST_P(Merged, ErrorsAndFailuresReachEveryRankWithTheCallersRow) {
    const auto with_diagonal = [](double value) {
        return diffusion().with(
            [=](GlobalIndex i, GlobalIndex j, double a) { return i == 300 && j == 300 ? value : a; });
    };
    const Partition rows = equal(diffusion());
    EXPECT_THAT([&] { solve(with_diagonal(0), {.precond = "gs"}, {}, rows); }, fails_with("row 300 has a zero"));
    const Report report = solve(with_diagonal(INFINITY), {}, {}, rows).report;
    EXPECT_EQ(report.status, Status::non_finite_matrix);
    EXPECT_EQ(report.worst_row, 300);
    EXPECT_TRUE(std::isnan(report.residual));
}

TEST_P(Merged, NullVectorsAndCoordinatesComeAlong) {
    const std::vector<double> scale = random_values<double>(400, 6);
    System<> system =
        plate(20, 0).with([&](GlobalIndex i, GlobalIndex j, double a) { return (2 + scale[i]) * a * (2 + scale[j]); });
    std::vector<double> null(400);
    std::ranges::transform(scale, null.begin(), [](double s) { return 1 / (2 + s); });
    const Partition rows = equal(system);
    const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    Vector<double> v = distribute(rows, null), b(rows), x(rows);
    multiply(A, distribute(rows, system.b), b);
    const Report singular = Solver<double>(A, {}, {.null_space = {&v}}).solve(b, x);
    EXPECT_TRUE(singular.converged());
    EXPECT_EQ(singular.null_space_dimension, 1);
    EXPECT_NEAR(dot(v, x), 0, 1e-10);

    GalleryProblem problem = gallery_problem(own(), "elasticity:10");
    const Matrix<double> K(problem.rows, CsrRows<double>(problem.entries));
    const std::vector<Vector<double>> axes = coordinates_of(problem);
    const auto run = [&](const char* merge) {
        Vector<double> u(problem.rows);
        return Solver<double>(K, {.precond = "amg", .merge = merge}, {.coordinates = {&axes[0], &axes[1], &axes[2]}})
            .solve(Vector<double>(problem.rows, problem.b), u);
    };
    const Report merged = run("auto");
    EXPECT_EQ(merged.solving_ranks, groups());
    EXPECT_LE(merged.iterations, run("off").iterations + 2);
}

TEST_P(Merged, RanksStayApartWhereTheLeaderHasNoRoom) {
    const System<> system = plate(130);
    const Partition rows = equal(system);
    const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    Vector<double> b = distribute(rows, system.b), x(rows);
    const Stream& memory = own().stream();
    memory.reset_peak();
    EXPECT_TRUE(Solver(A, {.merge = "off"}).solve(b, x).converged());
    memory.limit_memory(memory.memory_use().peak_bytes);
    const Report report = Solver(A).solve(b, x);
    EXPECT_TRUE(report.converged());
    EXPECT_EQ(report.precond, "amg");
    EXPECT_EQ(report.solving_ranks, context().ranks());
}

TEST_P(Merged, ButNotWithAPreconditionerOfTheCallers) {
    const System<> system = diffusion();
    const Partition rows = equal(system);
    const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    Solver inner(A, {.rtol = 0.1});
    Vector<double> x(rows);
    const Report report = Solver<double>(A, {}, {.preconditioner = &inner}).solve(distribute(rows, system.b), x);
    EXPECT_TRUE(report.converged());
    EXPECT_EQ(report.solving_ranks, context().ranks());
    EXPECT_THAT([&] { Solver<double>(A, {.partition = "graph"}, {.preconditioner = &inner}); },
                fails_with("need a stored matrix"));
}

}  // namespace
}  // namespace halosolve::test
