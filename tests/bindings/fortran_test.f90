! The Fortran module: every function, every kind of array, and what it refuses. The argument is --device=cpu or gpu.
program fortran_test
    use, intrinsic :: iso_fortran_env, only: int16, int64, real32, real64
    use mpi_f08
    use halosolve
    implicit none

    type(halosolve_context) :: context
    type(halosolve_matrix) :: A, P
    type(halosolve_solver) :: solver
    type(halosolve_summary) :: summary
    character(16) :: device
    character(:), allocatable :: json
    integer :: rank, first, code
    integer, allocatable :: nothing(:)
    real(real64) :: values(4), x(2), b(2), wide(2, 2)
    complex(real32) :: z(2)

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call get_command_argument(1, device)
    code = halosolve_context_create(MPI_COMM_WORLD%MPI_VAL, context, &
                                    merge(HALOSOLVE_GPU, HALOSOLVE_CPU, device == "--device=gpu"))
    if (code == HALOSOLVE_BAD_INPUT .and. device == "--device=gpu") then
        print '(2a)', "skipped: ", halosolve_error_message()
        call MPI_Finalize()
        stop 77
    end if
    call ok(code)

    ! Each rank has the block [4 1; 2 3].
    first = 2*rank
    values = [4, 1, 2, 3]
    call ok(halosolve_matrix_from_csr(context, 2, [1, 3, 5], first + [1_int64, 2_int64, 1_int64, 2_int64], values, A))
    call expect_product(A, [6, 8])
    call ok(halosolve_matrix_from_block_csr(context, 2, 2, [1, 2], [rank + 1], reshape(values, [2, 2, 1]), P))
    call expect_product(P, [8, 7])
    call halosolve_destroy(P)
    call ok(halosolve_matrix_from_block_csr(context, 2, 2, [0, 1], [rank], values, P, &
                                            HALOSOLVE_ZERO_BASED + HALOSOLVE_ROW_MAJOR))
    call expect_product(P, [6, 8])
    call halosolve_destroy(P)
    call ok(halosolve_matrix_from_triplets(context, 2, first + [1, 2, 2], first + [1, 1, 2], &
                                           [complex(real32) :: 4, (0, 1), 3], P, HALOSOLVE_LOWER + HALOSOLVE_HERMITIAN))
    call ok(halosolve_matrix_multiply(P, [complex(real32) :: 1, 2], z))
    call require(all(abs(z - [(4, -2), (6, 1)]) < 1e-6), "a Hermitian product")
    call halosolve_destroy(P)

    b = [6, 8]
    x = 0
    call ok(halosolve_solver_create(A, "max-iters=0 direct=off", solver))
    call require(halosolve_solve(solver, b, x, summary) == HALOSOLVE_NOT_CONVERGED, "a failure's code")
    call require(halosolve_status_name(summary%status) == "max_iterations", "a failure's status")
    call ok(halosolve_solver_set_options(solver, "max-iters=100 precond=jacobi   "))

    wide = 1
    call refused(halosolve_solve(solver, real(b, real32), x), "b must be float64, but is float32")
    call refused(halosolve_solve(solver, b(1:merge(1, 2, rank == 0)), x), "b has 1 elements where 2 are needed")
    call refused(halosolve_solve(solver, b, wide(1, :)), "x must be float64, but is strided")
    call refused(halosolve_solve(solver, b(2:1:-1), x), "b must be float64, but is strided")
    call refused(halosolve_matrix_eliminate(A, [1_int16]), "must be int32 or int64")
    call refused(halosolve_matrix_eliminate(A, [0]), "is in row 0")
    call refused(halosolve_matrix_update_values(P, values), "the matrix is null")
    call refused(halosolve_solver_set_options(solver, "rtol=2"), "option rtol takes")

    wide(:, 2) = 0
    call ok(halosolve_solver_set_vectors(solver, HALOSOLVE_NEAR_NULL_SPACE, wide(:, 1:1)))
    call ok(halosolve_solver_set_coordinates(solver, reshape(b, [1, 2])))
    call refused(halosolve_solver_set_up(solver), "give one of them")
    call ok(halosolve_solver_set_vectors(solver, HALOSOLVE_NEAR_NULL_SPACE, wide(:, 1:0)))
    call ok(halosolve_solver_set_up(solver))
    call ok(halosolve_solve(solver, b, wide(:, 2)))
    call require(all(abs(wide - reshape([1, 1, 1, 2], [2, 2])) < 1e-7), "a solve into a column")
    call ok(halosolve_solver_report(solver, json))
    call require(index(json, '"status":"converged"') > 0, "the report")

    call ok(halosolve_matrix_from_elements(context, 2, 3, [first + 1, 0, first + 2], &
                                           [real(real64) :: 2, 9, 0, 9, 9, 9, 0, 9, 4], P))
    call ok(halosolve_solver_set_preconditioning_matrix(solver, P))
    call ok(halosolve_solver_precondition(solver, b, x))
    call require(all(abs(x - [3, 2]) < 1e-14), "Jacobi of the other matrix")

    allocate (nothing(0))
    call ok(halosolve_matrix_eliminate(P, nothing))
    call ok(halosolve_matrix_update_values(A, 2*values))
    call expect_product(A, [12, 16])

    call halosolve_destroy(context)
    call halosolve_destroy(A)
    call halosolve_destroy(P)
    call halosolve_destroy(solver)
    call halosolve_destroy(solver)
    call MPI_Finalize()

contains

    subroutine require(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (.not. holds) error stop "wrong: "//what
    end subroutine

    subroutine ok(returned)
        integer, intent(in) :: returned
        call require(returned == HALOSOLVE_OK, halosolve_error_message())
    end subroutine

    subroutine refused(returned, words)
        integer, intent(in) :: returned
        character(*), intent(in) :: words
        call require(returned == HALOSOLVE_BAD_INPUT, "no error '"//words//"'")
        call require(index(halosolve_error_message(), words) > 0, halosolve_error_message())
    end subroutine

    ! With x = [1, 2].
    subroutine expect_product(matrix, expected)
        type(halosolve_matrix), intent(in) :: matrix
        integer, intent(in) :: expected(2)
        real(real64) :: y(2)
        call ok(halosolve_matrix_multiply(matrix, [1.0_real64, 2.0_real64], y))
        call require(all(abs(y - expected) < 1e-14), "a product")
    end subroutine

end program
