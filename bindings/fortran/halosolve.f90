! halosolve's Fortran interface. Each function is the one of that name in halosolve.h, and returns 0 or an error code.
!
! Arrays are passed as they are: contiguous, of rank 1 to 3, and of any integer, real or complex kind of 32 or 64 bits.
! Indices count from 1, and blocks and elements are column-major.
module halosolve
    use halosolve_c
    implicit none
    private

    integer, parameter, public :: HALOSOLVE_OK = 0, HALOSOLVE_NOT_CONVERGED = 1, HALOSOLVE_BAD_INPUT = 2, &
                                  HALOSOLVE_FAILURE = 3
    integer, parameter, public :: HALOSOLVE_AUTO = 0, HALOSOLVE_CPU = 1, HALOSOLVE_GPU = 2, HALOSOLVE_MIXED = 3
    integer, parameter, public :: HALOSOLVE_ZERO_BASED = 1, HALOSOLVE_LOWER = 2, HALOSOLVE_UPPER = 4, &
                                  HALOSOLVE_HERMITIAN = 8, HALOSOLVE_ROW_MAJOR = 16
    integer, parameter, public :: HALOSOLVE_NULL_SPACE = 0, HALOSOLVE_LEFT_NULL_SPACE = 1, HALOSOLVE_NEAR_NULL_SPACE = 2

    type, public :: halosolve_context
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, public :: halosolve_matrix
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, public :: halosolve_solver
        type(c_ptr) :: handle = c_null_ptr
    end type

    interface halosolve_destroy
        module procedure destroy_context, destroy_matrix, destroy_solver
    end interface

    public :: halosolve_summary, halosolve_destroy, halosolve_error_message, halosolve_status_name
    public :: halosolve_context_create, halosolve_context_create_on_stream
    public :: halosolve_matrix_from_csr, halosolve_matrix_from_block_csr, halosolve_matrix_from_triplets
    public :: halosolve_matrix_from_elements, halosolve_matrix_update_values, halosolve_matrix_eliminate
    public :: halosolve_matrix_lift, halosolve_matrix_multiply
    public :: halosolve_solver_create, halosolve_solve, halosolve_solver_set_up, halosolve_solver_precondition
    public :: halosolve_solver_set_options, halosolve_solver_set_vectors, halosolve_solver_set_coordinates
    public :: halosolve_solver_set_preconditioning_matrix, halosolve_solver_report

