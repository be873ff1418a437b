// C: -u'' = 2 on [0, 1] with u = 0 at the ends, from each rank's CSR rows.
//
//   mpicc from_c.c $(pkg-config --cflags --libs halosolve) && mpirun -n 4 ./a.out
#include <math.h>
#include <stdio.h>

#include <halosolve/halosolve.h>

enum { rows = 100 };  // on each rank

static void check(int code) {
    if (code == HALOSOLVE_OK) return;
    fprintf(stderr, "%s\n", halosolve_error_message());
    MPI_Abort(MPI_COMM_WORLD, code);
}

int main(int argc, char** argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    const int first = rank * rows, n = ranks * rows;
    const double h = 1.0 / (n + 1);
    int offsets[rows + 1] = {0}, columns[3 * rows], count = 0;
    double values[3 * rows], b[rows], u[rows] = {0};
    for (int i = 0; i < rows; ++i) {
        for (int j = first + i - 1; j <= first + i + 1; ++j) {
            if (j < 0 || j >= n) continue;
            columns[count] = j;
            values[count++] = j == first + i ? 2 : -1;
        }
        offsets[i + 1] = count;
        b[i] = 2 * h * h;
    }

    halosolve_context* context;
    halosolve_matrix* A;
    halosolve_solver* solver;
    halosolve_summary summary;
    check(halosolve_context_create(MPI_COMM_WORLD, HALOSOLVE_AUTO, &context));
    check(halosolve_matrix_from_csr(context, rows, rows, HALOSOLVE_ARRAY(offsets, rows + 1),
                                    HALOSOLVE_ARRAY(columns, count), HALOSOLVE_ARRAY(values, count), 0, &A));
    check(halosolve_solver_create(A, "rtol=1e-9", &solver));
    check(halosolve_solve(solver, HALOSOLVE_ARRAY(b, rows), HALOSOLVE_ARRAY(u, rows), &summary));
    halosolve_solver_destroy(solver);
    halosolve_matrix_destroy(A);
    halosolve_context_destroy(context);

    if (rank == 0) printf("%s after %d iterations\n", halosolve_status_name(summary.status), (int)summary.iterations);
    MPI_Finalize();
    const double x = (first + rows) * h;
    return fabs(u[rows - 1] - x * (1 - x)) < 1e-8 ? 0 : 1;
}
