// Multigrid over time steps, and its memory.
#include <halosolve/solvers/preconditioner.hpp>
#include <halosolve/solvers/reuse.hpp>

#include "support/meshes.hpp"

namespace halosolve::test {
namespace {

// A solver that is kept while its matrix changes.
class Steps {
public:
    Steps(const System<>& first, const Options& options)
        : rows_(Partition::equal(context(), first.pattern.rows)),
          A_(make_matrix(rows_, first.pattern, first.values)),
          b_(distribute(rows_, first.b)),
          solver_(A_, options) {}

    Report step(const System<>& next, std::optional<Reuse> forced = {}) {
        const Buffer<double> values(stream(), owned_rows(rows_, next.pattern, next.values).values);
        const Offset before = stream().memory_use().allocations;
        A_.update_values(values);
        if (forced) solver_.refresh(*forced);
        fill(x_, 0);
        Report report = solver_.solve(b_, x_);
        allocations = stream().memory_use().allocations - before;
        EXPECT_TRUE(report.converged()) << report.message;
        EXPECT_EQ(report.precond, "amg");
        if (report.inconsistency == 0) {
            EXPECT_LE(residuals(next, collect(x_)).first, 1.001e-8);
        }
        return report;
    }

    Offset allocations = 0;  // in the last step

private:
    Partition rows_;
    Matrix<double> A_;
    Vector<double> b_, x_{rows_};
    Solver<double> solver_;
};

System<> anisotropic(double across) {
    return plate(70, 1, [=](int /*x*/, int /*y*/, bool along_x) { return along_x ? 1 : across; });
}

TEST(MultigridReuse, ARefreshTakesInTheRowsOfWells) {
    const System<> system = plate_with_wells(1);
    System<> scaled = system;
    Steps steps(scaled.with([](auto, auto, double a) { return 4 * a; }), {.precond = "amg"});
    static_cast<void>(steps.step(plate_with_wells(2), Reuse::refresh));
    EXPECT_EQ(steps.step(system, Reuse::refresh).history, solve(system, {.precond = "amg"}).report.history);
    EXPECT_EQ(steps.allocations, 0);
}

TEST(MultigridReuse, ARefreshAllocatesNothingAndGivesTheBitsOfASetUp) {
    for (const int block_size : {1, 2, 7}) {
        for (const System<>& system : {diffusion(49, 30), convection(49, 30)}) {
            const Options options{.precond = "amg", .block_size = block_size};
            const Report fresh = solve(system, options).report;
            Steps steps(system, options);
            System<> other = system;
            static_cast<void>(steps.step(
                other.with([](auto i, auto j, double a) { return i == j ? 1e9 * (a + 1) : 1e9 * a; }), Reuse::refresh));
            const Report again = steps.step(system, Reuse::refresh);
            EXPECT_EQ(steps.allocations, 0);
            EXPECT_FALSE(again.rebuilt || again.kept);
            EXPECT_EQ(again.history, fresh.history);
        }
    }
}

TEST(MultigridReuse, TheCallerCanForceEachChoice) {
    for (const std::string wanted : {"keep", "refresh", "rebuild"}) {
        Steps by_option(anisotropic(1), {.precond = "amg", .reuse = wanted}),
            by_call(anisotropic(1), {.precond = "amg"});
        const Reuse reuse = wanted == "keep" ? Reuse::keep : wanted == "refresh" ? Reuse::refresh : Reuse::rebuild;
        const Report first = by_option.step(anisotropic(0.3)), second = by_call.step(anisotropic(0.3), reuse);
        EXPECT_EQ(first.kept, wanted == "keep");
        EXPECT_EQ(first.rebuilt, wanted == "rebuild");
        EXPECT_EQ(std::pair(first.kept, first.rebuilt), std::pair(second.kept, second.rebuilt));
        EXPECT_EQ(first.history, second.history);
    }
    Steps lean(anisotropic(1), {.precond = "amg", .reuse = "keep"});
    EXPECT_TRUE(lean.step(anisotropic(0.5), Reuse::refresh).rebuilt);  // it has no data for a refresh
}

TEST(MultigridReuse, ADriftIsFollowedByKeepingRefreshingAndRebuilding) {
    Steps steps(anisotropic(1), {.precond = "amg"});
    const Offset first = steps.step(anisotropic(1)).iterations;
    int kept = 0, rebuilt = 0, refreshed = 0;
    for (int k = 1; k <= 40; ++k) {
        const Report report = steps.step(anisotropic(std::pow(0.9, k)));
        ++(report.kept ? kept : report.rebuilt ? rebuilt : refreshed);
        EXPECT_TRUE(report.rebuilt || steps.allocations == 0);
        EXPECT_LE(report.iterations, 3 * first);
    }
    EXPECT_GE(kept, 10);
    EXPECT_GE(refreshed, 2);
    EXPECT_THAT(rebuilt, testing::AllOf(testing::Ge(1), testing::Le(8)));
}

TEST(MultigridReuse, ASuddenChangeIsCaughtWithinItsSolve) {
    Steps steps(anisotropic(1), {.precond = "amg"});
    const Offset first = steps.step(anisotropic(1)).iterations;
    const Report report = steps.step(anisotropic(1e-5));
    EXPECT_TRUE(report.rebuilt);
    EXPECT_EQ(report.attempts.front().outcome, "out of date");
    EXPECT_LE(report.iterations, 3 * first + 50);
}

TEST(MultigridReuse, AStepThatRunsOutOfIterationsRenewsItForTheNext) {
    const System<> first = anisotropic(1), later = anisotropic(1e-3);
    const Partition rows = Partition::equal(context(), first.pattern.rows);
    Matrix<double> A = make_matrix(rows, first.pattern, first.values);
    Solver solver(A, {.precond = "amg", .max_iters = 24});
    std::vector<bool> converged;
    for (int step = 0; step < 4; ++step) {
        Vector<double> x(rows);
        converged.push_back(solver.solve(distribute(rows, first.b), x).converged());
        A.update_values(owned_rows(rows, later.pattern, later.values).values);
    }
    EXPECT_THAT(converged, testing::ElementsAre(true, false, false, true));  // built, kept, refreshed, rebuilt
}

TEST(MultigridReuse, AnUpdateMayChangeWhatKindOfMatrixItIs) {
    const auto uncoupled = [](auto i, auto j, double a) { return i == j ? a : 0; };
    Steps steps(plate(70).with(uncoupled), {.precond = "amg", .max_inconsistency = 1});
    EXPECT_EQ(steps.step(plate(70).with(uncoupled)).levels.size(), 1);
    EXPECT_GT(steps.step(plate(70, 0)).levels.size(), 1);
    EXPECT_EQ(steps.step(plate(70)).null_space_dimension, 0);
    const Report flowing = steps.step(plate(70).with([](auto i, auto j, double a) {
        return i == j ? a + 1 : j == i - 1 ? a - 1 : a;
    }));
    EXPECT_TRUE(flowing.rebuilt);
    EXPECT_EQ(flowing.method, "bicgstab");
}

TEST(MultigridReuse, WhereKeepingAlwaysFailsItIsSeldomTried) {
    ReusePolicy policy;
    policy.observe(16, 8);
    int kept = 0;
    for (int step = 0; step < 100; ++step) {
        const Reuse choice = policy.choose();
        EXPECT_NE(choice, Reuse::rebuild);
        policy.did(choice);
        policy.observe(choice == Reuse::keep ? 26 : 16, 8);
        kept += choice == Reuse::keep ? 1 : 0;
    }
    EXPECT_THAT(kept, testing::AllOf(testing::Ge(2), testing::Le(8)));
}

TEST(MultigridMemory, EveryFailedAllocationIsAnErrorOnEveryRank) {
    const System<> system = convection(24, 20);
    const Partition rows = Partition::equal(context(), system.pattern.rows);
    const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    const Offset before = stream().memory_use().bytes;
    int failures = 0;
    for (Offset room = 0;; room += 4000 / context().ranks(), ++failures) {
        if (context().rank() == failures % context().ranks()) stream().limit_memory(before + room);
        bool made = false;
        try {
            made = make_preconditioner<double>("amg", {A, {.block_size = 2}, false}) != nullptr;
        } catch (const Error& error) {
            EXPECT_TRUE(error.collective());
            EXPECT_THAT(error.what(), testing::HasSubstr("out of memory"));
        }
        stream().limit_memory(std::numeric_limits<Offset>::max());
        EXPECT_EQ(stream().memory_use().bytes, before);
        if (made) break;
    }
    EXPECT_GT(failures, 20);
}

TEST(MultigridMemory, AutoGoesOnWithoutItWhereItDoesNotFit) {
    const GalleryProblem problem = gallery_problem(context(), "diffusion:32");
    const Offset csr = 12 * std::ssize(problem.entries.values) + Offset{8} * problem.rows.local_size();
    stream().limit_memory(stream().memory_use().bytes + csr * 5 / 2);
    EXPECT_NO_THROW({
        const Matrix<double> A(problem.rows, problem.entries);
        Vector<double> x(problem.rows);
        const Report report = Solver(A).solve(Vector<double>(problem.rows, problem.b), x);
        EXPECT_TRUE(report.converged());
        EXPECT_THAT(report.attempts.front().outcome, testing::HasSubstr("out of memory"));
    });
    stream().limit_memory(std::numeric_limits<Offset>::max());
}

TEST(MultigridMemory, ThePeakIsFourTimesCsrOrSixWithTheDataForRefreshes) {
    if (context().ranks() > 1) GTEST_SKIP() << "at this size the halos would count too much";
    const double uncompressed = stream().on_gpu() ? 0 : 0.25;  // the CPU's levels keep 32-bit indices
    for (const char* name : {"diffusion:72", "stretched:72", "convection:72", "elasticity:16"}) {
        const GalleryProblem problem = gallery_problem(context(), name);
        const Offset csr = 12 * std::ssize(problem.entries.values) + 8 * problem.rows.size();
        for (const auto& [reuse, times] : {std::pair("rebuild", 4), {"auto", 6}}) {
            const Offset before = stream().memory_use().bytes;
            stream().reset_peak();
            const Matrix<double> A(problem.rows, problem.entries);
            const Vector<double> b(problem.rows, problem.b);
            Vector<double> x(problem.rows);
            EXPECT_TRUE(Solver(A, {.reuse = reuse}).solve(b, x).converged());
            EXPECT_LT(static_cast<double>(stream().memory_use().peak_bytes - before) / static_cast<double>(csr),
                      times + uncompressed)
                << name << " " << reuse;
        }
    }
}

}  // namespace
}  // namespace halosolve::test