contains

    function halosolve_error_message() result(message)
        character(:), allocatable :: message
        message = as_string(c_error_message())
    end function

    function halosolve_status_name(status) result(name)
        integer, intent(in) :: status
        character(:), allocatable :: name
        name = as_string(c_status_name(status))
    end function

    ! With mpi_f08, the communicator is comm%MPI_VAL.
    integer function halosolve_context_create(comm, context, device) result(code)
        integer, intent(in) :: comm
        type(halosolve_context), intent(out) :: context
        integer, intent(in), optional :: device
        code = c_context_create(comm, given_or(device, HALOSOLVE_AUTO), context%handle)
    end function

    ! The stream is an integer, as CUDA Fortran and OpenACC have it.
    integer function halosolve_context_create_on_stream(comm, stream, context, gpu) result(code)
        integer, intent(in) :: comm
        integer(c_intptr_t), intent(in) :: stream
        type(halosolve_context), intent(out) :: context
        integer, intent(in), optional :: gpu
        code = c_context_create_on_stream(comm, given_or(gpu, -1), transfer(stream, c_null_ptr), context%handle)
    end function

    integer function halosolve_matrix_from_csr(context, rows, offsets, indices, values, matrix, flags, columns) &
            result(code)
        type(halosolve_context), intent(in) :: context
        integer, intent(in) :: rows
        class(*), intent(in), target :: offsets(..), indices(..), values(..)
        type(halosolve_matrix), intent(out) :: matrix
        integer, intent(in), optional :: flags, columns
        code = c_from_block_csr(context%handle, wide(rows), wide(given_or(columns, rows)), 1, as_array(offsets), &
                                as_array(indices), as_array(values), c_flags(flags), matrix%handle)
    end function

    integer function halosolve_matrix_from_block_csr(context, rows, block_size, offsets, indices, values, matrix, &
            flags, columns) result(code)
        type(halosolve_context), intent(in) :: context
        integer, intent(in) :: rows, block_size
        class(*), intent(in), target :: offsets(..), indices(..), values(..)
        type(halosolve_matrix), intent(out) :: matrix
        integer, intent(in), optional :: flags, columns
        code = c_from_block_csr(context%handle, wide(rows), wide(given_or(columns, rows)), block_size, &
                                as_array(offsets), as_array(indices), as_array(values), c_flags(flags), matrix%handle)
    end function

    integer function halosolve_matrix_from_triplets(context, rows, row_indices, column_indices, values, matrix, flags, &
            columns) result(code)
        type(halosolve_context), intent(in) :: context
        integer, intent(in) :: rows
        class(*), intent(in), target :: row_indices(..), column_indices(..), values(..)
        type(halosolve_matrix), intent(out) :: matrix
        integer, intent(in), optional :: flags, columns
        code = c_from_triplets(context%handle, wide(rows), wide(given_or(columns, rows)), as_array(row_indices), &
                               as_array(column_indices), as_array(values), c_flags(flags), matrix%handle)
    end function

    ! indices(i, e) goes with values(i, :, e) and values(:, i, e). An index of 0 is skipped.
    integer function halosolve_matrix_from_elements(context, rows, element_size, indices, values, matrix, flags) &
            result(code)
        type(halosolve_context), intent(in) :: context
        integer, intent(in) :: rows, element_size
        class(*), intent(in), target :: indices(..), values(..)
        type(halosolve_matrix), intent(out) :: matrix
        integer, intent(in), optional :: flags
        code = c_from_elements(context%handle, wide(rows), element_size, as_array(indices), as_array(values), &
                               c_flags(flags), matrix%handle)
    end function

    integer function halosolve_matrix_update_values(matrix, values) result(code)
        type(halosolve_matrix), intent(in) :: matrix
        class(*), intent(in), target :: values(..)
        code = c_update_values(matrix%handle, as_array(values))
    end function

    integer function halosolve_matrix_eliminate(matrix, fixed_rows) result(code)
        type(halosolve_matrix), intent(in) :: matrix
        class(*), intent(in), target :: fixed_rows(..)
        code = c_eliminate(matrix%handle, as_array(fixed_rows))
    end function

    integer function halosolve_matrix_lift(matrix, x, b) result(code)
        type(halosolve_matrix), intent(in) :: matrix
        class(*), intent(in), target :: x(..)
        class(*), intent(inout), target :: b(..)
        code = c_lift(matrix%handle, as_array(x), as_array(b))
    end function

    integer function halosolve_matrix_multiply(matrix, x, y) result(code)
        type(halosolve_matrix), intent(in) :: matrix
        class(*), intent(in), target :: x(..)
        class(*), intent(inout), target :: y(..)
        code = c_multiply(matrix%handle, as_array(x), as_array(y))
    end function

    integer function halosolve_solver_create(matrix, options, solver) result(code)
        type(halosolve_matrix), intent(in) :: matrix
        character(*), intent(in) :: options
        type(halosolve_solver), intent(out) :: solver
        code = c_solver_create(matrix%handle, options//c_null_char, solver%handle)
    end function

    integer function halosolve_solve(solver, b, x, summary) result(code)
        type(halosolve_solver), intent(in) :: solver
        class(*), intent(in), target :: b(..)
        class(*), intent(inout), target :: x(..)
        type(halosolve_summary), intent(inout), optional :: summary
        code = c_solve(solver%handle, as_array(b), as_array(x), summary)
    end function

    integer function halosolve_solver_set_up(solver) result(code)
        type(halosolve_solver), intent(in) :: solver
        code = c_set_up(solver%handle)
    end function

    integer function halosolve_solver_precondition(solver, r, z) result(code)
        type(halosolve_solver), intent(in) :: solver
        class(*), intent(in), target :: r(..)
        class(*), intent(inout), target :: z(..)
        code = c_precondition(solver%handle, as_array(r), as_array(z))
    end function

    integer function halosolve_solver_set_options(solver, options) result(code)
        type(halosolve_solver), intent(in) :: solver
        character(*), intent(in) :: options
        code = c_set_options(solver%handle, options//c_null_char)
    end function

    ! A column for each vector.
    integer function halosolve_solver_set_vectors(solver, kind, vectors) result(code)
        type(halosolve_solver), intent(in) :: solver
        integer, intent(in) :: kind
        class(*), intent(in), target :: vectors(:, :)
        type(c_array) :: list(size(vectors, 2))
        integer :: k, rows

        rows = size(vectors, 1)
        do k = 1, merge(size(list), 0, rows > 0)
            list(k) = between(vectors(1, k), vectors(rows, k), wide(rows))
        end do
        code = c_set_vectors(solver%handle, kind, size(list), list)
    end function

    ! A column for each node.
    integer function halosolve_solver_set_coordinates(solver, coordinates) result(code)
        type(halosolve_solver), intent(in) :: solver
        class(*), intent(in), target :: coordinates(..)
        code = c_set_coordinates(solver%handle, size(coordinates, 1), as_array(coordinates))
    end function

    integer function halosolve_solver_set_preconditioning_matrix(solver, matrix) result(code)
        type(halosolve_solver), intent(in) :: solver
        type(halosolve_matrix), intent(in) :: matrix
        code = c_set_preconditioning_matrix(solver%handle, matrix%handle)
    end function

    integer function halosolve_solver_report(solver, json) result(code)
        type(halosolve_solver), intent(in) :: solver
        character(:), allocatable, intent(out) :: json
        type(c_ptr) :: text

        code = c_report(solver%handle, text)
        json = as_string(merge(text, c_null_ptr, code == HALOSOLVE_OK))
    end function

    subroutine destroy_context(context)
        type(halosolve_context), intent(inout) :: context
        call c_context_destroy(context%handle)
        context%handle = c_null_ptr
    end subroutine

    subroutine destroy_matrix(matrix)
        type(halosolve_matrix), intent(inout) :: matrix
        call c_matrix_destroy(matrix%handle)
        matrix%handle = c_null_ptr
    end subroutine

    subroutine destroy_solver(solver)
        type(halosolve_solver), intent(inout) :: solver
        call c_solver_destroy(solver%handle)
        solver%handle = c_null_ptr
    end subroutine

    ! These two bits mean the opposite in C.
    integer function c_flags(flags)
        integer, intent(in), optional :: flags
        c_flags = ieor(given_or(flags, 0), HALOSOLVE_ZERO_BASED + HALOSOLVE_ROW_MAJOR)
    end function

    integer function given_or(given, otherwise)
        integer, intent(in), optional :: given
        integer, intent(in) :: otherwise
        given_or = otherwise
        if (present(given)) given_or = given
    end function

    integer(c_int64_t) function wide(number)
        integer, intent(in) :: number
        wide = number
    end function

end module
