// A problem's matrix, two of our vectors, and solvers for them, as PETSc's objects.
#pragma once

#include <string>

#include <petscksp.h>

#include <halosolve/distribution/timing.hpp>
#include <halosolve/halosolve.hpp>

namespace halosolve::bench {

inline void check(PetscErrorCode code) {
    if (code != 0) throw Error(Cause::system, "a call to PETSc failed");
}

struct PetscRows {
    explicit PetscRows(const HostRows<double>& rows)
        : offsets(rows.offsets.begin(), rows.offsets.end()),
          columns(rows.columns.begin(), rows.columns.end()),
          values(rows.values.data()) {}

    Mat assemble(PetscInt block_size) const {
        const auto n = static_cast<PetscInt>(offsets.size() - 1);
        Mat matrix = nullptr;
        check(MatCreate(PETSC_COMM_WORLD, &matrix));
        check(MatSetSizes(matrix, n, n, PETSC_DETERMINE, PETSC_DETERMINE));
        check(MatSetBlockSize(matrix, block_size));
        check(MatSetType(matrix, MATMPIAIJ));
        check(MatMPIAIJSetPreallocationCSR(matrix, offsets.data(), columns.data(), values));
        return matrix;
    }

    std::vector<PetscInt> offsets, columns;
    const double* values;
};

struct PetscSystem {
    // With the problem's block size, and its rigid-body modes if it has coordinates.
    template <class Problem>
    PetscSystem(const Problem& problem, const Vector<double>& x, Vector<double>& y)
        : matrix(PetscRows(problem.entries).assemble(problem.block_size)) {
        const PetscInt n = problem.rows.local_size(), size = problem.block_size;
        check(VecCreateMPIWithArray(PETSC_COMM_WORLD, size, n, PETSC_DETERMINE, x.data(), &in));
        check(VecCreateMPIWithArray(PETSC_COMM_WORLD, size, n, PETSC_DETERMINE, y.data(), &out));
        if (problem.coordinates.empty()) return;
        Vec coordinates = nullptr;
        MatNullSpace modes = nullptr;
        check(VecCreateMPIWithArray(PETSC_COMM_WORLD, size, n, PETSC_DETERMINE, problem.coordinates.data(),
                                    &coordinates));
        check(MatNullSpaceCreateRigidBody(coordinates, &modes));
        check(MatSetNearNullSpace(matrix, modes));
        check(MatNullSpaceDestroy(&modes));
        check(VecDestroy(&coordinates));
    }
    PetscSystem(const PetscSystem&) = delete;
    PetscSystem& operator=(const PetscSystem&) = delete;
    ~PetscSystem() {
        VecDestroy(&in);
        VecDestroy(&out);
        MatDestroy(&matrix);
    }

    Mat matrix;
    Vec in = nullptr, out = nullptr;
};

struct PetscSolver {
    PetscSolver(const PetscSystem& given, const std::string& options) : system(given) {
        check(PetscOptionsClear(nullptr));
        check(PetscOptionsInsertString(nullptr, options.c_str()));
        check(KSPCreate(PETSC_COMM_WORLD, &ksp));
        check(KSPSetOperators(ksp, system.matrix, system.matrix));
        check(KSPSetFromOptions(ksp));
    }
    PetscSolver(const PetscSolver&) = delete;
    PetscSolver& operator=(const PetscSolver&) = delete;
    ~PetscSolver() { KSPDestroy(&ksp); }

    // Returns the iterations.
    PetscInt solve() const {
        check(KSPSolve(ksp, system.in, system.out));
        PetscInt iterations = 0;
        check(KSPGetIterationNumber(ksp, &iterations));
        return iterations;
    }

    const PetscSystem& system;
    KSP ksp = nullptr;
};

// The best configurations that were found for the suite.
inline constexpr const char* boomer =
    "-pc_type hypre -pc_hypre_boomeramg_coarsen_type HMIS -pc_hypre_boomeramg_interp_type ext+i "
    "-pc_hypre_boomeramg_P_max 4 -pc_hypre_boomeramg_agg_nl 1";
inline constexpr const char* gamg = "-pc_type gamg";

struct PeerRun {
    double ms = INFINITY;  // if it does not converge
    PetscInt iterations = 0;
};

// Set-up and solve, to an unpreconditioned residual of 1e-8.
inline PeerRun solve_with_petsc(const Context& context, const PetscSystem& system, bool symmetric,
                                const char* preconditioner) {
    const std::string method = symmetric ? "-ksp_type cg" : "-ksp_type bcgs -ksp_pc_side right";
    const PetscSolver solver(
        system, method + " -ksp_norm_type unpreconditioned -ksp_rtol 1e-8 -ksp_max_it 2000 " + preconditioner);
    PeerRun run;
    const double seconds = time_seconds(context, [&] { run.iterations = solver.solve(); });
    KSPConvergedReason reason{};
    check(KSPGetConvergedReason(solver.ksp, &reason));
    if (reason >= 0) run.ms = 1e3 * seconds;
    return run;
}

}  // namespace halosolve::bench
