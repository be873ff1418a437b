// -ksp_type halosolve: the whole solve, method and preconditioner.
#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>
#include <string.h>

#include "plugin.h"

// PETSc's own. At that value halosolve judges divergence itself, and can go on with another method.
static const PetscReal default_divtol = 1e4;

// One solve.
typedef struct {
    PetscBool running, diverged;
    PetscReal rhs_norm;
    PetscErrorCode monitor_error;
    char failure[1024];
} Progress;

#define Refuse(condition, ksp, ...) \
    PetscCheck(!(condition), PetscObjectComm((PetscObject)(ksp)), PETSC_ERR_SUP, "-ksp_type halosolve " __VA_ARGS__)

// Replaces PETSc's default PC, or one that the program sets, but not one that the user asks for.
static PetscErrorCode adopt_pc(KSP ksp, Engine** engine) {
    PC pc;
    PetscBool ours, asked;
    char type[64];
    PetscFunctionBegin;
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PetscObjectTypeCompare((PetscObject)pc, HALOSOLVE_TYPE_NAME, &ours));
    if (!ours) {
        const PetscObject object = (PetscObject)pc;
        PetscCall(PetscOptionsGetString(object->options, object->prefix, "-pc_type", type, sizeof(type), &asked));
        Refuse(asked && strcmp(type, HALOSOLVE_TYPE_NAME) != 0, ksp,
               "brings its own preconditioner, so not -pc_type %s; choose it with -halosolve_precond", type);
        PetscCall(PCSetType(pc, HALOSOLVE_TYPE_NAME));
        PetscCall(PCSetFromOptions(pc));
    }
    *engine = pc->data;
    (*engine)->serves_ksp = PETSC_TRUE;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_up(KSP ksp) {
    Engine* engine = NULL;
    return adopt_pc(ksp, &engine);
}

static PetscErrorCode set_from_options(KSP ksp, OptionItems items) {
    (void)items;  // the PC reads them
    return set_up(ksp);
}

