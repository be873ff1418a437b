// What multigrid converges on, and how fast.
#include <fmt/core.h>

#include <halosolve/solvers/preconditioner.hpp>

#include "support/meshes.hpp"

namespace halosolve::test {
namespace {

const Options amg{.precond = "amg", .max_inconsistency = 1};

// Of a solve that needs no second attempt.
Offset iterations_of(const Report& report) {
    EXPECT_TRUE(report.converged()) << report.message;
    EXPECT_EQ(report.precond, "amg");
    EXPECT_EQ(report.attempts.size(), 1);
    return report.iterations;
}

Report solve_gallery(const Context& where, const std::string& name, bool with_coordinates = true,
                     const Options& options = amg) {
    const GalleryProblem problem = gallery_problem(where, name);
    const Matrix<double> A(problem.rows, problem.entries);
    const std::vector<Vector<double>> axes = coordinates_of(problem);
    Extras<double> extras;
    for (std::size_t k = 0; with_coordinates && k < axes.size(); ++k) extras.coordinates.push_back(&axes[k]);
    Vector<double> x(problem.rows);
    return Solver(A, options, extras).solve(Vector<double>(problem.rows, problem.b), x);
}

TEST(Multigrid, IterationsGrowByAtMostHalfWithSixteenTimesTheRows) {
    if (context().ranks() > 2) GTEST_SKIP() << "iterations do not depend on the ranks";
    const auto expect_flat = [](const Report& small, const Report& large, const std::string& name) {
        EXPECT_LE(2 * iterations_of(large), 3 * iterations_of(small)) << name;
        EXPECT_LE(large.iterations, large.method == "cg" ? 32 : 20) << name;
        EXPECT_LT(large.operator_complexity, 2) << name;
    };
    for (const char* name : {"poisson7", "poisson27", "diffusion", "stretched", "convection"})
        expect_flat(solve_gallery(context(), fmt::format("{}:22", name)),
                    solve_gallery(context(), fmt::format("{}:56", name)), name);
    expect_flat(solve_gallery(context(), "cloud:16"), solve_gallery(context(), "cloud:64"), "cloud");
    expect_flat(solve_gallery(context(), "elasticity:10"), solve_gallery(context(), "elasticity:26"), "elasticity");
    expect_flat(solve(plate(80), amg).report, solve(plate(320), amg).report, "2-D");
    expect_flat(solve(plate(80, 0), amg).report, solve(plate(320, 0), amg).report, "pure Neumann");
    expect_flat(solve(shuffled_triangles(60), amg).report, solve(shuffled_triangles(240), amg).report, "triangles");
}

TEST(Multigrid, DefaultOptionsKeepTheIterationsFlatToo) {
    if (context().ranks() > 1) GTEST_SKIP() << "iterations do not depend on the ranks";
    for (const std::string name : {"diffusion", "convection"}) {
        const auto iterations = [&](const char* size) {
            return iterations_of(solve_gallery(context(), name + size, true, {}));
        };
        EXPECT_LE(2 * iterations(":44"), 3 * iterations(":22")) << name;
    }
}

TEST(MultigridOnRanks, TheLevelsAndIterationsAreThoseOfOneRank) {
    const Context apart = context_with({}), alone(MPI_COMM_SELF, device_choice());
    const auto expect_alike = [](const Report& spread, const Report& whole, const std::string& name) {
        EXPECT_NEAR(iterations_of(spread), iterations_of(whole), 1) << name;
        ASSERT_EQ(spread.levels.size(), whole.levels.size()) << name;
        EXPECT_EQ(spread.levels[1].rows, whole.levels[1].rows) << name;
        EXPECT_EQ(spread.levels[1].nonzeros, whole.levels[1].nonzeros) << name;
        EXPECT_EQ(spread.levels.front().ranks, context().ranks());
        EXPECT_EQ(spread.levels.back().ranks, 1);
    };
    for (const char* name : {"diffusion:28", "stretched:20", "convection:24", "cloud:16", "elasticity:12"})
        expect_alike(solve_gallery(apart, name), solve_gallery(alone, name), name);
    for (const System<>& system : {plate(110), plate(110, 0), shuffled_triangles(100), plate_with_wells(1)}) {
        expect_alike(solve(system, amg, {}, Partition::equal(apart, system.pattern.rows)).report,
                     solve(system, amg, {}, Partition::equal(alone, system.pattern.rows)).report, "a mesh");
    }
}

TEST(MultigridOnRanks, RanksMayHaveNoRows) {
    for (const System<>& system : {diffusion(40, 30), convection(40, 30), diffusion(2, 1)}) {
        for (const Partition& rows : partitions(system.pattern.rows))
            EXPECT_LE(iterations_of(solve(system, amg, {}, rows).report), 25);
    }
}

TEST(Multigrid, AutoTakesItForLargeMatrices) {
    EXPECT_EQ(solve_gallery(context(), "diffusion:24", true, {}).precond, "amg");
    EXPECT_EQ(solve_gallery(context(), "convection:24", true, {}).precond, "amg");
    EXPECT_EQ(solve_gallery(context(), "diffusion:12", true, {}).precond, "jacobi");
    const Report short_step =
        solve(plate(110).with([](auto i, auto j, double a) { return i == j ? a + 1 : a; })).report;
    EXPECT_EQ(short_step.precond, "jacobi");
    EXPECT_LT(short_step.iterations, 40);
}

TEST(Multigrid, TheReportShowsTheHierarchy) {
    const Report report = solve_gallery(context(), "poisson7:24");
    ASSERT_GE(report.levels.size(), 3);
    EXPECT_EQ(report.levels[0].rows, 24 * 24 * 24);
    double entries = 0, seconds = 0;
    for (const LevelReport& level : report.levels) entries += static_cast<double>(level.nonzeros);
    for (const PhaseTime& phase : report.phases) seconds += phase.seconds;
    EXPECT_NEAR(report.operator_complexity, entries / (7 * 24 * 24 * 24 - 6 * 24 * 24), 1e-12);
    EXPECT_GT(report.preconditioner_bytes, 4 * entries);
    EXPECT_GT(seconds, 0);
    EXPECT_THAT(solve_gallery(context(), "poisson7:8", true, {.precond = "jacobi"}).levels, testing::IsEmpty());
}

TEST(Multigrid, JumpsAndAnisotropyCostFewIterations) {
    const std::vector<double> noise = random_values<double>(400, 6);
    const auto jumps = [&](int x, int y, bool along_x) {
        const auto k = [&](int i, int j) { return std::pow(1e3, noise[i / 7 * 20 + j / 7]); };
        return 2 / (1 / k(x, y) + 1 / (along_x ? k(x + 1, y) : k(x, y + 1)));
    };
    EXPECT_LE(iterations_of(solve(plate(120, 1, jumps), {.precond = "amg", .rtol = 1e-6}).report), 26);
    EXPECT_LE(
        iterations_of(solve(plate(120, 1, [](int, int, bool along_x) { return along_x ? 1 : 1e-4; }), amg).report), 26);
}

TEST(Multigrid, StretchedElementsAreCoarsenedAlongTheirShortSide) {
    constexpr int n = 120;
    Mesh mesh(GlobalIndex{n} * n);
    for (GlobalIndex i = 0; i + n < GlobalIndex{n} * n; ++i) {
        if (i % n == 0) mesh.ground(i, 1);
        if (i % n == n - 1) continue;
        for (const GlobalIndex other : {0, 1}) {  // a bilinear element, 30 times as tall as it is wide
            mesh.connect(i + other * n, i + other * n + 1, (2 - 1e-3) / 6);
            mesh.connect(i + other, i + other + n, (2e-3 - 1) / 6);
            mesh.connect(i + other, i + 1 - other + n, (1 + 1e-3) / 6);
        }
    }
    const System<> system = std::move(mesh).system();
    const Offset in_all_directions = iterations_of(solve(system, {.precond = "amg", .strength = 0.2}).report);
    EXPECT_LT(3 * iterations_of(solve(system, amg).report), in_all_directions);
}

TEST(MultigridOnRanks, RowsMayHaveBeenDividedByTheirDiagonal) {
    const std::vector<double> noise = random_values<double>(14400, 13);
    System<> system = plate(
        120, 1, [&](int x, int y, bool along_x) { return std::pow(100, noise[120 * y + x]) * (along_x ? 3 : 1); });
    const std::vector<double> diagonal(system.values.begin(), system.values.begin() + system.pattern.rows);
    EXPECT_LE(iterations_of(solve(system.with([&](auto i, auto, double a) { return a / diagonal[i]; }), amg).report),
              30);
}

TEST(Multigrid, AFlowWithNoDiffusionConverges) {
    const System<> system = plate(150).with([](auto i, auto j, double) {
        return i == j ? 1.4 : j == i - 1 ? -0.8 : j == i - 150 ? -0.6 : 0;
    });
    EXPECT_LE(iterations_of(solve(system, amg).report), 22);
}

TEST(Multigrid, ScaleAndSignDoNotMatter) {
    const Offset plain = iterations_of(solve(diffusion(50, 40), amg).report);
    for (const double scale : {1e100, 1e-100, -1.0}) {
        System<> system = diffusion(50, 40).with([&](auto, auto, double a) { return scale * a; });
        EXPECT_NEAR(iterations_of(solve(system, amg).report), plain, 2) << scale;
    }
    System<> system = diffusion(50, 40);
    const std::vector<double> exponent = random_values<double>(system.pattern.rows, 9);
    system.with([&](auto i, auto, double a) { return a * std::pow(1e12, exponent[i]); });
    for (std::size_t i = 0; i < system.b.size(); ++i) system.b[i] *= std::pow(1e12, exponent[i]);
    const Report report = solve(system, amg).report;
    EXPECT_TRUE(report.converged());
    EXPECT_LE(report.iterations, 100);
}

TEST(Multigrid, DirichletRowsMayBePenaltiesOrIdentities) {
    for (const double penalty : {1e8, 1e30}) {
        System<> system = plate(50, 0).with([&](auto i, auto j, double a) { return i == j && i < 50 ? penalty : a; });
        for (int i = 0; i < 50; ++i) system.b[i] = penalty * (1 + i);
        EXPECT_LE(iterations_of(solve(system, amg).report), 60) << penalty;
    }
    for (const double sign : {1, -1}) {
        const System<> system = plate(50, 0).with([&](auto i, auto j, double a) {
            return i >= 50 ? sign * a : i == j ? 1 : 0;
        });
        EXPECT_LE(iterations_of(solve(system, amg).report), 20) << sign;
    }
}

TEST(Multigrid, SingularRegionsOfAnySizeDoNotBreakTheCoarseLevels) {
    const std::vector<double> noise = random_values<double>(10000, 7);
    const System<> system = plate(100, 0, [&](int x, int y, bool along_x) {
        const int at = along_x ? x : y;
        return at == 1 || at == 5 || at == 20 ? 0 : 2 + noise[100 * y + x];
    });
    const Report report = solve(system, amg).report;
    EXPECT_LE(iterations_of(report), 26);
    EXPECT_EQ(report.null_space_dimension, 16);
}

// Rounding errors add up over the levels, most of all where the coefficients are alike.
TEST(MultigridOnRanks, NoiseOnTheCoarseLevelsOfClosedRegionsIsNotTakenForAPivot) {
    const auto boxes = [](GlobalIndex count, std::array<GlobalIndex, 3> sides) {
        const GlobalIndex cells = count * sides[0] * sides[1] * sides[2];
        Mesh mesh(cells);
        for (GlobalIndex i = 0; i < cells; ++i) {
            for (GlobalIndex axis = 0, step = 1; axis < 3; step *= sides[axis++]) {
                if (i / step % sides[axis] + 1 < sides[axis]) mesh.connect(i, i + step, 1);
            }
        }
        System<> system = std::move(mesh).system();
        const Product product = reference_product(system.pattern, system.values, system.b);
        for (GlobalIndex i = 0; i < cells; ++i) system.b[i] = static_cast<double>(product.value[i].real());
        return system;
    };
    for (const System<>& system : {boxes(1, {50000, 1, 1}), boxes(1, {20000, 10, 1}), boxes(216, {10, 10, 10})})
        EXPECT_LE(iterations_of(solve(system, {.method = "cg", .precond = "amg", .max_iters = 30}).report), 20);
}

TEST(Multigrid, ANearlySingularMatrixKeepsItsMean) {
    const System<> system = plate(60, 0).with([](auto i, auto j, double a) { return i == j ? a + 0x1p-24 : a; });
    const auto [report, x] = solve(system, {.precond = "amg", .rtol = 1e-6});
    EXPECT_LE(iterations_of(report), 26);
    const auto total = [](const std::vector<double>& v) { return std::accumulate(v.begin(), v.end(), 0.0); };
    EXPECT_NEAR(0x1p-24 * total(x) / total(system.b), 1, 1e-5);
}

TEST(Multigrid, AMillionWeaklyCoupledRowsGetNoCoarseLevel) {
    const System<> system = plate(1000).with([](auto i, auto j, double a) { return i == j ? 100 * a : a; });
    const Report report = solve(system, amg).report;
    EXPECT_LE(iterations_of(report), 6);
    EXPECT_EQ(report.levels.size(), 1);
    EXPECT_EQ(iterations_of(solve(diagonal_system({1, 1, 1}, {0.1, 0.2, 0.3}), amg).report), 1);
    EXPECT_EQ(iterations_of(solve(diagonal_system({-4}, {0.1}), amg).report), 1);
    EXPECT_TRUE(solve(diagonal_system({}, {}), amg).report.converged());
}

TEST(Multigrid, HubsDoNotFillTheCoarseLevels) {
    constexpr GlobalIndex n = 20000;
    Mesh mesh(n);
    std::mt19937 engine(8);
    mesh.ground(0, 1);
    for (GlobalIndex i = 1; i < n; ++i) {
        mesh.connect(i, 0, 1e-3);
        for (int k = 0; k < 3; ++k) mesh.connect(i, static_cast<GlobalIndex>(engine() % (1 + engine() % i)), 1);
    }
    const Report report = solve(std::move(mesh).system(), {.precond = "amg", .rtol = 1e-6}).report;
    EXPECT_LE(iterations_of(report), 40);
    EXPECT_LT(report.operator_complexity, 3);
}

TEST(MultigridOnRanks, WellsOfAnyStrengthCostFewIterations) {
    // Rounding in the strongest well's row leaves a residual of some 1e-8, which no preconditioner removes.
    const auto iterations = [](const System<>& system, int block_size = 0) {
        return iterations_of(solve(system, {.precond = "amg", .rtol = 1e-6, .block_size = block_size}).report);
    };
    const Offset without = iterations(plate(70));
    for (const double coupling : {1e-3, 1.0, 1e3}) {
        System<> system = plate_with_wells(coupling);
        EXPECT_LE(iterations(system), without + 2) << coupling;
        EXPECT_LE(iterations(system, 2), 3 * without) << coupling;
        const std::vector<double> diagonal(system.values.begin(), system.values.begin() + system.pattern.rows);
        EXPECT_LE(iterations(system.with([&](auto i, auto, double a) { return a / diagonal[i]; })), without + 2)
            << coupling;
    }
}

TEST(Multigrid, TheCycleIsSymmetricAndLinear) {
    const System<> system = diffusion(50, 40);
    const Partition rows = Partition::equal(context(), system.pattern.rows);
    const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    for (const int sweeps : {0, 1, 3}) {
        const auto M = make_preconditioner<double>("amg", {A, {.sweeps = sweeps}, true});
        Vector<double> u = distribute(rows, system.b), v = distribute(rows, random_values<double>(rows.size(), 11));
        Vector<double> mu(rows), mv(rows), both(rows);
        M->apply(u, mu);
        M->apply(v, mv);
        EXPECT_NEAR(dot(v, mu), dot(u, mv), 1e-6 * std::sqrt(dot(u, mu) * dot(v, mv)));
        axpy(3, v, u);
        M->apply(u, both);
        axpy(3, mv, mu);
        EXPECT_LT(abs_max_diff(both, mu), 1e-5 * abs_max(mu));
    }
}

TEST(Multigrid, TakesAnyFormatAndFloatButNotComplex) {
    const System<> system = diffusion(50, 40);
    const Partition rows = Partition::equal(context(), system.pattern.rows);
    const Offset expected = iterations_of(solve(system, amg).report);
    for (const Format format : {Format::csr, Format::ell}) {
        const Matrix<double> A = make_matrix(rows, system.pattern, system.values, format);
        Vector<double> x(rows);
        EXPECT_NEAR(iterations_of(Solver(A, amg).solve(distribute(rows, system.b), x)), expected, 1);
    }
    EXPECT_LE(iterations_of(solve(diffusion<float>(50, 40, 0.1), {.precond = "amg", .rtol = 1e-4}).report), expected);
    EXPECT_THAT([] { solve(diffusion<Complex<double>>(), amg); }, fails_with("amg takes real matrices only"));
}

// Elasticity as a whole system, so that it can be cut anywhere.
struct Solid {
    System<> system;
    std::vector<double> coordinates;

