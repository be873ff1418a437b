// What the parts of the PETSc plug-in share.
#pragma once

#include <petscksp.h>

#include <halosolve/halosolve.h>

#define HALOSOLVE_TYPE_NAME "halosolve"

// Names that have changed since PETSc 3.18.
#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif
#if PETSC_VERSION_LT(3, 22, 0)
#define VecFlag(vector, flag) VecSetInf(vector)
#endif
#if PETSC_VERSION_LT(3, 23, 0)
typedef PetscOptionItems* OptionItems;
#else
typedef PetscOptionItems OptionItems;
#endif
#if PETSC_VERSION_LT(3, 24, 0)
#define KSP_CONVERGED_RTOL_NORMAL_EQUATIONS KSP_CONVERGED_RTOL_NORMAL
#endif

// Turns an error code of halosolve into one of PETSc, on every rank of the object.
#define HalosolveCall(object, call)                                                                     \
    do {                                                                                                \
        const int code_ = (call);                                                                       \
        PetscCheck(code_ == HALOSOLVE_OK, PetscObjectComm((PetscObject)(object)),                       \
                   code_ == HALOSOLVE_BAD_INPUT ? PETSC_ERR_ARG_WRONG : PETSC_ERR_LIB, "halosolve: %s", \
                   halosolve_error_message());                                                          \
    } while (0)

// ---- matrix_copy.c

// CSR with global columns.
typedef struct {
    PetscInt entries, *offsets, *columns;
    PetscScalar* values;
} ListedRows;

// halosolve's copy of a Mat, and the state of the Mat that it was taken in.
typedef struct {
    halosolve_matrix* matrix;
    PetscObjectId id;
    PetscObjectState pattern, values;
    ListedRows listed;  // unless the Mat keeps its rows so
} MatrixCopy;

// Brings the copy up to date. It sets `remade` if new values were not enough, and otherwise leaves it alone.
PetscErrorCode follow_matrix(const halosolve_context* context, Mat A, MatrixCopy* copy, PetscBool* remade);
PetscErrorCode free_matrix_copy(MatrixCopy* copy);

// ---- engine.c

enum { option_list_size = 8192, null_space_kinds = 3 };

// The PC owns this. A KSP of our type has a PC of our type, and solves with the same one.
typedef struct {
    char options[option_list_size];  // from PETSc's database, as halosolve's list
    int device;
    PetscInt dimensions, nodes;
    PetscReal* coordinates;
    PetscBool serves_ksp;

    halosolve_context* context;
    MatrixCopy A, P;
    halosolve_solver* solver;
    PetscObjectId null_spaces[null_space_kinds];  // that the solver has, or 0
    char stopping[256];                           // the KSP's options that the solver has
} Engine;

PetscErrorCode read_options(Engine* engine, OptionItems PetscOptionsObject);
// Makes engine->solver that of A, preconditioned from P.
PetscErrorCode follow_operators(PC pc, Mat A, Mat P);
PetscErrorCode forget_solver(Engine* engine);
PetscErrorCode reset_engine(Engine* engine);

// ---- pc.c and ksp.c

PetscErrorCode create_pc(PC pc);
PetscErrorCode create_ksp(KSP ksp);