static PetscErrorCode follow_tolerances(KSP ksp, Engine* engine) {
    const KSPConvergedDefaultCtx* test = ksp->cnvP;
    char list[sizeof(engine->stopping)];
    PetscFunctionBegin;
    Refuse(ksp->converged != KSPConvergedDefault, ksp, "cannot run a convergence test other than the default one");
    Refuse(test->mininitialrtol, ksp, "does not support -ksp_converged_use_min_initial_residual_norm");
    snprintf(list, sizeof(list), "rtol=%.17g atol=%.17g max-iters=%.0f relative-to=%s", (double)ksp->rtol,
             (double)ksp->abstol, PetscMin((double)ksp->max_it, 1e15), test->initialrtol ? "first" : "rhs");
    if (strcmp(list, engine->stopping) == 0) PetscFunctionReturn(PETSC_SUCCESS);
    HalosolveCall(ksp, halosolve_solver_set_options(engine->solver, list));
    PetscCall(PetscStrncpy(engine->stopping, list, sizeof(list)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode record(KSP ksp, PetscInt iteration, PetscReal norm) {
    PetscFunctionBegin;
    ksp->its = iteration;
    ksp->rnorm = norm;
    PetscCall(KSPLogResidualHistory(ksp, norm));
    PetscCall(KSPMonitor(ksp, iteration, norm));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static int monitor(int64_t iteration, double residual, void* data) {
    KSP ksp = data;
    Progress* progress = ksp->data;
    progress->monitor_error = record(ksp, (PetscInt)iteration, residual * progress->rhs_norm);
    progress->diverged = ksp->divtol != default_divtol && ksp->rnorm >= ksp->divtol * ksp->rnorm0;
    return progress->monitor_error || progress->diverged;
}

// The first residual costs a product, so it is worked out only for those who look.
static PetscErrorCode start_monitoring(KSP ksp, Mat A, halosolve_solver* solver) {
    const Progress* progress = ksp->data;
    const PetscBool watched = ksp->numbermonitors > 0 || ksp->res_hist || ksp->divtol != default_divtol;
    PetscFunctionBegin;
    HalosolveCall(ksp, halosolve_solver_set_monitor(solver, watched ? monitor : NULL, ksp));
    ksp->rnorm0 = progress->rhs_norm;
    if (!watched) PetscFunctionReturn(PETSC_SUCCESS);
    if (!ksp->guess_zero) {
        Vec r;
        PetscCall(VecDuplicate(ksp->vec_rhs, &r));
        PetscCall(MatResidual(A, ksp->vec_rhs, ksp->vec_sol, r));
        PetscCall(VecNorm(r, NORM_2, &ksp->rnorm0));
        PetscCall(VecDestroy(&r));
    }
    PetscCall(record(ksp, 0, ksp->rnorm0));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static KSPConvergedReason reason_for(KSP ksp, int status, PetscBool solved) {
    const KSPConvergedDefaultCtx* test = ksp->cnvP;
    switch (status) {
        case HALOSOLVE_STATUS_CONVERGED:
            return ksp->rnorm < ksp->abstol ? KSP_CONVERGED_ATOL : KSP_CONVERGED_RTOL;
        case HALOSOLVE_STATUS_LEAST_SQUARES:
            return solved ? KSP_CONVERGED_RTOL_NORMAL_EQUATIONS : KSP_DIVERGED_NULL;
        case HALOSOLVE_STATUS_MAX_ITERATIONS:
            return test->convmaxits ? KSP_CONVERGED_ITS : KSP_DIVERGED_ITS;
        case HALOSOLVE_STATUS_MAX_SECONDS:
            return KSP_DIVERGED_ITS;
        case HALOSOLVE_STATUS_STOPPED:
        case HALOSOLVE_STATUS_DIVERGED:
            return KSP_DIVERGED_DTOL;
        case HALOSOLVE_STATUS_INCONSISTENT:
            return KSP_DIVERGED_NULL;
        case HALOSOLVE_STATUS_NON_FINITE_MATRIX:
        case HALOSOLVE_STATUS_NON_FINITE_RHS:
        case HALOSOLVE_STATUS_NON_FINITE_GUESS:
            return KSP_DIVERGED_NANORINF;
        default:
            return KSP_DIVERGED_BREAKDOWN;
    }
}

static PetscErrorCode solve(KSP ksp) {
    Progress* progress = ksp->data;
    Engine* engine = NULL;
    Mat A, P;
    const PetscScalar* b;
    PetscScalar* x;
    PetscInt m, n;
    halosolve_summary summary;
    PetscFunctionBegin;
    Refuse(ksp->transpose_solve, ksp, "does not support KSPSolveTranspose(); use -ksp_use_explicittranspose");
    *progress = (Progress){0};
    PetscCall(adopt_pc(ksp, &engine));
    PetscCall(KSPGetOperators(ksp, &A, &P));
    PetscCall(follow_operators(ksp->pc, A, P));
    PetscCall(follow_tolerances(ksp, engine));
    PetscCall(VecNorm(ksp->vec_rhs, NORM_2, &progress->rhs_norm));
    PetscCall(start_monitoring(ksp, A, engine->solver));

    PetscCall(MatGetLocalSize(A, &m, &n));
    PetscCall(VecGetArrayRead(ksp->vec_rhs, &b));
    PetscCall(VecGetArray(ksp->vec_sol, &x));
    progress->running = PETSC_TRUE;
    const int code = halosolve_solve(engine->solver, HALOSOLVE_ARRAY(b, m), HALOSOLVE_ARRAY(x, n), &summary);
    progress->running = PETSC_FALSE;
    PetscCall(VecRestoreArray(ksp->vec_sol, &x));
    PetscCall(VecRestoreArrayRead(ksp->vec_rhs, &b));
    PetscCall(progress->monitor_error);
    if (code != HALOSOLVE_NOT_CONVERGED) HalosolveCall(ksp, code);

    ksp->its = (PetscInt)summary.iterations;
    ksp->rnorm = summary.residual * progress->rhs_norm;
    ksp->reason = reason_for(ksp, summary.status, code == HALOSOLVE_OK);
    if (code == HALOSOLVE_OK) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscStrncpy(progress->failure, halosolve_error_message(), sizeof(progress->failure)));
    PetscCall(PetscInfo(ksp, "%s\n", progress->failure));
    PetscFunctionReturn(PETSC_SUCCESS);
}

// The iterate stays with halosolve until the solve ends.
static PetscErrorCode build_solution(KSP ksp, Vec place, Vec* solution) {
    const Progress* progress = ksp->data;
    PetscFunctionBegin;
    Refuse(progress->running, ksp,
           "has no iterate for KSPBuildSolution() or -ksp_monitor_true_residual; use -ksp_monitor");
    if (place) PetscCall(VecCopy(ksp->vec_sol, place));
    if (solution) *solution = place ? place : ksp->vec_sol;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode build_residual(KSP ksp, Vec work, Vec place, Vec* residual) {
    Mat A;
    PetscFunctionBegin;
    PetscCall(build_solution(ksp, work, NULL));
    PetscCall(KSPGetOperators(ksp, &A, NULL));
    PetscCall(MatResidual(A, ksp->vec_rhs, work, place));
    *residual = place;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode view(KSP ksp, PetscViewer viewer) {
    const Progress* progress = ksp->data;
    PetscBool ascii;
    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
    if (ascii && *progress->failure) PetscCall(PetscViewerASCIIPrintf(viewer, "  %s\n", progress->failure));
    PetscFunctionReturn(PETSC_SUCCESS);
}

// The PC may go on under a KSP of another type, and must then be set up again.
static PetscErrorCode destroy(KSP ksp) {
    PetscBool ours = PETSC_FALSE;
    PetscFunctionBegin;
    if (ksp->pc) PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, HALOSOLVE_TYPE_NAME, &ours));
    if (ours) {
        Engine* engine = ksp->pc->data;
        engine->serves_ksp = PETSC_FALSE;
        PetscCall(forget_solver(engine));
    }
    PetscCall(PetscFree(ksp->data));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_ksp(KSP ksp) {
    Progress* progress;
    PetscFunctionBegin;
    PetscCall(PetscNew(&progress));
    ksp->data = progress;
    // PETSc then refuses any other norm by name. The side makes no difference to this one.
    PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_RIGHT, 3));
    PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_LEFT, 2));
    ksp->ops->setup = set_up;
    ksp->ops->setfromoptions = set_from_options;
    ksp->ops->solve = solve;
    ksp->ops->buildsolution = build_solution;
    ksp->ops->buildresidual = build_residual;
    ksp->ops->view = view;
    ksp->ops->destroy = destroy;
    PetscFunctionReturn(PETSC_SUCCESS);
}
