// -pc_type halosolve: one of halosolve's preconditioners, as a fixed linear operator.
#include <petsc/private/pcimpl.h>

#include "plugin.h"

// A failure is PETSc's to handle, say by a shorter time step, unless the program has asked for errors.
static PetscErrorCode build(PC pc) {
    Engine* engine = pc->data;
    PetscFunctionBegin;
    PetscCall(follow_operators(pc, pc->pmat, pc->pmat));
    const int code = halosolve_solver_set_up_preconditioner(engine->solver);
    if (pc->erroriffailure) HalosolveCall(pc, code);
    pc->failedreason = code == HALOSOLVE_OK ? PC_NOERROR : PC_SETUP_ERROR;
    if (code != HALOSOLVE_OK)
        PetscCall(
            PetscFPrintf(PetscObjectComm((PetscObject)pc), PETSC_STDERR, "halosolve: %s\n", halosolve_error_message()));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_up(PC pc) {
    const Engine* engine = pc->data;
    PetscFunctionBegin;
    if (!engine->serves_ksp) PetscCall(build(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply(PC pc, Vec r, Vec z) {
    Engine* engine = pc->data;
    const PetscScalar* given;
    PetscScalar* result;
    PetscInt m, n;
    PetscFunctionBegin;
    if (engine->serves_ksp)
        PetscCall(follow_operators(pc, pc->mat, pc->pmat));
    else if (!engine->solver)
        PetscCall(build(pc));
    if (pc->failedreason) PetscFunctionReturn(VecFlag(z, 1));
    PetscCall(VecGetLocalSize(r, &m));
    PetscCall(VecGetLocalSize(z, &n));
    PetscCall(VecGetArrayRead(r, &given));
    PetscCall(VecGetArrayWrite(z, &result));
    const int code =
        halosolve_solver_precondition(engine->solver, HALOSOLVE_ARRAY(given, m), HALOSOLVE_ARRAY(result, n));
    PetscCall(VecRestoreArrayWrite(z, &result));
    PetscCall(VecRestoreArrayRead(r, &given));
    HalosolveCall(pc, code);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_coordinates(PC pc, PetscInt dimensions, PetscInt nodes, PetscReal* coordinates) {
    Engine* engine = pc->data;
    PetscFunctionBegin;
    PetscCall(forget_solver(engine));
    PetscCall(PetscFree(engine->coordinates));
    PetscCall(PetscMalloc1(dimensions * nodes, &engine->coordinates));
    PetscCall(PetscArraycpy(engine->coordinates, coordinates, dimensions * nodes));
    engine->dimensions = dimensions;
    engine->nodes = nodes;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_from_options(PC pc, OptionItems items) { return read_options(pc->data, items); }

static PetscErrorCode view(PC pc, PetscViewer viewer) {
    const Engine* engine = pc->data;
    PetscBool ascii;
    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
    if (!ascii) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscViewerASCIIPrintf(viewer, "  halosolve %s, options:%s\n", halosolve_version(),
                                     *engine->options ? engine->options : " the defaults"));
    if (engine->context)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  on the %s\n",
                                         halosolve_context_gpu(engine->context) < 0 ? "CPU" : "GPU"));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode reset(PC pc) {
    Engine* engine = pc->data;
    PetscFunctionBegin;
    PetscCall(reset_engine(engine));
    PetscCall(PetscFree(engine->coordinates));
    engine->dimensions = engine->nodes = 0;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy(PC pc) {
    PetscFunctionBegin;
    PetscCall(reset(pc));
    PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", NULL));
    PetscCall(PetscFree(pc->data));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_pc(PC pc) {
    Engine* engine;
    PetscFunctionBegin;
    PetscCall(PetscNew(&engine));
    pc->data = engine;
    pc->ops->setup = set_up;
    pc->ops->apply = apply;
    pc->ops->setfromoptions = set_from_options;
    pc->ops->view = view;
    pc->ops->reset = reset;
    pc->ops->destroy = destroy;
    PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", set_coordinates));
    PetscFunctionReturn(PETSC_SUCCESS);
}
