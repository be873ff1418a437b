// Every method, preconditioner, precision and scalar; operators of the user's own; and stopping.
#include <thread>

#include <halosolve/solvers/method.hpp>
#include <halosolve/solvers/preconditioner.hpp>

#include "support/systems.hpp"

namespace halosolve::test {
namespace {

template <class T>
class Methods : public testing::Test {};
TYPED_TEST_SUITE(Methods, Scalars);

TYPED_TEST(Methods, EachSolvesWhatItIsMeantFor) {
    using T = TypeParam;
    const bool is_double = sizeof(Real<T>) == sizeof(double);
    for (const MethodTraits& traits : method_traits()) {
        const System<T> system = traits.hermitian ? diffusion<T>(9, 8, 9) : convection<T>(9, 8, 9);
        for (const std::string precision : {"double", "mixed"}) {
            if (!is_double && precision == "mixed") continue;
            const Report report =
                solve(system, {.method = traits.name, .rtol = is_double ? 1e-10 : 1e-5, .precision = precision}).report;
            EXPECT_TRUE(report.converged()) << traits.name << ", " << precision << ": " << report.message;
            EXPECT_EQ(report.precision, !is_double                ? "float"
                                        : report.method == "lsqr" ? "double"
                                                                  : precision)
                << traits.name;
            EXPECT_EQ(std::ssize(report.history), report.iterations + 1);
            EXPECT_NEAR(report.history.back(), report.residual, 0.5 * report.residual)
                << traits.name << ", " << precision;
        }
    }
}

// Each ends after as many steps as the matrix has distinct eigenvalues, which no faulty recurrence would.
TEST(Method, KrylovMethodsEndOnAFewEigenvalues) {
    std::vector<double> definite(200), indefinite(200);
    for (int i = 0; i < 200; ++i) {
        definite[i] = 1 + i % 5;
        indefinite[i] = i % 5 - 1.5;
    }
    const std::vector<double> b = random_values<double>(200, 1);
    const auto iterations = [&](const char* method, const std::vector<double>& d) {
        const Report report = solve(diagonal_system(d, b), {.method = method, .precond = "none"}).report;
        EXPECT_TRUE(report.converged()) << method;
        return report.iterations;
    };
    for (const char* method : {"cg", "fcg", "pipecg", "lsqr"}) EXPECT_EQ(iterations(method, definite), 5) << method;
    for (const char* method : {"minres", "gmres", "fgmres", "bicgstab"})
        EXPECT_EQ(iterations(method, indefinite), 5) << method;
    EXPECT_LE(iterations("idr", indefinite), 25);  // n + n / s, for the space of 4 shadows over 5 eigenvalues
}

TEST(Method, MinresAndGmresMinimiseTheSameResidual) {
    const System<> system = diffusion(9, 8, 0).with([](auto i, auto j, double a) { return i == j ? a - 3 : a; });
    const auto history = [&](const char* method) {
        return solve(system, {.method = method, .precond = "none", .max_iters = 8}).report.history;
    };
    EXPECT_THAT(history("minres"), testing::Pointwise(testing::DoubleNear(1e-9), history("gmres")));
}

TEST(Method, ChebyshevComesCloseToCg) {
    const auto iterations = [](const char* method) {
        return solve(diffusion(30, 30, 0.5), {.method = method}).report.iterations;
    };
    EXPECT_LT(iterations("chebyshev"), 2 * iterations("cg"));
}

TEST(Method, EveryPreconditionerWorksWithEveryMethodThatTakesOne) {
    const System<> symmetric = diffusion(7, 6, 9), general = convection(7, 6, 9);
    for (const auto& preconditioner : preconditioner_registry<double>()) {
        for (const MethodTraits& traits : method_traits()) {
            if (!traits.preconditioned) continue;
            const Report report =
                solve(traits.hermitian ? symmetric : general, {.method = traits.name, .precond = preconditioner.name})
                    .report;
            EXPECT_TRUE(report.converged()) << traits.name << " with " << preconditioner.name << ": " << report.message;
        }
        for (const System<>* system : {&symmetric, &general}) {
            const Report report = solve(*system, {.precond = preconditioner.name, .precision = "mixed"}).report;
            EXPECT_TRUE(report.converged()) << preconditioner.name << ": " << report.message;
            EXPECT_EQ(report.precond, preconditioner.name);
        }
    }
}

TEST(Method, TheChebyshevPreconditionerSavesIterations) {
    const auto iterations = [](const char* precond) {
        return solve(diffusion(), {.method = "cg", .precond = precond}).report.iterations;
    };
    EXPECT_LT(iterations("chebyshev"), iterations("jacobi") / 3);
}

TEST(Lsqr, FindsTheLeastSquaresAndTheShortestSolution) {
    // The line a + b t through (0, 1), (1, 2), (2, 2), (3, 4) is 0.9 + 0.9 t.
    const System<> tall{
        {"", 4, 2, {{0, 0}, {1, 0}, {1, 1}, {2, 0}, {2, 1}, {3, 0}, {3, 1}}}, {1, 1, 1, 1, 2, 1, 3}, {1, 2, 2, 4}};
    const Outcome<double> fit = solve(tall);
    EXPECT_EQ(fit.report.status, Status::least_squares);
    EXPECT_THAT(fit.x, testing::Each(testing::DoubleNear(0.9, 1e-12)));
    EXPECT_EQ(solve(tall, {}, fit.x).report.status, Status::least_squares);

    const Outcome<double> shortest = solve(System<>{{"", 1, 2, {{0, 0}, {0, 1}}}, {3, 4}, {25}});
    EXPECT_TRUE(shortest.report.converged());
    EXPECT_THAT(shortest.x, testing::Pointwise(testing::DoubleNear(1e-12), {3, 4}));
}

TEST(Lsqr, ALargeColumnDoesNotHideTheOthers) {
    const Outcome<double> outcome = solve(System<>{{"", 3, 2, {{0, 0}, {1, 1}, {2, 1}}}, {1e10, 1, 1}, {1, 1, 1}});
    EXPECT_TRUE(outcome.report.converged());
    EXPECT_NEAR(outcome.x[1], 1, 1e-7);
}

TEST(Method, ChebyshevSolvesASingularSystem) {
    EXPECT_TRUE(solve(diffusion(9, 8, 0), {.method = "chebyshev", .max_inconsistency = 1}).report.converged());
}

TEST(MixedPrecision, ReachesTheSameResidualAtAnyScale) {
    const Offset in_double = solve(diffusion(), {.method = "cg", .rtol = 1e-11}).report.iterations;
    for (const double scale : {1.0, 1e100, -1e-100}) {
        const System<> system = diffusion().with([&](auto, auto, double a) { return scale * a; });
        const Report report = solve(system, {.method = "cg", .rtol = 1e-11, .precision = "mixed"}).report;
        EXPECT_TRUE(report.converged());
        EXPECT_EQ(report.precision, "mixed");
        EXPECT_LT(report.iterations, 2 * in_double);  // restarts at each update would take several times as many
    }
}

TEST(MixedPrecision, GoesOnInDoubleWhenFloatStalls) {
    const Report report = solve(diffusion(9, 8, 1e-8), {.method = "cg", .rtol = 1e-5, .precision = "mixed"}).report;
    EXPECT_TRUE(report.converged()) << report.message;
    ASSERT_EQ(report.attempts.size(), 2);
    EXPECT_EQ(report.attempts[0].precision, "mixed");
    EXPECT_EQ(report.precision, "double");
}

TEST(Float, StopsAtItsRoundingFloor) {
    EXPECT_EQ(solve(diffusion<float>(9, 8, 1), {.rtol = 1e-12}).report.status, Status::rounding_floor);
}

// Hides a matrix from the solver.
class Hidden : public Operator<double> {
public:
    explicit Hidden(const System<>& system)
        : A(make_matrix(Partition::equal(context(), system.pattern.rows), system.pattern, system.values)) {}
    void apply(const Vector<double>& x, Vector<double>& y) override { multiply(factor, A, x, 0, y); }
    void apply_adjoint(const Vector<double>& x, Vector<double>& y) override { multiply_adjoint(A, x, y); }
    bool capturable() const override { return may_capture; }

