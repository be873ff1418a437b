// A PETSc program that knows nothing of halosolve, for what PETSc's examples do not reach. It solves a chain of
// springs several times, and prints each solve's reason, iterations and true residual.
//
//   -steps N          the values change between solves
//   -new_entry        and before the last, the pattern does
//   -separate_p       preconditions from a stiffer chain
//   -singular         no end is held, and the null vector is not constant
//   -linearity        prints how far the PC is from linear, and from repeatable
//   -poison, -inconsistent, -nest, -transpose, -own_test, -block N, -prefix P
#include <petscksp.h>

enum { n = 60 };

static PetscBool has(const char* name) {
    PetscBool given = PETSC_FALSE;
    PetscCallAbort(PETSC_COMM_WORLD, PetscOptionsHasName(NULL, NULL, name, &given));
    return given;
}

// The unknowns are scaled by this, so its inverse is the null vector.
static PetscScalar weight(PetscInt i) { return 1 + i % 3; }

static PetscErrorCode fill(Mat A, PetscReal stiffness, PetscReal ground) {
    PetscInt first, last;
    PetscFunctionBegin;
    PetscCall(MatZeroEntries(A));
    PetscCall(MatGetOwnershipRange(A, &first, &last));
    for (PetscInt i = first; i < last; ++i) {
        PetscCall(MatSetValue(A, i, i, ground, ADD_VALUES));
        if (i == n - 1) continue;
        const PetscScalar k = stiffness + i % 5, u = weight(i), v = weight(i + 1);
        const PetscScalar spring[] = {k * u * u, -k * u * v, -k * u * v, k * v * v};
        const PetscInt ends[] = {i, i + 1};
        PetscCall(MatSetValues(A, 2, ends, 2, ends, spring, ADD_VALUES));
    }
    PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
    PetscFunctionReturn(0);
}

static PetscErrorCode make_matrix(Mat* A) {
    PetscInt block = 1;
    PetscBool symmetric_storage;
    PetscFunctionBegin;
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-block", &block, NULL));
    PetscCall(MatCreate(PETSC_COMM_WORLD, A));
    PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, n, n));
    PetscCall(MatSetBlockSize(*A, block));
    PetscCall(MatSetFromOptions(*A));
    PetscCall(MatSetUp(*A));
    PetscCall(MatSetOption(*A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    PetscCall(PetscObjectTypeCompareAny((PetscObject)*A, &symmetric_storage, MATSEQSBAIJ, MATMPISBAIJ, ""));
    if (symmetric_storage) PetscCall(MatSetOption(*A, MAT_IGNORE_LOWER_TRIANGULAR, PETSC_TRUE));
    PetscFunctionReturn(0);
}

static PetscErrorCode attach_null_space(Mat A) {
    Vec v;
    MatNullSpace space;
    PetscInt first, last;
    PetscFunctionBegin;
    PetscCall(MatCreateVecs(A, &v, NULL));
    PetscCall(VecGetOwnershipRange(v, &first, &last));
    for (PetscInt i = first; i < last; ++i) PetscCall(VecSetValue(v, i, 1 / weight(i), INSERT_VALUES));
    PetscCall(VecAssemblyBegin(v));
    PetscCall(VecAssemblyEnd(v));
    PetscCall(VecNormalize(v, NULL));
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 1, &v, &space));
    PetscCall(MatSetNullSpace(A, space));
    PetscCall(MatSetNearNullSpace(A, space));
    PetscCall(MatNullSpaceDestroy(&space));
    PetscCall(VecDestroy(&v));
    PetscFunctionReturn(0);
}

