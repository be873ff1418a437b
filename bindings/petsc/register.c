#include "plugin.h"

// PETSc calls the function that is named after the library when -dll_append loads it.
PETSC_EXTERN PetscErrorCode PetscDLLibraryRegister_halosolve_petsc(void) {
    PetscFunctionBegin;
    PetscCall(KSPRegister(HALOSOLVE_TYPE_NAME, create_ksp));
    PetscCall(PCRegister(HALOSOLVE_TYPE_NAME, create_pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}
