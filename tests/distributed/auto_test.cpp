// What default options make of awkward systems.
#include "support/systems.hpp"

namespace halosolve::test {
namespace {

using testing::HasSubstr;

std::vector<std::string> methods_tried(const Report& report) {
    std::vector<std::string> names;
    for (const AttemptReport& attempt : report.attempts) names.push_back(attempt.method + "+" + attempt.precond);
    return names;
}

TEST(Auto, MovesOnFromCgWhenTheMatrixIsIndefinite) {
    const System<> shifted = diffusion(12, 11, 0).with([](auto i, auto j, double a) { return i == j ? 0.9 * a : a; });
    const Report iterative = solve(shifted, {.direct = "off"}).report;
    EXPECT_TRUE(iterative.converged());
    EXPECT_THAT(methods_tried(iterative), testing::ElementsAre("cg+jacobi", "minres+jacobi"));
    EXPECT_EQ(iterative.attempts[0].outcome, "breakdown");
    EXPECT_THAT(methods_tried(solve(shifted).report), testing::ElementsAre("cg+jacobi", "gmres+direct"));
}

TEST(Auto, SolvesASaddlePoint) {
    System<> system = diffusion(12, 11, 1);
    const GlobalIndex n = system.pattern.rows;
    for (GlobalIndex k = 0; k < 40; ++k) {
        system.pattern.positions.insert(system.pattern.positions.end(),
                                        {{n + k, 3 * k}, {3 * k, n + k}, {n + k, 3 * k + 1}, {3 * k + 1, n + k}});
        system.values.insert(system.values.end(), {1, 1, -1, -1});
        system.b.push_back(0.5);
    }
    system.pattern.rows = system.pattern.columns = n + 40;
    EXPECT_TRUE(solve(system).report.converged());
    EXPECT_TRUE(solve(system, {.direct = "off"}).report.converged());
}

TEST(Auto, SolvesRowsOfAnyScale) {
    const std::vector<double> exponent = random_values<double>(diffusion().pattern.rows, 9);
    for (System<> system : {diffusion(), convection()}) {
        system.with([&](auto i, auto, double a) { return a * std::pow(1e12, exponent[i]); });
        for (std::size_t i = 0; i < system.b.size(); ++i) system.b[i] *= std::pow(1e12, exponent[i]);
        for (const char* precision : {"double", "mixed"}) {
            EXPECT_TRUE(solve(system, {.precision = precision, .direct = "off"}).report.converged()) << precision;
        }
        EXPECT_TRUE(solve(system, {.method = "bicgstab"}).report.converged());
    }
}

TEST(Auto, SolvesTheRowsBesideDirichletOnes) {
    for (const double weight : {1.0, 1e8, 1e30}) {
        System<> system = diffusion().with([&](auto i, auto j, double a) { return i >= 23 ? a : i == j ? weight : 0; });
        for (int i = 0; i < 23; ++i) system.b[i] = weight * (1 + i);
        for (const char* method : {"auto", "gmres", "bicgstab", "idr"}) {
            EXPECT_TRUE(solve(system, {.method = method, .direct = "off"}).report.converged())
                << method << " " << weight;
        }
    }
}

TEST(Auto, SaysWhatToTryWhenNothingWorks) {
    System<> system = convection(7, 6).with([](auto i, auto, double a) { return i == 17 ? 0 : a; });  // 0 = b in row 17
    const Report report = solve(system, {.max_iters = 2000}).report;
    EXPECT_FALSE(report.converged());
    EXPECT_GT(report.attempts.size(), 1);
    EXPECT_EQ(solve(system, {.method = "lsqr"}).report.worst_row, 17);
    EXPECT_THAT(report.message, HasSubstr("probably singular"));
    EXPECT_LE(report.iterations, 2000);
}

// Two regions with no flow through their walls, and sources that balance but for `excess` in the second.
System<> neumann(double excess, double compressibility = 0) {
    const System<> one = diffusion(9, 8, compressibility);
    System<> both = one;
    const GlobalIndex n = one.pattern.rows;
    both.pattern.rows = both.pattern.columns = 2 * n;
    for (const Position at : one.pattern.positions) both.pattern.positions.push_back({at.row + n, at.column + n});
    both.values.insert(both.values.end(), one.values.begin(), one.values.end());
    both.b.resize(2 * n);
    for (GlobalIndex i = 0; i < 2 * n; ++i) both.b[i] = (i % 2 == 0 ? 1 : -1) + (i >= n ? excess : 0);
    return both;
}

double mean(const std::vector<double>& x, std::size_t first, std::size_t count) {
    double sum = 0;
    for (std::size_t i = first; i < first + count; ++i) sum += x[i];
    return sum / static_cast<double>(count);
}

TEST(Singular, IsSolvedInTheRangeWithXOrthogonalToTheNullSpace) {
    for (const char* precond : {"auto", "ic", "gs", "direct"}) {
        const Outcome<double> outcome = solve(neumann(1e-6), {.precond = precond}, {5, 7});
        EXPECT_TRUE(outcome.report.converged()) << precond << ": " << outcome.report.message;
        EXPECT_EQ(outcome.report.null_space_dimension, 2);
        EXPECT_NEAR(outcome.report.inconsistency, 1e-6 / std::sqrt(2), 1e-10);
        EXPECT_LE(residuals(neumann(0), outcome.x).first, 1.001e-8);
        EXPECT_NEAR(mean(outcome.x, 0, 72), 0, 1e-13);
        EXPECT_NEAR(mean(outcome.x, 72, 72), 0, 1e-13);
    }
}

TEST(Singular, TooMuchOutsideTheRangeIsItsOwnStatus) {
    const Report report = solve(neumann(0.01)).report;
    EXPECT_EQ(report.status, Status::inconsistent);
    EXPECT_THAT(report.message, HasSubstr("row 72"));
    EXPECT_TRUE(solve(neumann(0.01), {.max_inconsistency = 0.1}).report.converged());
}

TEST(Singular, WeakCompressibilityIsNotMistakenForIt) {
    const Outcome<double> outcome = solve(neumann(1e-9, 1e-9), {.rtol = 1e-12});
    EXPECT_TRUE(outcome.report.converged());
    EXPECT_EQ(outcome.report.null_space_dimension, 0);
    EXPECT_NEAR(mean(outcome.x, 72, 72), 1, 1e-2);  // the sum of the rows gives 1e-9 mean(x) = 1e-9
}

TEST(Singular, TakesAGivenNullSpace) {
    System<> system = diffusion(9, 8, 0).with([](auto i, auto j, double a) { return a * (1 + i % 3) * (1 + j % 3); });
    std::vector<double> mode(system.b.size());
    for (std::size_t i = 0; i < mode.size(); ++i) mode[i] = 1.0 / static_cast<double>(1 + i % 3);
    const Partition rows = Partition::equal(context(), system.pattern.rows);
    const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    const Vector<double> v = distribute(rows, mode);
    Vector<double> x(rows);
    const Report report =
        Solver(A, {.max_inconsistency = 1}, {.null_space = {&v}}).solve(distribute(rows, system.b), x);
    EXPECT_TRUE(report.converged());
    EXPECT_GT(report.inconsistency, 1e-3);
    EXPECT_NEAR(dot(v, x), 0, 1e-12);
}

// One solver and matrix, through new values.
struct Stepper {
    explicit Stepper(const System<>& first)
        : rows(Partition::equal(context(), first.pattern.rows)),
          A(make_matrix(rows, first.pattern, first.values)),
          solver(A),
          x(rows) {}