    explicit Solid(const std::string& name) {
        GalleryProblem problem = gallery_problem(Context(MPI_COMM_SELF, DeviceChoice::cpu), name);
        system = {{"", problem.rows.size(), problem.rows.size()}, problem.entries.values, problem.b};
        for (GlobalIndex i = 0; i < problem.rows.size(); ++i) {
            for (Offset e = problem.entries.offsets[i]; e < problem.entries.offsets[i + 1]; ++e)
                system.pattern.positions.push_back({i, problem.entries.columns[e]});
        }
        coordinates = std::move(problem.coordinates);
    }

    Vector<double> axis(int k, double offset = 0) const {
        std::vector<double> along;
        for (std::size_t at = k; at < coordinates.size(); at += 3) along.push_back(coordinates[at] + offset);
        return distribute(Partition::equal(context(), std::ssize(along)), along);
    }

    Report solve(const Extras<double>& extras, const Options& options = amg) const {
        const Partition rows = Partition::equal(context(), system.pattern.rows);
        const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
        Vector<double> x(rows);
        Report report = Solver(A, options, extras).solve(distribute(rows, system.b), x);
        EXPECT_LE(residuals(system, collect(x)).first, 1.001e-8);
        return report;
    }
};

TEST(MultigridOnRanks, RigidBodyModesSaveIterationsWhereverTheNodesAreCut) {
    const Solid solid("elasticity:13");
    const Vector<double> x = solid.axis(0, 1e7), y = solid.axis(1), z = solid.axis(2);
    const Report without = solid.solve({}), with = solid.solve({.coordinates{&x, &y, &z}});
    EXPECT_LT(4 * iterations_of(with), 3 * iterations_of(without));
    EXPECT_EQ(with.levels[1].rows, 2 * without.levels[1].rows);  // so the blocks of 3 were found
    EXPECT_NEAR(with.iterations, solve_gallery(context(), "elasticity:13").iterations, 1);

    // The same space by hand, in another basis.
    std::vector<Vector<double>> modes;
    for (std::size_t k = 0; k < 6; ++k) {
        std::vector<double> mode(solid.coordinates.size());
        for (std::size_t node = 0; node < mode.size(); node += 3) {
            const std::size_t p = node + k % 3, q = node + (k + 1) % 3;
            mode[p] = k < 3 ? 2 : solid.coordinates[q];
            mode[q] = k < 3 ? 0 : -solid.coordinates[p];
        }
        modes.push_back(distribute(Partition::equal(context(), std::ssize(mode)), mode));
    }
    Extras<double> given;
    for (const Vector<double>& mode : modes) given.near_null_space.push_back(&mode);
    EXPECT_NEAR(iterations_of(solid.solve(given)), with.iterations, 1);
    given.near_null_space.push_back(modes.data());  // a repeated vector does no harm
    EXPECT_NEAR(iterations_of(solid.solve(given)), with.iterations, 2);
}

TEST(Multigrid, ANearNullVectorUndoesAScalingOfTheUnknowns) {
    System<> system = plate(60);
    std::vector<double> mode = random_values<double>(system.pattern.rows, 12);
    for (double& entry : mode) entry = entry < 0 ? -1 : 1;
    system.with([&](auto i, auto j, double a) { return mode[i] * a * mode[j]; });
    const Partition rows = Partition::equal(context(), system.pattern.rows);
    const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    const Vector<double> vector = distribute(rows, mode);
    Vector<double> x(rows);
    EXPECT_LE(iterations_of(Solver(A, amg, {.near_null_space{&vector}}).solve(distribute(rows, system.b), x)), 24);
}

TEST(Multigrid, BadNodesAndModesAreErrors) {
    const Solid solid("elasticity:4");
    Vector<double> x = solid.axis(0), wrong(Partition::equal(context(), 5));
    const auto expect_error = [&](const Extras<double>& extras, int block_size, const char* words) {
        EXPECT_THAT([&] { static_cast<void>(solid.solve(extras, {.precond = "amg", .block_size = block_size})); },
                    fails_with(words));
    };
    expect_error({}, 5, "192 rows, which is no multiple of the block-size 5");
    expect_error({}, 12, "block-size up to 8");
    expect_error({.coordinates{&x, &x, &x}}, 2, "coordinates for 64 nodes, but the matrix has 192 rows");
    expect_error({.coordinates{&x, &wrong}}, 0, "has size 5");
    expect_error({.coordinates{&x, &x, &x, &x}}, 0, "at most 3 coordinates");
    expect_error({.coordinates{&x, nullptr}}, 0, "null pointer");
    expect_error({.near_null_space{&x}}, 0, "a near-null vector has size 64");
    expect_error({.near_null_space{&x}, .coordinates{&x}}, 0, "give one of them");
    fill(x, NAN);
    expect_error({.coordinates{&x, &x, &x}}, 0, "NaN or Inf");
}

}  // namespace
}  // namespace halosolve::test
