// halosolve's C interface, for C99 and later. HALOSOLVE_ARRAY needs C11 or C++.
//
// A function that takes a context, a matrix or a solver is collective unless it says otherwise, and returns the same
// code on every rank. After an error its handles still work. It has finished with the caller's arrays when it returns.
// Handles may be destroyed in any order, null ones too, and that does not communicate.
#ifndef HALOSOLVE_H
#define HALOSOLVE_H

#include <mpi.h>
#include <stdint.h>

#ifdef __cplusplus
#include <complex>
extern "C" {
#endif

#ifdef __GNUC__
#define HALOSOLVE_CHECK __attribute__((warn_unused_result))
#else
#define HALOSOLVE_CHECK
#endif

// ---- Errors

enum {
    HALOSOLVE_OK = 0,
    HALOSOLVE_NOT_CONVERGED = 1,  // x is the first guess, or the best iterate
    HALOSOLVE_BAD_INPUT = 2,
    HALOSOLVE_FAILURE = 3,     // out of memory, or a failed CUDA call
    HALOSOLVE_INTERRUPTED = 4  // see halosolve_solver_stop_on_interrupt()
};

// Why this thread's last failed call failed. The text lasts until its next failure.
const char* halosolve_error_message(void);
const char* halosolve_version(void);
// What MPI_Get_library_version() says in the MPI that halosolve was built with.
const char* halosolve_mpi_version(void);

// ---- Arrays

typedef enum {
    HALOSOLVE_OTHER = 0,  // always an error
    HALOSOLVE_INT32 = 1,
    HALOSOLVE_INT64 = 2,
    HALOSOLVE_FLOAT = 3,
    HALOSOLVE_DOUBLE = 4,
    HALOSOLVE_COMPLEX_FLOAT = 5,
    HALOSOLVE_COMPLEX_DOUBLE = 6
} halosolve_type;

// The caller's contiguous array, on the host or on the context's GPU. One on the context's device is used in place.
typedef struct {
    const void* data;
    int64_t size;  // in elements
    int type;      // a halosolve_type
} halosolve_array;

// An array of the type that the pointer has.
#define HALOSOLVE_ARRAY(pointer, size) halosolve_array_of(pointer, size, HALOSOLVE_TYPE_OF(pointer))

static inline halosolve_array halosolve_array_of(const void* data, int64_t size, halosolve_type type) {
    const halosolve_array array = {data, size, type};
    return array;
}

// ---- Contexts: the ranks, and the device that each works on

typedef struct halosolve_context halosolve_context;

enum { HALOSOLVE_AUTO = 0, HALOSOLVE_CPU = 1, HALOSOLVE_GPU = 2, HALOSOLVE_MIXED = 3 };

// The ranks of a node divide its GPUs, unless they already have a current one, and each makes its own the current CUDA
// device. Only HALOSOLVE_MIXED lets some ranks have a GPU and others not.
HALOSOLVE_CHECK int halosolve_context_create(MPI_Comm comm, int device, halosolve_context** context);
// Works on a cudaStream_t of the GPU with that number, or of the current one for -1, and leaves the current one as it
// is.
HALOSOLVE_CHECK int halosolve_context_create_on_stream(MPI_Comm comm, int gpu, void* stream,
                                                       halosolve_context** context);
void halosolve_context_destroy(halosolve_context* context);

// CUDA's number for this rank's GPU, or -1 on the CPU. Not collective.
int halosolve_context_gpu(const halosolve_context* context);
// How many GPUs this process can use.
int halosolve_gpu_count(void);

// ---- Matrices

typedef struct halosolve_matrix halosolve_matrix;

// Flags, which every rank gives alike.
enum {
    HALOSOLVE_ONE_BASED = 1,  // indices and offsets count from 1
    HALOSOLVE_LOWER = 2,      // only this triangle of a symmetric matrix is given
    HALOSOLVE_UPPER = 4,
    HALOSOLVE_HERMITIAN = 8,     // with a triangle: the other one is its conjugate
    HALOSOLVE_COLUMN_MAJOR = 16  // within a block or an element
};

// The rank owns the next `rows` rows and `columns` columns after those of the lower ranks; for a square matrix the two
// are equal. Indices are global, in any order, and duplicates are summed. The values' type is the matrix's.
HALOSOLVE_CHECK int halosolve_matrix_from_csr(const halosolve_context* context, int64_t rows, int64_t columns,
                                              halosolve_array offsets, halosolve_array indices, halosolve_array values,
                                              int flags, halosolve_matrix** matrix);
// Offsets and indices count blocks; `rows` and `columns` do not.
HALOSOLVE_CHECK int halosolve_matrix_from_block_csr(const halosolve_context* context, int64_t rows, int64_t columns,
                                                    int block_size, halosolve_array offsets, halosolve_array indices,
                                                    halosolve_array values, int flags, halosolve_matrix** matrix);
// Triplets and elements may belong to any rank's rows.
HALOSOLVE_CHECK int halosolve_matrix_from_triplets(const halosolve_context* context, int64_t rows, int64_t columns,
                                                   halosolve_array row_indices, halosolve_array column_indices,
                                                   halosolve_array values, int flags, halosolve_matrix** matrix);
// Each element has `element_size` indices, and that squared of values. An index below the first is skipped.
HALOSOLVE_CHECK int halosolve_matrix_from_elements(const halosolve_context* context, int64_t rows, int element_size,
                                                   halosolve_array indices, halosolve_array values, int flags,
                                                   halosolve_matrix** matrix);
void halosolve_matrix_destroy(halosolve_matrix* matrix);

// New values, in the order first given. The matrix's solvers follow by themselves.
HALOSOLVE_CHECK int halosolve_matrix_update_values(halosolve_matrix* matrix, halosolve_array values);
// Clears these rows and their columns but for the diagonal, now and in every update. Any rank may name any row.
HALOSOLVE_CHECK int halosolve_matrix_eliminate(halosolve_matrix* matrix, halosolve_array fixed_rows);
// Makes b the right-hand side that goes with that, for the values that x has in the fixed rows.
HALOSOLVE_CHECK int halosolve_matrix_lift(halosolve_matrix* matrix, halosolve_array x, halosolve_array b);
// y <- A x. A vector is the entries that the rank owns.
HALOSOLVE_CHECK int halosolve_matrix_multiply(halosolve_matrix* matrix, halosolve_array x, halosolve_array y);

// ---- Solvers

typedef struct halosolve_solver halosolve_solver;

// The status of a solve; docs/solvers.md has their meanings.
enum {
    HALOSOLVE_STATUS_CONVERGED = 0,
    HALOSOLVE_STATUS_LEAST_SQUARES = 1,
    HALOSOLVE_STATUS_MAX_ITERATIONS = 2,
    HALOSOLVE_STATUS_MAX_SECONDS = 3,
    HALOSOLVE_STATUS_STOPPED = 4,
    HALOSOLVE_STATUS_ROUNDING_FLOOR = 5,
    HALOSOLVE_STATUS_STAGNATED = 6,
    HALOSOLVE_STATUS_DIVERGED = 7,
    HALOSOLVE_STATUS_BREAKDOWN = 8,
    HALOSOLVE_STATUS_INCONSISTENT = 9,
    HALOSOLVE_STATUS_NON_FINITE_MATRIX = 10,
    HALOSOLVE_STATUS_NON_FINITE_RHS = 11,
    HALOSOLVE_STATUS_NON_FINITE_GUESS = 12
};

typedef struct {
    int status;
    int64_t iterations;
    double residual, scaled_residual;  // true, and relative to b
    double setup_seconds, solve_seconds;
} halosolve_summary;

// `options` is null, or a list such as "rtol=1e-10 method=cg". The set-up waits for the first call that needs it.
HALOSOLVE_CHECK int halosolve_solver_create(halosolve_matrix* matrix, const char* options, halosolve_solver** solver);
void halosolve_solver_destroy(halosolve_solver* solver);

// Solves from the x given. It returns 0 only if the solve converged, or for a matrix that is not square found the
// least-squares solution. `summary` may be null; it is filled in whenever the solve ran.
HALOSOLVE_CHECK int halosolve_solve(halosolve_solver* solver, halosolve_array b, halosolve_array x,
                                    halosolve_summary* summary);
// Does now what the next solve would have to do first.
HALOSOLVE_CHECK int halosolve_solver_set_up(halosolve_solver* solver);
// z <- M⁻¹ r, for a method of your own. M is linear, and stays the same until the values or the settings change.
HALOSOLVE_CHECK int halosolve_solver_precondition(halosolve_solver* solver, halosolve_array r, halosolve_array z);
// Does now what that would have to do first.
HALOSOLVE_CHECK int halosolve_solver_set_up_preconditioner(halosolve_solver* solver);

// Changes the options in a list. New tolerances and limits keep the set-up; any other change below repeats it.
HALOSOLVE_CHECK int halosolve_solver_set_options(halosolve_solver* solver, const char* options);

enum { HALOSOLVE_NULL_SPACE = 0, HALOSOLVE_LEFT_NULL_SPACE = 1, HALOSOLVE_NEAR_NULL_SPACE = 2 };

// Copies `count` vectors, in place of the earlier ones of that kind.
HALOSOLVE_CHECK int halosolve_solver_set_vectors(halosolve_solver* solver, int kind, int count,
                                                 const halosolve_array* vectors);
// Copies x, y and any z of the rank's first node, then of its second, and so on. 0 dimensions removes them.
HALOSOLVE_CHECK int halosolve_solver_set_coordinates(halosolve_solver* solver, int dimensions,
                                                     halosolve_array coordinates);
// Makes the preconditioner from this matrix instead; null goes back to the solver's own.
HALOSOLVE_CHECK int halosolve_solver_set_preconditioning_matrix(halosolve_solver* solver, halosolve_matrix* matrix);

// Gets each iteration's relative residual, and stops the solve by returning non-zero on any rank.
typedef int (*halosolve_monitor)(int64_t iteration, double residual, void* data);
// Neither of these is collective. Null removes the monitor.
HALOSOLVE_CHECK int halosolve_solver_set_monitor(halosolve_solver* solver, halosolve_monitor monitor, void* data);
// If the program has a handler for SIGINT, that signal then also ends a solve. The handler still runs.
HALOSOLVE_CHECK int halosolve_solver_stop_on_interrupt(halosolve_solver* solver, int enable);

// ---- Reports and the list of options. None of these is collective.

// The whole report of the last solve: one JSON object with the fields of the C++ Report. The text lasts until the next
// such call on this solver.
HALOSOLVE_CHECK int halosolve_solver_report(halosolve_solver* solver, const char** json);
// Such as "converged"; null for a number that is no status.
const char* halosolve_status_name(int status);

typedef struct {
    const char *name, *help, *accepts, *default_value;
} halosolve_option;

// The options from 0 on, and null after the last.
const halosolve_option* halosolve_option_at(int index);

// ---- For other languages

// As above, with a Fortran handle for the communicator. Null stands for this process alone.
HALOSOLVE_CHECK int halosolve_context_create_f(const MPI_Fint* comm, int device, halosolve_context** context);
HALOSOLVE_CHECK int halosolve_context_create_on_stream_f(const MPI_Fint* comm, int gpu, void* stream,
                                                         halosolve_context** context);
// Returns HALOSOLVE_BAD_INPUT on every rank if any has a `problem` that is not null, or if they differ in the number
// of right-hand sides that they are about to solve for.
HALOSOLVE_CHECK int halosolve_context_agree(const halosolve_context* context, const char* problem,
                                            int right_hand_sides);
// Waits for another cudaStream_t of the context's GPU, which is filling arrays for the next call. Not collective.
HALOSOLVE_CHECK int halosolve_context_wait_for(const halosolve_context* context, void* stream);

// ---- The type of a pointer's elements

#define HALOSOLVE_INTEGER_OF(type) (sizeof(type) == 4 ? HALOSOLVE_INT32 : HALOSOLVE_INT64)
// clang-format off
#ifdef __cplusplus
}
inline halosolve_type halosolve_type_of(const int*) { return HALOSOLVE_INTEGER_OF(int); }
inline halosolve_type halosolve_type_of(const long*) { return HALOSOLVE_INTEGER_OF(long); }
inline halosolve_type halosolve_type_of(const long long*) { return HALOSOLVE_INTEGER_OF(long long); }
inline halosolve_type halosolve_type_of(const float*) { return HALOSOLVE_FLOAT; }
inline halosolve_type halosolve_type_of(const double*) { return HALOSOLVE_DOUBLE; }
inline halosolve_type halosolve_type_of(const std::complex<float>*) { return HALOSOLVE_COMPLEX_FLOAT; }
inline halosolve_type halosolve_type_of(const std::complex<double>*) { return HALOSOLVE_COMPLEX_DOUBLE; }
#define HALOSOLVE_TYPE_OF(pointer) halosolve_type_of(pointer)
#else
#define HALOSOLVE_TYPE_OF(pointer) _Generic(*(pointer),                                                       \
    int: HALOSOLVE_INTEGER_OF(int), long: HALOSOLVE_INTEGER_OF(long), long long: HALOSOLVE_INTEGER_OF(long long), \
    float: HALOSOLVE_FLOAT, double: HALOSOLVE_DOUBLE,                                                         \
    float _Complex: HALOSOLVE_COMPLEX_FLOAT, double _Complex: HALOSOLVE_COMPLEX_DOUBLE)
#endif
// clang-format on

#endif
