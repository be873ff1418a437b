// A problem's matrix, and two of our vectors, as PETSc's objects.
#pragma once

#include <petscmat.h>

#include <halosolve/halosolve.hpp>

namespace halosolve::bench {

inline void check(PetscErrorCode code) {
    if (code != 0) throw Error(Cause::system, "a call to PETSc failed");
}

struct PetscSystem {
    // With the problem's block size, and its rigid-body modes if it has coordinates.
    PetscSystem(const GalleryProblem& problem, const Vector<double>& x, Vector<double>& y) {
        const HostRows<double>& rows = problem.entries;
        const std::vector<PetscInt> offsets(rows.offsets.begin(), rows.offsets.end()),
            columns(rows.columns.begin(), rows.columns.end());
        const PetscInt n = problem.rows.local_size(), size = problem.block_size;
        check(MatCreate(PETSC_COMM_WORLD, &matrix));
        check(MatSetSizes(matrix, n, n, PETSC_DETERMINE, PETSC_DETERMINE));
        check(MatSetBlockSize(matrix, size));
        check(MatSetType(matrix, MATMPIAIJ));
        check(MatMPIAIJSetPreallocationCSR(matrix, offsets.data(), columns.data(), rows.values.data()));
        check(VecCreateMPIWithArray(PETSC_COMM_WORLD, size, n, PETSC_DETERMINE, x.data(), &in));
        check(VecCreateMPIWithArray(PETSC_COMM_WORLD, size, n, PETSC_DETERMINE, y.data(), &out));
        if (size == 1) return;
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

    Mat matrix = nullptr;
    Vec in = nullptr, out = nullptr;
};

}  // namespace halosolve::bench