    Report step(const System<>& system) {
        A.update_values(owned_rows(rows, system.pattern, system.values).values);
        return solver.solve(distribute(rows, system.b), x);
    }

    Partition rows;
    Matrix<double> A;
    Solver<double> solver;
    Vector<double> x;
};

TEST(TimeSteps, SingularTurnsRegularAndBack) {
    Stepper stepper(neumann(0));
    for (const double compressibility : {0.0, 0.5, 0.0}) {
        const System<> system = neumann(compressibility, compressibility);
        const Report report = stepper.step(system);
        EXPECT_TRUE(report.converged());
        EXPECT_EQ(report.null_space_dimension, compressibility > 0 ? 0 : 2);
        EXPECT_LE(residuals(system, collect(stepper.x)).first, 1.001e-8);
    }
}

// Each step's change is far below rtol times the field, so the plain test alone would never move it.
TEST(TimeSteps, AWeakSourceOnALargeFieldIsFollowed) {
    const System<> system = diffusion(4, 3, 100);
    const Partition rows = Partition::equal(context(), system.pattern.rows);
    const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    Solver solver(A);
    Vector<double> x(rows), b(rows), source(rows);
    fill(x, 300);
    fill(source, 1e-5);
    const int steps = context().ranks() == 1 ? 10000 : 100;
    for (int step = 0; step < steps; ++step) {
        add(100, x, 1, source, b);
        ASSERT_TRUE(solver.solve(b, x).converged());
    }
    const double rise = steps * 1e-7;  // a uniform field gains source / 100 in each step
    EXPECT_THAT(collect(x), testing::Each(testing::DoubleNear(300 + rise, 0.01 * rise)));
}

TEST(TimeSteps, APenaltyRowDoesNotFreezeAWarmStart) {
    System<> system = diffusion(4, 3, 100).with([](auto i, auto j, double a) { return i == 0 && j == 0 ? 1e30 : a; });
    system.b.assign(12, 300 * 100 + 1e-5);
    system.b[0] = 300 * 1e30;
    const Outcome<double> outcome = solve(system, {}, std::vector<double>(12, 300));
    EXPECT_TRUE(outcome.report.converged());
    EXPECT_NEAR(outcome.x.back(), 300 + 1e-7, 3e-9);
}

TEST(Singular, APenaltyRowDoesNotHideAnUnbalancedRegion) {
    System<> system = neumann(1).with([](auto i, auto j, double a) { return i == 0 && j == 0 ? 1e30 : a; });
    system.b[0] = 1e30;
    EXPECT_EQ(solve(system).report.status, Status::inconsistent);
}

TEST(Auto, AnOverflowingGuessIsNoSolution) {
    const Matrix<double> A = make_matrix(Partition::equal(context(), 1), {"", 1, 1, {{0, 0}}}, std::vector{1e200});
    Vector<double> b(A.rows()), x(A.rows());
    fill(b, 1);
    fill(x, 1e200);
    EXPECT_FALSE(Solver(A, {.relative_to = "first"}).solve(b, x).converged());
}

TEST(TimeSteps, AFailedSolveLeavesTheFirstRecipeForTheNext) {
    const System<> shifted = diffusion(12, 11, 0).with([](auto i, auto j, double a) { return i == j ? 0.9 * a : a; });
    const Matrix<double> A =
        make_matrix(Partition::equal(context(), shifted.pattern.rows), shifted.pattern, shifted.values);
    Solver solver(A, {.max_iters = 20, .direct = "off"});
    Vector<double> x(A.rows());
    EXPECT_EQ(solver.solve(distribute(A.rows(), shifted.b), x).method, "minres");
    EXPECT_EQ(solver.plan().method, "cg");
}

TEST(TimeSteps, AssigningAnotherMatrixIsAnError) {
    Stepper stepper(diffusion(4, 3));
    stepper.A = stepper.A.converted(Format::csr);
    EXPECT_THAT([&] { static_cast<void>(stepper.step(diffusion(4, 3))); }, fails_with("make a new Solver"));
}

TEST(Auto, SurvivesRunningOutOfMemoryAtAnyPoint) {
    const System<> system = convection(9, 8);
    const Partition rows = Partition::equal(context(), system.pattern.rows);
    const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    const Vector<double> b = distribute(rows, system.b);
    Vector<double> x(rows);
    const Offset before = stream().memory_use().bytes;
    bool solved = false;
    for (Offset room = 0; !solved && room < 1000000; room += 200 + room / 8) {
        if (context().rank() == 0) stream().limit_memory(before + room);
        try {
            solved = Solver(A).solve(b, x).converged();
        } catch (const Error& error) {
            EXPECT_TRUE(error.collective());
            EXPECT_THAT(error.what(), HasSubstr("out of memory"));
        }
        EXPECT_EQ(stream().memory_use().bytes, before);
    }
    stream().limit_memory(std::numeric_limits<Offset>::max());
    EXPECT_TRUE(solved);
}

}  // namespace
}  // namespace halosolve::test
