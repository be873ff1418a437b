! The Fortran side of drivers.cpp.
module fortran_side
    use, intrinsic :: iso_c_binding
    use halosolve
    implicit none

    type, bind(c) :: problem
        integer(c_int) :: rows, entries, on_gpu
        type(c_ptr) :: offsets, row_indices, columns, values, b, x, options
    end type

    type(halosolve_context) :: context
    type(halosolve_matrix) :: A
    type(halosolve_solver) :: solver

contains

    integer(c_int) function fortran_driver(p, comm, which, options, length) result(code) bind(c)
        type(problem), intent(in) :: p
        character(kind=c_char), value :: which
        integer(c_int), value :: comm, length
        character(kind=c_char), intent(in) :: options(length)
        integer(c_int), pointer :: offsets(:), row_indices(:), columns(:)
        real(c_double), pointer :: values(:), b(:), x(:)

        call c_f_pointer(p%offsets, offsets, [p%rows + 1])
        call c_f_pointer(p%row_indices, row_indices, [p%entries])
        call c_f_pointer(p%columns, columns, [p%entries])
        call c_f_pointer(p%values, values, [p%entries])
        call c_f_pointer(p%b, b, [p%rows])
        call c_f_pointer(p%x, x, [p%rows])
        code = HALOSOLVE_OK
        select case (which)
        case ("o")
            call halosolve_destroy(context)
            if (p%on_gpu == 0) code = halosolve_context_create(comm, context, HALOSOLVE_CPU)
            if (p%on_gpu /= 0) code = halosolve_context_create_on_stream(comm, 0_c_intptr_t, context)
        case ("d")
            call halosolve_destroy(solver)
            call halosolve_destroy(A)
        case ("a")
            code = halosolve_matrix_from_csr(context, p%rows, offsets, columns, values, A, HALOSOLVE_ZERO_BASED)
        case ("u")
            code = halosolve_matrix_update_values(A, values)
        case ("t")
            code = halosolve_matrix_from_triplets(context, p%rows, row_indices, columns, values, A, HALOSOLVE_ZERO_BASED)
        case ("m")
            code = halosolve_matrix_multiply(A, b, x)
        case ("s", "p")
            if (.not. c_associated(solver%handle)) &
                code = halosolve_solver_create(A, transfer(options, repeat(" ", length)), solver)
            if (code == HALOSOLVE_OK .and. which == "s") code = halosolve_solve(solver, b, x)
            if (code == HALOSOLVE_OK .and. which == "p") code = halosolve_solver_precondition(solver, b, x)
        end select
    end function

end module
