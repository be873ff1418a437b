// Hands the entries of a Mat to halosolve.
#include <petsc/private/petscimpl.h>

#include "plugin.h"

// Writes a rank's rows over an earlier listing, as far as there is room, and notes whether the pattern differs.
typedef struct {
    ListedRows rows;
    PetscInt count;
    PetscBool differs;
} Listing;

// The arrays of a sequential AIJ matrix.
typedef struct {
    PetscInt rows;
    const PetscInt *offsets, *columns;
    const PetscScalar* values;
} Arrays;

static PetscErrorCode get_arrays(Mat A, Arrays* arrays) {
    PetscBool done;
    PetscFunctionBegin;
    PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &arrays->rows, &arrays->offsets, &arrays->columns, &done));
    PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_SUP, "halosolve: the matrix does not show its rows");
    PetscCall(MatSeqAIJGetArrayRead(A, &arrays->values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode restore_arrays(Mat A, Arrays* arrays) {
    PetscBool done;
    PetscFunctionBegin;
    PetscCall(MatSeqAIJRestoreArrayRead(A, &arrays->values));
    PetscCall(
        MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &arrays->rows, &arrays->offsets, &arrays->columns, &done));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static inline void overwrite(Listing* list, PetscInt* place, PetscInt index) {
    if (*place == index) return;
    *place = index;
    list->differs = PETSC_TRUE;
}

static inline void list_entry(Listing* list, PetscInt column, PetscScalar value) {
    if (list->count < list->rows.entries) {
        overwrite(list, &list->rows.columns[list->count], column);
        list->rows.values[list->count] = value;
    }
    ++list->count;
}

static inline void end_row(Listing* list, PetscInt row) {
    if (list->rows.offsets) overwrite(list, &list->rows.offsets[row + 1], list->count);
}

// Merges the two parts in the order of the columns, which spares halosolve a sort.
static PetscErrorCode list_parallel_aij(Mat A, Listing* result) {
    Mat own_part, other_part;
    Arrays own, other;
    const PetscInt* other_columns;
    PetscInt first;
    Listing list = *result;
    PetscFunctionBegin;
    PetscCall(MatMPIAIJGetSeqAIJ(A, &own_part, &other_part, &other_columns));
    PetscCall(MatGetOwnershipRangeColumn(A, &first, NULL));
    PetscCall(get_arrays(own_part, &own));
    PetscCall(get_arrays(other_part, &other));
    for (PetscInt row = 0; row < own.rows; ++row) {
        PetscInt k = other.offsets[row];
        const PetscInt end = other.offsets[row + 1];
        for (; k < end && other_columns[other.columns[k]] < first; ++k)
            list_entry(&list, other_columns[other.columns[k]], other.values[k]);
        for (PetscInt e = own.offsets[row]; e < own.offsets[row + 1]; ++e)
            list_entry(&list, first + own.columns[e], own.values[e]);
        for (; k < end; ++k) list_entry(&list, other_columns[other.columns[k]], other.values[k]);
        end_row(&list, row);
    }
    *result = list;
    PetscCall(restore_arrays(other_part, &other));
    PetscCall(restore_arrays(own_part, &own));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode list_rows(Mat A, PetscBool upper, Listing* list) {
    PetscBool parallel_aij;
    PetscInt first, last;
    PetscFunctionBegin;
    PetscCall(PetscObjectBaseTypeCompare((PetscObject)A, MATMPIAIJ, &parallel_aij));
    if (parallel_aij) PetscFunctionReturn(list_parallel_aij(A, list));
    PetscCall(MatGetOwnershipRange(A, &first, &last));
    if (upper) PetscCall(MatGetRowUpperTriangular(A));
    for (PetscInt row = first; row < last; ++row) {
        PetscInt length;
        const PetscInt* columns;
        const PetscScalar* values;
        PetscCall(MatGetRow(A, row, &length, &columns, &values));
        // SBAIJ stores its diagonal blocks whole.
        for (PetscInt k = 0; k < length; ++k) {
            if (!upper || columns[k] >= row) list_entry(list, columns[k], values[k]);
        }
        PetscCall(MatRestoreRow(A, row, &length, &columns, &values));
        end_row(list, row - first);
    }
    if (upper) PetscCall(MatRestoreRowUpperTriangular(A));
    PetscFunctionReturn(PETSC_SUCCESS);
}

// Makes the matrix if there is none, and otherwise takes only the values.
static PetscErrorCode hand_over(const halosolve_context* context, Mat A, const PetscInt* offsets,
                                const PetscInt* columns, const PetscScalar* values, int flags,
                                halosolve_matrix** matrix) {
    PetscInt m, n;
    PetscFunctionBegin;
    PetscCall(MatGetLocalSize(A, &m, &n));
    const halosolve_array given = HALOSOLVE_ARRAY(values, offsets[m]);
    HalosolveCall(A, *matrix ? halosolve_matrix_update_values(*matrix, given)
                             : halosolve_matrix_from_csr(context, m, n, HALOSOLVE_ARRAY(offsets, m + 1),
                                                         HALOSOLVE_ARRAY(columns, offsets[m]), given, flags, matrix));
    PetscFunctionReturn(PETSC_SUCCESS);
}

// It compares the patterns itself, since PETSc's nonzero state misses some changes, as in MPIBAIJ.
static PetscErrorCode copy_by_listing(const halosolve_context* context, Mat A, MatrixCopy* copy, PetscBool* remade) {
    PetscBool upper, known = PETSC_FALSE, hermitian = PETSC_FALSE;
    ListedRows* rows = &copy->listed;
    Listing list = {.rows = *rows};
    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompareAny((PetscObject)A, &upper, MATSEQSBAIJ, MATMPISBAIJ, ""));
    if (upper) PetscCall(MatIsHermitianKnown(A, &known, &hermitian));
    PetscCall(list_rows(A, upper, &list));
    int differs = !copy->matrix || list.differs || list.count != rows->entries;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &differs, 1, MPI_INT, MPI_LOR, PetscObjectComm((PetscObject)A)));
    if (differs) {
        PetscInt m;
        PetscCall(free_matrix_copy(copy));
        *remade = PETSC_TRUE;
        rows->entries = list.count;
        PetscCall(MatGetLocalSize(A, &m, NULL));
        PetscCall(PetscCalloc3(m + 1, &rows->offsets, rows->entries, &rows->columns, rows->entries, &rows->values));
        list = (Listing){.rows = *rows};
        PetscCall(list_rows(A, upper, &list));
    }
    const int flags = (upper ? HALOSOLVE_UPPER : 0) | (known && hermitian ? HALOSOLVE_HERMITIAN : 0);
    PetscCall(hand_over(context, A, rows->offsets, rows->columns, rows->values, flags, &copy->matrix));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode copy_entries(const halosolve_context* context, Mat A, PetscBool composite, MatrixCopy* copy,
                                   PetscBool* remade) {
    PetscBool has_rows, sequential_aij;
    PetscFunctionBegin;
    PetscCall(PetscObjectBaseTypeCompare((PetscObject)A, MATSEQAIJ, &sequential_aij));
    PetscCall(MatHasOperation(A, MATOP_GET_ROW, &has_rows));
    if (composite) {
        Mat flat;
        PetscCall(MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, &flat));
        PetscCall(copy_by_listing(context, flat, copy, remade));
        PetscCall(MatDestroy(&flat));
    } else if (sequential_aij) {
        Arrays arrays;
        PetscCall(get_arrays(A, &arrays));
        PetscCall(hand_over(context, A, arrays.offsets, arrays.columns, arrays.values, 0, &copy->matrix));
        PetscCall(restore_arrays(A, &arrays));
    } else {
        PetscCheck(
            has_rows, PetscObjectComm((PetscObject)A), PETSC_ERR_SUP,
            "halosolve needs the entries of the matrix, and one of type %s has none. If the preconditioning matrix "
            "has them, use -pc_type halosolve under one of PETSc's own methods",
            ((PetscObject)A)->type_name);
        PetscCall(copy_by_listing(context, A, copy, remade));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode follow_matrix(const halosolve_context* context, Mat A, MatrixCopy* copy, PetscBool* remade) {
    PetscObjectId id;
    PetscObjectState pattern, values;
    PetscBool composite;
    PetscFunctionBegin;
    PetscCall(PetscObjectGetId((PetscObject)A, &id));
    PetscCall(PetscObjectStateGet((PetscObject)A, &values));
    PetscCall(MatGetNonzeroState(A, &pattern));
    // The parts of these can change without the state of the whole showing it.
    PetscCall(PetscObjectTypeCompareAny((PetscObject)A, &composite, MATNEST, MATIS, ""));
    if (copy->matrix && id == copy->id && values == copy->values && !composite) PetscFunctionReturn(PETSC_SUCCESS);
    if (!copy->matrix || id != copy->id || pattern != copy->pattern) {
        PetscCall(free_matrix_copy(copy));
        *remade = PETSC_TRUE;
    }
    PetscCall(copy_entries(context, A, composite, copy, remade));
    copy->id = id;
    copy->pattern = pattern;
    PetscCall(PetscObjectStateGet((PetscObject)A, &copy->values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode free_matrix_copy(MatrixCopy* copy) {
    PetscFunctionBegin;
    halosolve_matrix_destroy(copy->matrix);
    PetscCall(PetscFree3(copy->listed.offsets, copy->listed.columns, copy->listed.values));
    *copy = (MatrixCopy){0};
    PetscFunctionReturn(PETSC_SUCCESS);
}
