// CG and the Jacobi method against textbook loops, and what each status promises.
#include <numeric>

#include <halosolve/solvers/method.hpp>

#include "support/systems.hpp"

namespace halosolve::test {
namespace {

// The textbook methods on the host. They count the iterations to ‖r‖ <= rtol ‖b‖.
struct Textbook {
    const System<>& system;
    std::vector<double> d = std::vector<double>(system.b.size());

    std::vector<double> times(const std::vector<double>& x) {
        std::vector<double> y(x.size());
        for (std::size_t e = 0; e < system.values.size(); ++e) {
            const auto [i, j] = system.pattern.positions[e];
            y[i] += system.values[e] * x[j];
            if (i == j) d[i] = system.values[e];
        }
        return y;
    }
    static double dot(const std::vector<double>& x, const std::vector<double>& y) {
        return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
    }

    int cg(bool preconditioned, double rtol) {
        std::vector<double> r = system.b, z = times(r), p(r.size());
        double previous = 1;
        for (int iterations = 0;; ++iterations) {
            if (dot(r, r) <= rtol * rtol * dot(system.b, system.b)) return iterations;
            for (std::size_t i = 0; i < r.size(); ++i) z[i] = preconditioned ? r[i] / d[i] : r[i];
            const double rho = dot(r, z), beta = rho / std::exchange(previous, rho);
            for (std::size_t i = 0; i < r.size(); ++i) p[i] = z[i] + beta * p[i];
            const std::vector<double> q = times(p);
            const double alpha = rho / dot(p, q);
            for (std::size_t i = 0; i < r.size(); ++i) r[i] -= alpha * q[i];
        }
    }

