// The product on CPU ranks, beside PETSc's MatMult in the same run.
//
//   mpirun -n 2 bench_cpu [PROBLEM...]
#include <algorithm>

#include <halosolve/distribution/timing.hpp>
#include <halosolve/halosolve.hpp>
#include <halosolve/io/gallery.hpp>

#include "petsc_system.hpp"
#include "suite.hpp"

namespace halosolve::bench {
namespace {

// Ours and PETSc's, in microseconds. They take turns, since a CPU's speed drifts.
std::pair<double, double> measure(const Context& context, const std::string& name) {
    const GalleryProblem problem = gallery_problem(context, name);
    const Matrix<double> A(problem.rows, problem.entries);
    const Vector<double> x(problem.rows, problem.b);
    Vector<double> ours(problem.rows), theirs(problem.rows);

    const PetscSystem petsc(problem, x, theirs);

    std::pair<double, double> best{INFINITY, INFINITY};
    for (int turn = 0; turn < 3; ++turn) {
        best.first = std::min(best.first, microseconds(context, [&] { multiply(A, x, ours); }));
        best.second =
            std::min(best.second, microseconds(context, [&] { check(MatMult(petsc.matrix, petsc.in, petsc.out)); }));
    }
    axpy(-1, ours, theirs);
    if (!(nrm2(theirs) < 1e-13 * nrm2(ours))) throw Error(Cause::system, name + ": the products differ");
    return best;
}

void run(std::vector<std::string> problems) {
    if (problems.empty()) problems = all_problems();
    const Context context(PETSC_COMM_WORLD, DeviceChoice::cpu);
    const bool speaks = context.rank() == 0;
    if (speaks) {
        fmt::print("{} ranks of {} threads; times in us\n{:15}{:>10}{:>10}{:>7}\n", context.ranks(),
                   context.stream().device().units, "problem", "product", "MatMult", "ratio");
    }
    Ratios ratios;
    for (const std::string& name : problems) {
        const auto [ours, theirs] = measure(context, name);
        if (speaks) fmt::print("{:15}{:10.1f}{:10.1f}{:7.2f}\n", name, ours, theirs, theirs / ours);
        ratios.add(name, theirs / ours);
    }
    if (speaks) ratios.print("product");
}

}  // namespace
}  // namespace halosolve::bench

int main(int argc, char** argv) try {
    halosolve::bench::check(PetscInitializeNoArguments());
    halosolve::bench::run({argv + 1, argv + argc});
    return PetscFinalize();
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