    Matrix<double> A;
    double factor = 1;
    bool may_capture = false;
};

Report solve_with(Solver<double>& solver, const Partition& rows, const System<>& system) {
    Vector<double> x(rows);
    Report report = solver.solve(distribute(rows, system.b), x);
    EXPECT_TRUE(report.converged()) << report.method << ": " << report.message;
    EXPECT_LE(residuals(system, collect(x)).first, 1.001e-8) << report.method;
    return report;
}

TEST(MatrixFree, EveryMethodTakesAnOperator) {
    const System<> system =
        diffusion(7, 6, 9).with([](auto, auto, double a) { return a / 200; });  // so Richardson converges
    Hidden A(system);
    const Partition& rows = A.A.rows();
    for (const MethodTraits& traits : method_traits()) {
        A.may_capture = !A.may_capture;
        if (traits.name == std::string("jacobi")) {
            EXPECT_THAT([&] { Solver<double>(A, rows, rows, {.method = "jacobi"}); },
                        fails_with("needs a stored matrix"));
            continue;
        }
        Solver<double> solver(A, rows, rows, {.method = traits.name});
        static_cast<void>(solve_with(solver, rows, system));
    }
    EXPECT_EQ(Solver<double>(A, rows, rows).plan().method, "cg");
    Hidden general(convection(7, 6));
    EXPECT_EQ(Solver<double>(general, rows, rows).plan().method, "bicgstab");
}

TEST(MatrixFree, RefreshRecordsTheOperatorAgain) {
    System<> system = diffusion(7, 6);
    Hidden A(system);
    A.may_capture = true;
    Solver<double> solver(A, A.A.rows(), A.A.rows());
    A.factor = -3;
    solver.refresh();
    EXPECT_EQ(solve_with(solver, A.A.rows(), system.with([](auto, auto, double a) { return -3 * a; })).attempts.size(),
              1);
}

TEST(Stopping, AMonitorsExceptionReachesEveryRank) {
    Options options;
    if (context().rank() == 0) options.monitor = [](Offset, double) -> bool { throw std::runtime_error("log full"); };
    EXPECT_THAT([&] { solve(diffusion(), options); }, fails_with("log full"));
}

TEST(OwnPreconditioner, MayBeAnOperatorOrAnotherSolver) {
    for (const System<>& system : {diffusion(12, 11), convection(12, 11)}) {
        Hidden A(system);
        const Partition& rows = A.A.rows();
        Solver<double> plain(A, rows, rows);
        const Offset without = solve_with(plain, rows, system).iterations;

        const auto factors = make_preconditioner<double>("ilu", {A.A, {}, false});
        Solver<double> fixed(A, rows, rows, {}, {.preconditioner = factors.get()});
        EXPECT_LT(solve_with(fixed, rows, system).iterations, without / 2);

        Solver<double> inner(A.A, {.method = "gmres", .rtol = 0.1, .max_iters = 20});
        Solver<double> nested(A.A, {}, {.preconditioner = &inner});
        const Report report = solve_with(nested, rows, system);
        EXPECT_THAT(report.method, testing::AnyOf("fcg", "fgmres"));
        EXPECT_LT(report.iterations, without / 4);
        EXPECT_THAT([&] { Solver<double>(A.A, {.method = "cg"}, {.preconditioner = &inner}); },
                    fails_with("use fcg or fgmres"));
    }
}

TEST(Stopping, TheMonitorSeesTheHistoryAndOneRankCanStopAll) {
    std::vector<double> seen;
    Options options;
    options.monitor = [&](Offset iteration, double residual) {
        EXPECT_EQ(iteration, std::ssize(seen) + 1);
        seen.push_back(residual);
        return true;
    };
    const Report full = solve(diffusion(), options).report;
    EXPECT_EQ(seen, std::vector(full.history.begin() + 1, full.history.end()));

    options.monitor = nullptr;
    if (context().rank() == context().ranks() - 1)
        options.monitor = [](Offset iteration, double) { return iteration < 10; };
    const Report cut = solve(diffusion(), options).report;
    EXPECT_EQ(cut.status, Status::stopped);
    EXPECT_LT(cut.iterations, 40);
}

TEST(Stopping, OneLateRankEndsTheSolveOnAll) {
    Options options{.max_seconds = 0.01};
    options.monitor = [](Offset iteration, double) {
        if (iteration == 1 && context().rank() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));
        return true;
    };
    EXPECT_EQ(solve(diffusion(), options).report.status, Status::max_seconds);
}

TEST(Method, SolvesDoNotAllocate) {
    const System<> system = diffusion(7, 6, 9);
    const Hidden hidden(system);
    const Vector<double> b = distribute(hidden.A.rows(), system.b);
    Vector<double> x(hidden.A.rows());
    multiply_adjoint(hidden.A, b, x);  // the first one stores the transpose
    for (const MethodTraits& traits : method_traits()) {
        Solver solver(hidden.A, {.method = traits.name});
        fill(x, 0);
        const Offset before = stream().memory_use().allocations;
        EXPECT_TRUE(solver.solve(b, x).converged());
        EXPECT_EQ(stream().memory_use().allocations, before) << traits.name;
    }
}

}  // namespace
}  // namespace halosolve::test
