! Fortran: -u'' = 2 on [0, 1] with u(0) = 0 and u(1) = 1, from linear elements.
!
!   mpifort from_fortran.f90 $(pkg-config --cflags --libs halosolve-fortran) && mpirun -n 4 ./a.out
program from_fortran
    use, intrinsic :: iso_fortran_env, only: real64
    use mpi_f08
    use halosolve
    implicit none

    integer, parameter :: rows = 100  ! nodes on each rank
    integer :: rank, ranks, n, i, node(rows), indices(2, rows)
    real(real64) :: h, values(2, 2, rows), b(rows), u(rows), x(rows)
    type(halosolve_context) :: context
    type(halosolve_matrix) :: A
    type(halosolve_solver) :: solver
    type(halosolve_summary) :: summary

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    n = ranks*rows
    h = 1.0_real64/(n - 1)
    node = [(rank*rows + i, i=1, rows)]
    x = (node - 1)*h
    ! The element to the right of each node. The last node has none, and zeros skip it.
    do i = 1, rows
        indices(:, i) = merge([node(i), node(i) + 1], [0, 0], node(i) < n)
        values(:, :, i) = reshape([1, -1, -1, 1], [2, 2])/h
    end do
    b = 2*h
    u = merge(1, 0, node == n)

    call check(halosolve_context_create(MPI_COMM_WORLD%MPI_VAL, context))
    call check(halosolve_matrix_from_elements(context, rows, 2, indices, values, A))
    call check(halosolve_matrix_eliminate(A, [1, n]))
    call check(halosolve_matrix_lift(A, u, b))
    call check(halosolve_solver_create(A, "rtol=1e-12", solver))
    call check(halosolve_solve(solver, b, u, summary))
    call halosolve_destroy(solver)
    call halosolve_destroy(A)
    call halosolve_destroy(context)

    if (rank == 0) print '(2a, i0, a)', halosolve_status_name(summary%status), " after ", summary%iterations, " iterations"
    call MPI_Finalize()
    if (maxval(abs(u - x*(2 - x))) > 1e-8_real64) error stop "u is wrong"

contains

    subroutine check(code)
        integer, intent(in) :: code
        if (code /= HALOSOLVE_OK) error stop halosolve_error_message()
    end subroutine

end program
