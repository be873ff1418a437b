// Every method and preconditioner from one call to the next: after new values, a failure, or a want of memory.
#include <halosolve/solvers/fixed_preconditioner.hpp>

#include "support/meshes.hpp"
#include "support/solvers.hpp"

namespace halosolve::test {
namespace {

using testing::HasSubstr;

constexpr Offset unlimited = std::numeric_limits<Offset>::max();

// A matrix and its vectors, for solvers that are kept.
struct Problem {
    explicit Problem(const System<>& system, const Context& on = context())
        : rows(Partition::equal(on, system.pattern.rows)),
          A(make_matrix(rows, system.pattern, system.values)),
          b(distribute(rows, system.b)) {}

    void update(const System<>& next) { A.update_values(owned_rows(rows, next.pattern, next.values).values); }
    Report solve_from_zero(Solver<double>& solver) {
        fill(x, 0);
        return solver.solve(b, x);
    }
    void expect_solved(Solver<double>& solver, const System<>& system) {
        EXPECT_TRUE(converged(solve_from_zero(solver)));
        EXPECT_LE(residuals(system, collect(x)).first, 1.001e-8);
    }

    Partition rows;
    Matrix<double> A;
    Vector<double> b, x{rows};
};

System<> constant_coefficients(int nx, int ny) {
    return diffusion(nx, ny).with([](auto i, auto j, double) { return i == j ? 9.0 : -1.0; });
}

TEST(SolverReuse, AFixedPreconditionerRefusesAnotherMatrix) {
    Problem problem(diffusion(8, 6));
    FixedPreconditioner<double> M(problem.A, {.precond = "ilu"});
    const System<> other = constant_coefficients(8, 6);
    problem.A = make_matrix(problem.rows, other.pattern, other.values);
    EXPECT_THAT([&] { M.apply(problem.b, problem.x); }, fails_with("another matrix was assigned"));
}

TEST(SolverReuse, NewValuesCostNoRebuildAndNoAllocation) {
    const System<> constant = constant_coefficients(16, 12), variable = diffusion(16, 12, 60);
    for (const char* precision : {"double", "mixed"}) {
        for (const Options& options : every_solver({.precision = precision})) {
            SCOPED_TRACE(label(options));
            Problem problem(constant);
            const Buffer<double> values(stream(), owned_rows(problem.rows, variable.pattern, variable.values).values);
            Solver solver(problem.A, options);
            problem.expect_solved(solver, constant);

            const Offset before = stream().memory_use().allocations;
            problem.A.update_values(values);
            const Report report = problem.solve_from_zero(solver);
            if (options.precond != "direct") {
                EXPECT_EQ(stream().memory_use().allocations, before);
            }
            EXPECT_TRUE(converged(report));
            EXPECT_FALSE(report.rebuilt);
            EXPECT_LE(residuals(variable, collect(problem.x)).first, 1.001e-8);
        }
    }
}

TEST(SolverReuse, AMatrixMayTurnRegularAndThenNonsymmetric) {
    const System<> singular = with_solution(plate(3, 0), random_values<double>(9, 5));
    System<> regular = singular;
    regular.with([](auto i, auto j, double a) { return i == j ? a + 5 : a; });
    System<> flowing = regular;
    flowing.with([](auto i, auto j, double a) { return i < j ? a / 4 : a; });
    // Undamped, the Jacobi method swings for ever on a singular grid.
    for (const Options& options : every_solver({.omega = 0.8})) {
        SCOPED_TRACE(label(options));
        Problem problem(singular);
        Solver solver(problem.A, options);
        problem.expect_solved(solver, singular);
        problem.update(regular);
        problem.expect_solved(solver, regular);
        if (needs_symmetry(options)) continue;
        problem.update(flowing);
        problem.expect_solved(solver, flowing);
    }
}

// Implicit steps of the heat equation, with a source in one corner that moves the field by far less than rtol.
void expect_the_field_of_direct_solves(const std::vector<Options>& solvers, int steps) {
    const System<> system = plate(3, 0).with([](auto i, auto j, double a) { return i == j ? a + 100 : a; });
    const auto rise = [&](const Options& options, double start) {
        Problem problem(system);
        const Vector<double> source = distribute<double>(problem.rows, {1e-5, 0, 0, 0, 0, 0, 0, 0, 0});
        Solver solver(problem.A, options);
        fill(problem.x, start);
        int failures = 0;
        for (int step = 0; step < steps; ++step) {
            add(100, problem.x, 1, source, problem.b);
            failures += solver.solve(problem.b, problem.x).converged() ? 0 : 1;
        }
        EXPECT_EQ(failures, 0);
        std::vector<double> field = collect(problem.x);
        for (double& value : field) value -= start;
        return field;
    };
    const std::vector<double> expected = rise({.precond = "direct"}, 0);  // the problem is linear
    for (const Options& options : solvers) {
        SCOPED_TRACE(label(options));
        EXPECT_THAT(rise(options, 300), is_near(expected, 0.01 * expected[0]));
    }
}

TEST(SolverReuse, WarmStartsFollowDirectSolves) {
    expect_the_field_of_direct_solves(every_solver(), 5);
    expect_the_field_of_direct_solves(every_solver({.precision = "mixed"}), 5);
    if (context().ranks() == 1) expect_the_field_of_direct_solves({{}}, 10000);
}

TEST(SolverReuse, AFailedSolveLeavesNothingBehind) {
    const System<> system = diffusion(5, 4, 30);
    System<> spoilt = system;
    spoilt.values.back() = NAN;
    for (const Options& options : every_solver()) {
        SCOPED_TRACE(label(options));
        Problem problem(system);
        Solver solver(problem.A, options);
        solver.set_stopping({.rtol = 0, .max_iters = 1});
        EXPECT_FALSE(problem.solve_from_zero(solver).converged());
        solver.set_stopping(options);
        problem.expect_solved(solver, system);

        problem.update(spoilt);
        EXPECT_EQ(problem.solve_from_zero(solver).status, Status::non_finite_matrix);
        problem.update(system);
        problem.expect_solved(solver, system);
    }
}

TEST(SolverReuse, TheSameSolveGivesTheSameBits) {
    const System<> system = diffusion(16, 12, 30);
    for (const Options& options : every_solver({.reuse = "refresh"})) {
        SCOPED_TRACE(label(options));
        Problem problem(system);
        Solver solver(problem.A, options);
        const Outcome<double> fresh = solve(system, options);
        for (int again = 0; again < 2; ++again) {
            EXPECT_EQ(problem.solve_from_zero(solver).history, fresh.report.history);
            EXPECT_EQ(collect(problem.x), fresh.x);
        }
    }
}

// Runs `work` with the last rank's memory limited to a byte less than the peak of the run before, so that each
// allocation that sets a new peak fails in turn. Calls `restore` first each time, and returns how many runs failed.
template <class Restore, class Work>
int fail_each_allocation(Restore restore, Work work) {
    const int last = context().ranks() - 1;
    int failures = 0;
    for (Offset room = unlimited / 2; room >= 0;) {
        restore();
        const Offset before = stream().memory_use().bytes;
        stream().reset_peak();
        if (context().rank() == last) stream().limit_memory(before + room);
        try {
            work();
        } catch (const Error& error) {
            ++failures;
            EXPECT_TRUE(error.collective());
            EXPECT_THAT(error.what(), HasSubstr("out of memory"));
            if (last > 0) {
                EXPECT_THAT(error.what(), HasSubstr("rank " + std::to_string(last)));
            }
        }
        stream().limit_memory(unlimited);
        room = context().communicator().all_gather(stream().memory_use().peak_bytes - before).back() - 1;
    }
    return failures;
}

TEST(SolverMemory, EachFailedAllocationNamesTheRankAndLeaksNothing) {
    const System<> system = diffusion(4, 3, 1000);
    for (const Options& options : every_solver({.restart = 4, .merge = "off"})) {
        SCOPED_TRACE(label(options));
        Problem problem(system);
        const auto set_up_and_solve = [&] {
            Solver solver(problem.A, options);
            EXPECT_TRUE(converged(problem.solve_from_zero(solver)));
        };
        set_up_and_solve();  // the matrix keeps its transpose from the first use
        const Offset before = stream().memory_use().bytes;
        EXPECT_GT(fail_each_allocation([&] { EXPECT_EQ(stream().memory_use().bytes, before); }, set_up_and_solve), 3);
        set_up_and_solve();
    }
}

TEST(SolverMemory, ASolverWorksAgainAfterARebuildHasRunOut) {
    const System<> symmetric = diffusion(4, 3, 1000), flowing = convection(4, 3, 1000);
    for (const char* precond : {"auto", "ilu", "amg"}) {
        SCOPED_TRACE(precond);
        Problem problem(symmetric);
        std::optional<Solver<double>> solver;
        const auto restore = [&] {
            if (solver) problem.expect_solved(*solver, flowing);
            problem.update(symmetric);
            solver.emplace(problem.A, Options{.precond = precond, .merge = "off"});
            problem.update(flowing);
        };
        EXPECT_GT(fail_each_allocation(restore, [&] { EXPECT_TRUE(converged(problem.solve_from_zero(*solver))); }), 0);
        problem.expect_solved(*solver, flowing);
    }
}

TEST(SolverMemory, ARankHoldsNoFixedPool) {
    const Context own = context_with({});
    Problem problem(diffusion(16, 12), own);
    Solver solver(problem.A, {.precond = "amg"});
    EXPECT_TRUE(converged(problem.solve_from_zero(solver)));
    EXPECT_LT(own.stream().memory_use().peak_bytes, 4'000'000);
}

}  // namespace
}  // namespace halosolve::test
