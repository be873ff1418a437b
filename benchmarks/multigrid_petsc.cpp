// Set-up and solve on CPU ranks, beside PETSc's GAMG and BoomerAMG in the same run.
//
//   mpirun -n 2 bench_multigrid_cpu [PROBLEM or FILE...]
//
// A file is solved with precond amg and b = A x for a pseudo-random x. PETSc's times leave out its assembly.
#include <filesystem>

#include <malloc.h>

#include "multigrid.hpp"
#include "petsc_system.hpp"
#include "suite.hpp"

namespace halosolve::bench {
namespace {

GalleryProblem from_file(const Context& context, const std::string& path) {
    const Matrix<double> A = read_matrix<double>(context, path);
    std::vector<double> x(A.rows().local_size());
    for (Index i = 0; i < std::ssize(x); ++i) x[i] = 2 * hashed_uniform(A.rows().first() + i, 0) - 1;
    Vector<double> b(A.rows());
    multiply(A, Vector<double>(A.rows(), x), b);
    return {A.rows(), A.to_host(), b.to_host(), 1, {}};
}

void run(const std::vector<std::string>& problems) {
    const Context context(PETSC_COMM_WORLD, DeviceChoice::cpu);
    const bool speaks = context.rank() == 0;
    if (speaks) {
        fmt::print("{} ranks of {} threads; times in ms, iterations in brackets\n", context.ranks(),
                   context.stream().device().units);
        fmt::print("{:22}{:>9}{:>16}{:>16}{:>16}{:>7}\n", "problem", "set-up", "total", "BoomerAMG", "GAMG", "ratio");
    }
    Ratios ratios;
    for (const std::string& name : problems) {
        malloc_trim(0);  // the heap would keep PETSc's peak, which leaves no room for the next problem
        const bool is_file = std::filesystem::exists(name);
        const auto load = [&](const Context& where) {
            return is_file ? from_file(where, name) : gallery_problem(where, name);
        };
        // On a context of its own, whose memory is free again when PETSc starts.
        const SolverTimes ours = TimedSystem(load(Context(PETSC_COMM_WORLD, DeviceChoice::cpu)))
                                     .measure({.precond = is_file ? "amg" : "auto", .reuse = "rebuild"}, true, 2);
        const GalleryProblem problem = load(context);
        Vector<double> b(problem.rows, problem.b), x(problem.rows);
        const PetscSystem system(problem, b, x);
        const bool symmetric = ours.report.attempts.front().method == "cg";
        const auto solve = [&](const char* options) { return solve_with_petsc(context, system, symmetric, options); };
        PeerRun hypre = solve(boomer), aggregation = solve(gamg);
        // A first run pays for touching its memory, so a peer that could be the faster gets another, as we do.
        const double in_reach = 1.5 * std::min(hypre.ms, aggregation.ms);
        if (hypre.ms < in_reach) hypre.ms = std::min(hypre.ms, solve(boomer).ms);
        if (aggregation.ms < in_reach) aggregation.ms = std::min(aggregation.ms, solve(gamg).ms);
        const double total = ours.setup + ours.solve, ratio = std::min(hypre.ms, aggregation.ms) / total;
        const auto cell = [](double ms, Offset iterations) { return fmt::format("{:.1f} ({})", ms, iterations); };
        if (speaks) {
            fmt::print("{:22}{:9.1f}{:>16}{:>16}{:>16}{:7.2f}\n", std::filesystem::path(name).filename().string(),
                       ours.setup, cell(total, ours.report.iterations), cell(hypre.ms, hypre.iterations),
                       cell(aggregation.ms, aggregation.iterations), ratio);
        }
        std::fflush(stdout);
        ratios.add(name, ratio);
    }
    if (speaks) ratios.print("set-up + solve");
}

}  // namespace
}  // namespace halosolve::bench

int main(int argc, char** argv) try {
    using namespace halosolve::bench;
    check(PetscInitializeNoArguments());
    run(argc > 1 ? std::vector<std::string>(argv + 1, argv + argc) : large_problems);
    return PetscFinalize();
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