    std::pair<int, std::vector<double>> jacobi(double omega, double rtol, int limit) {
        std::vector<double> x(system.b.size());
        for (int iterations = 0;; ++iterations) {
            std::vector<double> r = times(x);
            for (std::size_t i = 0; i < r.size(); ++i) r[i] = system.b[i] - r[i];
            if (iterations == limit || dot(r, r) <= rtol * rtol * dot(system.b, system.b)) return {iterations, x};
            for (std::size_t i = 0; i < r.size(); ++i) x[i] += omega * r[i] / d[i];
        }
    }
};

// Every method with the default preconditioner, and `auto`.
std::vector<Options> all_methods() {
    std::vector<Options> all{{}, {.method = "cg", .precond = "none"}, {.method = "gmres", .precond = "none"}};
    for (const MethodTraits& traits : method_traits()) all.push_back({.method = traits.name});
    return all;
}

TEST(Cg, TakesTheTextbookNumberOfIterations) {
    const System<> system = diffusion();
    for (const std::string precond : {"none", "jacobi"}) {
        const Report report = solve(system, {.method = "cg", .precond = precond}).report;
        const int expected = Textbook{system}.cg(precond == "jacobi", 1e-8);
        EXPECT_TRUE(report.converged());
        EXPECT_NEAR(static_cast<double>(report.iterations), expected, 2 + 0.03 * expected) << precond;
    }
}

TEST(Jacobi, TakesTheTextbookSteps) {
    const System<> system = diffusion(23, 19, 20);
    for (const int limit : {5, 16, 10000}) {
        const auto [report, x] = solve(system, {.method = "jacobi", .omega = 0.8, .max_iters = limit});
        const auto [iterations, expected] = Textbook{system}.jacobi(0.8, 1e-8, limit);
        EXPECT_EQ(report.status, limit == 10000 ? Status::converged : Status::max_iterations);
        EXPECT_EQ(report.iterations, iterations);
        EXPECT_THAT(x, testing::Pointwise(testing::DoubleNear(1e-14), expected));
    }
}

TEST(Solver, AutoPicksByTheMatrix) {
    const auto method = [](const auto& system) { return solve(system).report.method; };
    EXPECT_EQ(method(diffusion()), "cg");
    EXPECT_EQ(method(diffusion<Complex<double>>()), "cg");
    EXPECT_EQ(method(diffusion().with([](auto i, auto j, double a) { return i == 100 && j == 101 ? a / 2 : a; })),
              "bicgstab");
}

TEST(Solver, RanksWithNoRowsGetTheSameAnswer) {
    const System<> system = diffusion(7, 6, 9);
    for (const Partition& rows : partitions(system.pattern.rows)) {
        for (const Options& options : all_methods()) EXPECT_TRUE(solve(system, options, {}, rows).report.converged());
    }
}

TEST(Solver, TrivialSystemsTakeAtMostOneIteration) {
    const auto expect_trivial = [](const Outcome<double>& outcome, const std::vector<double>& x) {
        EXPECT_TRUE(outcome.report.converged());
        EXPECT_LE(outcome.report.iterations, 1);
        EXPECT_THAT(outcome.x, testing::Pointwise(testing::DoubleNear(1e-14), x));
    };
    System<> no_load = diffusion(), solved = diffusion();
    const std::vector<double> x = random_values<double>(solved.pattern.rows, 5), zeros(x.size());
    no_load.b = zeros;
    solved.b = Textbook{solved}.times(x);
    for (const Options& options : all_methods()) {
        expect_trivial(solve(no_load, options, x), zeros);
        expect_trivial(solve(solved, options, x), x);
        expect_trivial(solve(diagonal_system(std::vector<double>(x.size(), 1), x), options), x);
        expect_trivial(solve(diagonal_system({-4}, {2}), options), {-0.5});
        expect_trivial(solve(diagonal_system({}, {}), options), {});
    }
}

TEST(Solver, ScaleAndSignDoNotMatter) {
    for (const double scale : {1e100, 1e-100, -1.0}) {
        for (const double load : {1e-150, 1e150}) {
            System<> system = diffusion(9, 8, 9).with([&](auto, auto, double a) { return scale * a; });
            for (double& b : system.b) b *= load;
            for (const Options& options : all_methods())
                EXPECT_TRUE(solve(system, options).report.converged()) << scale << " " << load;
        }
    }
}

TEST(Solver, PenaltyRowsDoNotHideTheOthers) {
    for (const double penalty : {1e8, 1e16, 1e30}) {
        System<> system = diffusion().with([&](auto i, auto j, double a) { return i == j && i < 23 ? penalty : a; });
        for (int i = 0; i < 23; ++i) system.b[i] = penalty * (1 + i);
        EXPECT_TRUE(solve(system).report.converged()) << penalty;
    }
}

TEST(Solver, RowsAndColumnsOfAnyScale) {
    System<> system = diffusion();
    const std::vector<double> exponent = random_values<double>(system.pattern.rows, 9);
    system.with([&](auto i, auto j, double a) { return a * std::pow(1e6, exponent[i] + exponent[j]); });
    for (std::size_t i = 0; i < system.b.size(); ++i) system.b[i] *= std::pow(1e6, exponent[i]);
    EXPECT_TRUE(solve(system).report.converged());
}

TEST(Solver, AWarmStartMustCutItsFirstResidual) {
    const System<> system = diffusion();
    const Outcome<double> first = solve(system, {.rtol = 1e-6});
    const Report again = solve(system, {.rtol = 1e-6}, first.x).report;
    EXPECT_TRUE(again.converged());
    EXPECT_LE(again.residual, first.report.residual / 100);
    EXPECT_EQ(solve(system, {.rtol = 1e-6, .warm_start_gain = 1}, first.x).report.iterations, 0);
    const Report relative = solve(system, {.rtol = 1e-3, .relative_to = "first"}, first.x).report;
    EXPECT_TRUE(relative.converged());
    EXPECT_LE(relative.residual, first.report.residual / 1000);
}

TEST(Solver, TheLooserToleranceCounts) {
    const System<> system = diffusion();
    const double norm = std::sqrt(Textbook::dot(system.b, system.b));
    EXPECT_EQ(solve(system, {.rtol = 0, .atol = 1e-4 * norm}).report.iterations,
              solve(system, {.rtol = 1e-4}).report.iterations);
}

TEST(Solver, EachFailureHasItsStatusAndKeepsAGoodX) {
    const auto status = [](const System<>& system, const Options& options) {
        const Report report = solve(system, options).report;
        EXPECT_LE(report.residual, 1);
        EXPECT_GE(report.worst_row, 0);
        return report.status;
    };
    EXPECT_EQ(status(diffusion(), {.max_iters = 0}), Status::max_iterations);
    EXPECT_EQ(status(diffusion(), {.method = "cg", .max_iters = 30}), Status::max_iterations);
    EXPECT_EQ(status(diffusion(9, 8), {.rtol = 1e-20}), Status::rounding_floor);
    EXPECT_EQ(status(diffusion(9, 8, 50), {.method = "jacobi", .rtol = 0}), Status::rounding_floor);
    EXPECT_EQ(status(diagonal_system({1, -1}, {1, 1}), {.method = "cg"}), Status::breakdown);
    EXPECT_EQ(status(diffusion(), {.method = "jacobi", .omega = 1.9}), Status::diverged);
    EXPECT_EQ(status({{"", 2, 2, {{0, 1}, {1, 0}}}, {1, -1}, {1, 0}}, {.method = "gmres", .restart = 1}),
              Status::stagnated);
    EXPECT_NE(status(diffusion(9, 8, 0), {.max_iters = 500, .null_space = "none"}),
              Status::converged);  // singular, and b is not in the range
}

TEST(Solver, NanAndInfAreFoundWhereverTheyAre) {
    for (const double bad : {NAN, INFINITY}) {
        System<> in_b = diffusion();
        in_b.b.back() = bad;
        EXPECT_EQ(solve(in_b).report.status, Status::non_finite_rhs);
        EXPECT_EQ(solve(diffusion(), {}, {0, bad}).report.status, Status::non_finite_guess);
        const auto [report, x] =
            solve(diffusion().with([&](auto i, auto j, double a) { return i == 400 && j == 401 ? bad : a; }));
        EXPECT_EQ(report.status, Status::non_finite_matrix);
        EXPECT_THAT(report.message, testing::HasSubstr("row 400"));
        EXPECT_THAT(x, testing::Each(0));
    }
}

TEST(Solver, AZeroDiagonalStopsOnlyJacobi) {
    const System<> saddle{{"", 3, 3, {{0, 0}, {0, 2}, {1, 1}, {1, 2}, {2, 0}, {2, 1}}}, {2, 1, 3, 1, 1, 1}, {1, 2, 3}};
    EXPECT_TRUE(solve(saddle).report.converged());
    EXPECT_THAT([&] { solve(saddle, {.method = "jacobi"}); }, fails_with("zero or missing in row 2"));
    for (const char* method : {"minres", "gmres", "bicgstab", "idr"})
        EXPECT_TRUE(solve(saddle, {.method = method}).report.converged()) << method;
}

TEST(Solver, BadOptionsAndShapesAreErrors) {
    const System<> system = diffusion(4, 4);
    EXPECT_THAT([&] { solve(system, {.method = "gc"}); }, fails_with("auto|cg|fcg"));
    EXPECT_THAT([&] { solve(system, {.rtol = NAN}); }, fails_with("option rtol takes"));
    Options options;
    EXPECT_THAT([&] { set_option(options, "rtoll", "1"); }, fails_with("the options are method, precond"));
    EXPECT_THAT([&] { set_option(options, "max-iters", "2.5"); }, fails_with("whole number"));
    if (context().ranks() > 1) {
        EXPECT_THAT([&] { solve(system, {.rtol = context().rank() == 1 ? 1e-3 : 1e-4}); },
                    fails_with("option rtol is 0.0001 on rank 0"));
    }
    const Pattern& tall = pattern_named("tall");
    const Matrix<double> A =
        make_matrix(Partition::equal(context(), tall.rows), tall, std::vector<double>(tall.positions.size(), 1));
    EXPECT_THAT([&] { Solver<double>(A, {.method = "cg"}); }, fails_with("900 by 3"));
}

TEST(Solver, FollowsUpdatesWithoutAllocating) {
    System<> system = diffusion().with([](auto i, auto j, double) { return i == j ? 4.5 : -1.0; });
    const Partition rows = Partition::equal(context(), system.pattern.rows);
    Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    Solver solver(A);
    const Vector<double> b = distribute(rows, system.b);
    Vector<double> x(rows);
    const auto step = [&](const System<>& next) {
        const Buffer<double> values(stream(), owned_rows(rows, next.pattern, next.values).values);
        const Offset before = stream().memory_use().allocations;
        A.update_values(values);
        const Report report = solver.solve(b, x);
        const Offset allocations = stream().memory_use().allocations - before;
        EXPECT_TRUE(report.converged());
        EXPECT_EQ(report.rebuilt, report.method != "cg");
        EXPECT_LE(residuals(next, collect(x)).first, 1.001e-8);
        return allocations;
    };
    EXPECT_EQ(step(system), 0);
    EXPECT_EQ(step(diffusion()), 0);  // the diagonal is no longer uniform
    step(system.with([](auto i, auto j, double a) { return i < j ? a / 2 : a; }));
    EXPECT_EQ(solver.plan().method, "bicgstab");
}

TEST(Solver, TheSameSolveGivesTheSameBitsAtMillionsOfRows) {
    const GalleryProblem problem = gallery_problem(context(), "diffusion:127");
    const auto history = [&] {
        const Matrix<double> A(problem.rows, problem.entries);
        Vector<double> x(problem.rows);
        return Solver(A, {.max_iters = 8}).solve(Vector<double>(problem.rows, problem.b), x).history;
    };
    const std::vector<double> first = history();
    EXPECT_EQ(first.size(), 9);
    EXPECT_EQ(history(), first);
}

TEST(Solver, AMatrixThatFillsTwoFifthsOfTheMemoryIsSolved) {
    const GalleryProblem problem = gallery_problem(context(), "diffusion:32");
    const Offset csr = 12 * std::ssize(problem.entries.values) + Offset{8} * problem.rows.local_size();
    stream().limit_memory(stream().memory_use().bytes + csr * 5 / 2);
    EXPECT_NO_THROW({
        const Matrix<double> A(problem.rows, problem.entries);
        Vector<double> x(problem.rows);
        EXPECT_TRUE(Solver(A, {.method = "cg", .precond = "jacobi"})
                        .solve(Vector<double>(problem.rows, problem.b), x)
                        .converged());
    });
    stream().limit_memory(std::numeric_limits<Offset>::max());
}

TEST(Solver, AMillionUncoupledRowsAreSolvedAtOnce) {
    const Partition rows = Partition::equal(context(), 1000000);
    HostRows<double> diagonal;
    for (GlobalIndex i = rows.first(); i < rows.last(); ++i) {
        diagonal.columns.push_back(i);
        diagonal.values.push_back(1.0 + static_cast<double>(i));
        diagonal.offsets.push_back(std::ssize(diagonal.values));
    }
    const Matrix<double> A(rows, diagonal);
    Vector<double> x(rows), ones(rows);
    EXPECT_LE(Solver(A).solve(Vector<double>(rows, diagonal.values), x).iterations, 2);
    fill(ones, 1);
    EXPECT_LT(abs_max_diff(x, ones), 1e-7);

    fill(x, 0);
    const Report multigrid = Solver(A, {.precond = "amg"}).solve(Vector<double>(rows, diagonal.values), x);
    EXPECT_EQ(multigrid.levels.size(), 1);
    EXPECT_LT(multigrid.preconditioner_bytes, 100 * rows.size());
    EXPECT_LT(abs_max_diff(x, ones), 1e-7);
}

}  // namespace
}  // namespace halosolve::test
