! The C interface as Fortran sees it, and the conversions to its arrays and strings. Programs use the module halosolve.
module halosolve_c
    use, intrinsic :: iso_c_binding
    implicit none

    type, bind(c) :: c_array
        type(c_ptr) :: data = c_null_ptr
        integer(c_int64_t) :: size = 0
        integer(c_int) :: type = 0
    end type

    type, bind(c) :: halosolve_summary
        integer(c_int) :: status
        integer(c_int64_t) :: iterations
        real(c_double) :: residual, scaled_residual, setup_seconds, solve_seconds
    end type

    abstract interface
        subroutine destroy(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine
        integer(c_int) function with_array(handle, array) bind(c)
            import
            type(c_ptr), value :: handle
            type(c_array), value :: array
        end function
        integer(c_int) function with_arrays(handle, first, second) bind(c)
            import
            type(c_ptr), value :: handle
            type(c_array), value :: first, second
        end function
    end interface

    procedure(destroy), bind(c, name="halosolve_context_destroy") :: c_context_destroy
    procedure(destroy), bind(c, name="halosolve_matrix_destroy") :: c_matrix_destroy
    procedure(destroy), bind(c, name="halosolve_solver_destroy") :: c_solver_destroy

    interface
        type(c_ptr) function c_error_message() bind(c, name="halosolve_error_message")
            import
        end function
        type(c_ptr) function c_status_name(status) bind(c, name="halosolve_status_name")
            import
            integer(c_int), value :: status
        end function
        integer(c_size_t) function c_length(text) bind(c, name="strlen")
            import
            type(c_ptr), value :: text
        end function

        integer(c_int) function c_context_create(comm, device, context) bind(c, name="halosolve_context_create_f")
            import
            integer(c_int), intent(in) :: comm
            integer(c_int), value :: device
            type(c_ptr), intent(out) :: context
        end function
        integer(c_int) function c_context_create_on_stream(comm, gpu, stream, context) &
                bind(c, name="halosolve_context_create_on_stream_f")
            import
            integer(c_int), intent(in) :: comm
            integer(c_int), value :: gpu
            type(c_ptr), value :: stream
            type(c_ptr), intent(out) :: context
        end function

        integer(c_int) function c_from_block_csr(context, rows, columns, block_size, offsets, indices, values, flags, &
                matrix) bind(c, name="halosolve_matrix_from_block_csr")
            import
            type(c_ptr), value :: context
            integer(c_int64_t), value :: rows, columns
            integer(c_int), value :: block_size, flags
            type(c_array), value :: offsets, indices, values
            type(c_ptr), intent(out) :: matrix
        end function
        integer(c_int) function c_from_triplets(context, rows, columns, row_indices, column_indices, values, flags, &
                matrix) bind(c, name="halosolve_matrix_from_triplets")
            import
            type(c_ptr), value :: context
            integer(c_int64_t), value :: rows, columns
            type(c_array), value :: row_indices, column_indices, values
            integer(c_int), value :: flags
            type(c_ptr), intent(out) :: matrix
        end function
        integer(c_int) function c_from_elements(context, rows, element_size, indices, values, flags, matrix) &
                bind(c, name="halosolve_matrix_from_elements")
            import
            type(c_ptr), value :: context
            integer(c_int64_t), value :: rows
            integer(c_int), value :: element_size, flags
            type(c_array), value :: indices, values
            type(c_ptr), intent(out) :: matrix
        end function

        integer(c_int) function c_solver_create(matrix, options, solver) bind(c, name="halosolve_solver_create")
            import
            type(c_ptr), value :: matrix
            character(kind=c_char), intent(in) :: options(*)
            type(c_ptr), intent(out) :: solver
        end function
        integer(c_int) function c_solve(solver, b, x, summary) bind(c, name="halosolve_solve")
            import
            type(c_ptr), value :: solver
            type(c_array), value :: b, x
            type(halosolve_summary), intent(inout), optional :: summary
        end function
        integer(c_int) function c_set_up(solver) bind(c, name="halosolve_solver_set_up")
            import
            type(c_ptr), value :: solver
        end function
        integer(c_int) function c_set_options(solver, options) bind(c, name="halosolve_solver_set_options")
            import
            type(c_ptr), value :: solver
            character(kind=c_char), intent(in) :: options(*)
        end function
        integer(c_int) function c_set_vectors(solver, kind, count, vectors) bind(c, name="halosolve_solver_set_vectors")
            import
            type(c_ptr), value :: solver
            integer(c_int), value :: kind, count
            type(c_array), intent(in) :: vectors(*)
        end function
        integer(c_int) function c_set_coordinates(solver, dimensions, coordinates) &
                bind(c, name="halosolve_solver_set_coordinates")
            import
            type(c_ptr), value :: solver
            integer(c_int), value :: dimensions
            type(c_array), value :: coordinates
        end function
        integer(c_int) function c_set_preconditioning_matrix(solver, matrix) &
                bind(c, name="halosolve_solver_set_preconditioning_matrix")
            import
            type(c_ptr), value :: solver, matrix
        end function
        integer(c_int) function c_report(solver, json) bind(c, name="halosolve_solver_report")
            import
            type(c_ptr), value :: solver
            type(c_ptr), intent(out) :: json
        end function
    end interface

    procedure(with_array), bind(c, name="halosolve_matrix_update_values") :: c_update_values
    procedure(with_array), bind(c, name="halosolve_matrix_eliminate") :: c_eliminate
    procedure(with_arrays), bind(c, name="halosolve_matrix_lift") :: c_lift
    procedure(with_arrays), bind(c, name="halosolve_matrix_multiply") :: c_multiply
    procedure(with_arrays), bind(c, name="halosolve_solver_precondition") :: c_precondition

contains

    ! No element is read, so the array may be in device memory. One that is strided, or of another type or a rank above
    ! 3, gets the type 0, which the library refuses on every rank.
    type(c_array) function as_array(a)
        class(*), intent(in), target :: a(..)

        as_array%size = size(a, kind=c_int64_t)
        if (as_array%size == 0) return
        select rank (a)
        rank (1)
            as_array = between(a(1), a(size(a, kind=c_int64_t)), as_array%size)
        rank (2)
            as_array = between(a(1, 1), a(size(a, 1, c_int64_t), size(a, 2, c_int64_t)), as_array%size)
        rank (3)
            as_array = between(a(1, 1, 1), a(size(a, 1), size(a, 2), size(a, 3, c_int64_t)), as_array%size)
        end select
    end function

    type(c_array) function between(first, last, count)
        class(*), intent(in), target :: first, last
        integer(c_int64_t), intent(in) :: count
        type(c_array) :: ending
        integer(c_intptr_t) :: bytes

        between = at(first)
        between%size = count
        ending = at(last)
        bytes = transfer(ending%data, bytes) - transfer(between%data, bytes)
        if (bytes /= (count - 1)*(storage_size(first)/8)) between%type = 0
    end function

    ! The address and the halosolve_type.
    type(c_array) function at(element)
        class(*), intent(in), target :: element

        select type (element)
        type is (integer(c_int32_t))
            at = c_array(c_loc(element), 1, 1)
        type is (integer(c_int64_t))
            at = c_array(c_loc(element), 1, 2)
        type is (real(c_float))
            at = c_array(c_loc(element), 1, 3)
        type is (real(c_double))
            at = c_array(c_loc(element), 1, 4)
        type is (complex(c_float_complex))
            at = c_array(c_loc(element), 1, 5)
        type is (complex(c_double_complex))
            at = c_array(c_loc(element), 1, 6)
        class default
            at = c_array()
        end select
    end function

    function as_string(text) result(string)
        type(c_ptr), intent(in) :: text
        character(:), allocatable :: string
        character(kind=c_char), pointer :: letters(:)

        string = ""
        if (.not. c_associated(text)) return
        call c_f_pointer(text, letters, [c_length(text)])
        string = transfer(letters, repeat(" ", size(letters)))
    end function

end module
