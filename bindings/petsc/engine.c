// Keeps a halosolve solver in step with PETSc's operators and options.
#include <petsc/private/pcimpl.h>
#include <string.h>

#include "plugin.h"

enum { largest_block = 8 };  // that multigrid takes

// The KSP has these, and they must not be said twice.
static const char* petsc_name_of(const char* name) {
    if (strcmp(name, "rtol") == 0) return "ksp_rtol";
    if (strcmp(name, "atol") == 0) return "ksp_atol";
    if (strcmp(name, "max-iters") == 0) return "ksp_max_it";
    if (strcmp(name, "relative-to") == 0) return "ksp_converged_use_initial_residual_norm";
    return NULL;
}

PetscErrorCode read_options(Engine* engine, OptionItems PetscOptionsObject) {
    const char* const devices[] = {"auto", "cpu", "gpu", "mixed"};  // in the order of halosolve's numbers
    PetscInt device = engine->device;
    char list[option_list_size] = "";
    const halosolve_option* option;
    PetscFunctionBegin;
    PetscOptionsHeadBegin(PetscOptionsObject, "halosolve options");
    PetscCall(
        PetscOptionsEList("-halosolve_device", "Where to work", NULL, devices, 4, devices[device], &device, NULL));
    for (int i = 0; (option = halosolve_option_at(i)); ++i) {
        char flag[128], value[PETSC_MAX_PATH_LEN];
        PetscBool given;
        PetscCall(PetscSNPrintf(flag, sizeof(flag), "-halosolve_%s", option->name));
        for (char* dash; (dash = strchr(flag + 1, '-'));) *dash = '_';
        if (petsc_name_of(option->name)) {
            PetscCall(PetscOptionsHasName(PetscOptionsObject->options, PetscOptionsObject->prefix, flag, &given));
            PetscCheck(!given, PetscOptionsObject->comm, PETSC_ERR_SUP, "halosolve: in place of %s, use -%s", flag,
                       petsc_name_of(option->name));
            continue;
        }
        PetscCall(PetscOptionsString(flag, option->help, option->accepts, option->default_value, value, sizeof(value),
                                     &given));
        const size_t used = strlen(list);
        if (given) PetscCall(PetscSNPrintf(list + used, sizeof(list) - used, " %s=\"%s\"", option->name, value));
    }
    PetscOptionsHeadEnd();
    if (device != engine->device) PetscCall(reset_engine(engine));
    if (strcmp(list, engine->options) != 0) PetscCall(forget_solver(engine));
    engine->device = (int)device;
    PetscCall(PetscStrncpy(engine->options, list, sizeof(engine->options)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

// The solver is named after the options prefix, so that logs and dumps tell several apart.
static PetscErrorCode make_solver(PC pc, Mat P, PetscBool has_near_null_space) {
    Engine* engine = pc->data;
    char name[256], list[option_list_size + 512];
    const char* prefix;
    PetscInt block;
    PetscFunctionBegin;
    PetscCall(PCGetOptionsPrefix(pc, &prefix));
    PetscCall(PetscStrncpy(name, prefix && *prefix ? prefix : "solver", sizeof(name)));
    for (char* other; (other = strpbrk(name, " \t\n./=\"\\"));) *other = '_';
    if (strlen(name) > 1 && name[strlen(name) - 1] == '_') name[strlen(name) - 1] = '\0';
    PetscCall(MatGetBlockSize(P, &block));
    PetscCall(PetscSNPrintf(list, sizeof(list), "name=%s block-size=%d%s", name,
                            block > 1 && block <= largest_block ? (int)block : 0, engine->options));
    HalosolveCall(pc, halosolve_solver_create(engine->A.matrix, list, &engine->solver));
    HalosolveCall(pc, halosolve_solver_set_preconditioning_matrix(engine->solver, engine->P.matrix));
    if (has_near_null_space) PetscFunctionReturn(PETSC_SUCCESS);  // which says more than coordinates, as in PCGAMG
    HalosolveCall(
        pc, halosolve_solver_set_coordinates(engine->solver, (int)engine->dimensions,
                                             HALOSOLVE_ARRAY(engine->coordinates, engine->nodes * engine->dimensions)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode follow_null_space(PC pc, Mat A, int kind, MatNullSpace space) {
    Engine* engine = pc->data;
    PetscObjectId id = 0;
    PetscBool has_constant = PETSC_FALSE;
    PetscInt count = 0, rows;
    const Vec* vectors = NULL;
    const PetscScalar** values;
    PetscScalar* ones;
    halosolve_array* arrays;
    PetscFunctionBegin;
    if (space) PetscCall(PetscObjectGetId((PetscObject)space, &id));
    if (id == engine->null_spaces[kind]) PetscFunctionReturn(PETSC_SUCCESS);
    if (space) PetscCall(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
    PetscCall(MatGetLocalSize(A, &rows, NULL));
    PetscCall(PetscMalloc3(count + 1, &arrays, count, &values, rows, &ones));
    for (PetscInt k = 0; k < count; ++k) {
        PetscInt size;
        PetscCall(VecGetLocalSize(vectors[k], &size));
        PetscCall(VecGetArrayRead(vectors[k], &values[k]));
        arrays[k] = HALOSOLVE_ARRAY(values[k], size);
    }
    for (PetscInt i = 0; i < rows; ++i) ones[i] = 1;
    arrays[count] = HALOSOLVE_ARRAY(ones, rows);
    const int code = halosolve_solver_set_vectors(engine->solver, kind, (int)count + (has_constant ? 1 : 0), arrays);
    for (PetscInt k = 0; k < count; ++k) PetscCall(VecRestoreArrayRead(vectors[k], &values[k]));
    PetscCall(PetscFree3(arrays, values, ones));
    HalosolveCall(pc, code);
    engine->null_spaces[kind] = id;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode follow_operators(PC pc, Mat A, Mat P) {
    Engine* engine = pc->data;
    PetscBool remade = P == A && engine->P.matrix ? PETSC_TRUE : PETSC_FALSE;
    MatNullSpace right, left, near;
    PetscFunctionBegin;
    if (!engine->context)
        HalosolveCall(pc, halosolve_context_create(PetscObjectComm((PetscObject)pc), engine->device, &engine->context));
    PetscErrorCode error = follow_matrix(engine->context, A, &engine->A, &remade);
    if (!error) error = P == A ? free_matrix_copy(&engine->P) : follow_matrix(engine->context, P, &engine->P, &remade);
    if (remade) PetscCall(forget_solver(engine));
    PetscCall(error);

    PetscCall(MatGetNullSpace(A, &right));
    PetscCall(MatGetTransposeNullSpace(A, &left));
    PetscCall(MatGetNearNullSpace(P, &near));
    if (!near) PetscCall(MatGetNearNullSpace(A, &near));
    const PetscBool has_near = near ? PETSC_TRUE : PETSC_FALSE;
    if (has_near != (engine->null_spaces[HALOSOLVE_NEAR_NULL_SPACE] != 0)) PetscCall(forget_solver(engine));
    if (!engine->solver) PetscCall(make_solver(pc, P, has_near));
    PetscCall(follow_null_space(pc, A, HALOSOLVE_NULL_SPACE, right));
    PetscCall(follow_null_space(pc, A, HALOSOLVE_LEFT_NULL_SPACE, left));
    PetscCall(follow_null_space(pc, A, HALOSOLVE_NEAR_NULL_SPACE, near));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode forget_solver(Engine* engine) {
    PetscFunctionBegin;
    halosolve_solver_destroy(engine->solver);
    engine->solver = NULL;
    engine->stopping[0] = '\0';
    PetscCall(PetscArrayzero(engine->null_spaces, null_space_kinds));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reset_engine(Engine* engine) {
    PetscFunctionBegin;
    PetscCall(forget_solver(engine));
    PetscCall(free_matrix_copy(&engine->A));
    PetscCall(free_matrix_copy(&engine->P));
    halosolve_context_destroy(engine->context);
    engine->context = NULL;
    PetscFunctionReturn(PETSC_SUCCESS);
}