static PetscErrorCode print_linearity(KSP ksp, Vec like) {
    PC pc;
    Vec* v;
    PetscReal size, defect, change;
    PetscFunctionBegin;
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(VecDuplicateVecs(like, 6, &v));
    PetscCall(VecSetRandom(v[0], NULL));
    PetscCall(VecCopy(like, v[1]));
    PetscCall(VecWAXPY(v[2], 3, v[0], v[1]));
    for (int k = 0; k < 3; ++k) PetscCall(PCApply(pc, v[k], v[k + 3]));
    PetscCall(VecNorm(v[5], NORM_2, &size));
    PetscCall(VecAXPBYPCZ(v[5], -3, -1, 1, v[3], v[4]));
    PetscCall(VecNorm(v[5], NORM_2, &defect));
    PetscCall(PCApply(pc, v[0], v[5]));
    PetscCall(VecAXPY(v[5], -1, v[3]));
    PetscCall(VecNorm(v[5], NORM_2, &change));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "linearity %.3e %.3e\n", (double)(defect / size), (double)change));
    PetscCall(VecDestroyVecs(6, &v));
    PetscFunctionReturn(0);
}

static PetscErrorCode solve(KSP ksp, Mat A, Vec b, Vec x) {
    Vec r;
    PetscReal residual, size;
    PetscInt iterations;
    const char* reason;
    PetscFunctionBegin;
    PetscCall(has("-transpose") ? KSPSolveTranspose(ksp, b, x) : KSPSolve(ksp, b, x));
    PetscCall(VecDuplicate(b, &r));
    PetscCall(MatResidual(A, b, x, r));
    PetscCall(VecNorm(r, NORM_2, &residual));
    PetscCall(VecNorm(b, NORM_2, &size));
    PetscCall(KSPGetConvergedReasonString(ksp, &reason));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "solve %s %d %.6e\n", reason, (int)iterations, (double)(residual / size)));
    PetscCall(VecDestroy(&r));
    PetscFunctionReturn(0);
}

int main(int argc, char** argv) {
    Mat A, P = NULL, nest = NULL;
    Vec x, b;
    KSP ksp;
    PetscInt steps = 1;
    char prefix[64] = "";
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-steps", &steps, NULL));
    PetscCall(PetscOptionsGetString(NULL, NULL, "-prefix", prefix, sizeof(prefix), NULL));
    const PetscReal ground = has("-singular") ? 0 : 0.1;
    PetscCall(make_matrix(&A));
    PetscCall(fill(A, 1, ground));
    if (has("-singular")) PetscCall(attach_null_space(A));
    if (has("-separate_p")) {
        PetscCall(make_matrix(&P));
        PetscCall(fill(P, 5, 1));
    }
    PetscCall(MatCreateVecs(A, &x, &b));
    PetscCall(VecSetRandom(x, NULL));
    PetscCall(MatMult(A, x, b));
    if (has("-inconsistent")) PetscCall(VecShift(b, 1));
    PetscCall(VecSet(x, 0));

    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    if (*prefix) PetscCall(KSPSetOptionsPrefix(ksp, prefix));
    if (has("-nest")) PetscCall(MatCreateNest(PETSC_COMM_WORLD, 1, NULL, 1, NULL, &A, &nest));
    PetscCall(KSPSetOperators(ksp, nest ? nest : A, P ? P : nest ? nest : A));
    PetscCall(KSPSetFromOptions(ksp));
    if (has("-own_test")) PetscCall(KSPSetConvergenceTest(ksp, KSPConvergedSkip, NULL, NULL));
    for (PetscInt step = 0; step < steps; ++step) {
        if (step == steps - 1 && has("-new_entry")) {
            PetscCall(MatSetValue(A, 0, n - 1, 0, ADD_VALUES));
            PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
            PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
        }
        if (step > 0) PetscCall(fill(A, step == 1 && has("-poison") ? NAN : 1 + 0.01 * step, ground));
        PetscCall(solve(ksp, A, b, x));
    }
    if (has("-linearity")) PetscCall(print_linearity(ksp, b));

    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&b));
    PetscCall(MatDestroy(&nest));
    PetscCall(MatDestroy(&P));
    PetscCall(MatDestroy(&A));
    PetscCall(PetscFinalize());
    return 0;
}
