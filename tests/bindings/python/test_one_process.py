import gc
import os
import pickle
import signal
import threading
import time

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
import scipy.spatial

import halosolve
from halosolve import InputError, Matrix, NotConvergedError, Solver


def residual(A, x, b):
    return np.linalg.norm(b - A @ x) / np.linalg.norm(b)


@pytest.mark.parametrize("form", ["csr", "coo"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
def test_solve_returns_an_array_like_b(package, device, A, b, form, dtype):
    A = (A * (1 + 0.1j if np.iscomplexobj(dtype(0)) else 1)).astype(dtype).asformat(form)
    given, guess = package.array(b.astype(dtype)), package.array(np.ones(400, dtype))
    x = halosolve.solve(package.matrix(A), given, guess, rtol=1e-4, device=device)
    assert type(x) is type(given) and x.dtype == given.dtype
    assert residual(A, package.host(x).astype(complex), b) < 1.01e-4
    assert (package.host(guess) == 1).all()


def test_every_scipy_format_and_a_dense_array(device, A, b):
    A = sp.csr_array(A + sp.diags([0.5], [1], shape=A.shape))
    for given in [*map(A.asformat, ["csc", "dia", "lil"]), A.tobsr((4, 4)), A.tobsr((2, 4)), A.toarray()]:
        assert residual(A, halosolve.solve(given, b, device=device), b) < 1.01e-8


def test_solve_widens_the_types(device):
    A = sp.csr_array([[2, 1], [0, 4]])
    assert halosolve.solve(A, [4, 8], device=device) == pytest.approx([1, 2])
    assert halosolve.solve(A.astype(np.float32), np.array([4j, 8j]), device=device) == pytest.approx([1j, 2j])


def test_least_squares(device):
    A, b = np.array([[1.0, 0], [0, 1], [1, 1]]), np.array([1.0, 1, 0])
    assert halosolve.solve(A, b, device=device) == pytest.approx(np.linalg.lstsq(A, b, rcond=None)[0])


def test_time_steps_update_values_and_solve_in_place(package, device, A, b):
    solver = Solver(package.matrix(A), device=device)
    rhs, x = package.array(b), package.array(np.zeros(400))
    view = x[:]
    for step in range(3):
        A.data[A.data > 0] += 1e-4 * step
        solver.update_values(package.array(A.data))
        assert solver.solve(rhs, x) is x
        assert residual(A, package.host(view), b) < 1.01e-8
        assert solver.report.converged and solver.report.device == device
        assert (solver.report.history[0] < 0.1) == (step > 0)


def test_columns_are_right_hand_sides_and_strides_are_followed(package, device, A, b):
    solver = Solver(package.matrix(A), device=device)
    both = np.column_stack([b, b[::-1]])
    assert residual(A, package.host(solver.solve(package.array(both))), both) < 1.01e-8
    table = package.array(np.zeros((400, 2)))
    solver.solve(package.array(both)[:, 1], table[:, 0])
    assert residual(A, package.host(table)[:, 0], b[::-1]) < 1.01e-8
    assert not package.host(table)[:, 1].any()


def test_assembly_forms(package, device, A, b):
    def is_A(matrix):
        return package.host(matrix @ package.array(b)) == pytest.approx(A @ b)

    def arrays(*hosts):
        return map(package.array, hosts)

    lower, blocks = sp.tril(A, format="coo"), A.tobsr((2, 2))
    assert is_A(Matrix(package.matrix(lower), triangle="lower", device=device))
    assert is_A(
        Matrix.from_triplets(
            400, *arrays(lower.col + 1, lower.row + 1, lower.data), base=1, triangle="upper", device=device
        )
    )
    assert is_A(Matrix.from_csr(*arrays(blocks.indptr, blocks.indices, blocks.data), block_size=2, device=device))


def test_elements_with_fixed_ends(package, device):
    indices = np.array([[i, i + 1, -1] for i in range(10)])
    values = np.tile([[1.0, -1, 7], [-1, 1, 7], [7, 7, 7]], (10, 1, 1))
    matrix = Matrix.from_elements(11, package.array(indices), package.array(values), device=device)
    matrix.eliminate([0, 10])
    x, b = package.array(np.r_[3.0, np.zeros(9), 5.0]), package.array(np.zeros(11))
    matrix.lift(x, b)
    assert package.host(Solver(matrix).solve(b, x)) == pytest.approx(np.linspace(3, 5, 11))


def test_a_given_null_space(package, device):
    v = np.array([1.0, 2, 2]) / 3
    A, b = np.eye(3) - np.outer(v, v), np.array([2.0, -1, 0])
    for space in ([package.array(v)], package.array(v), package.array(v[:, None])):
        solver = Solver(package.array(A), null_space=space, device=device)
        assert package.host(solver.solve(package.array(b), package.array(v))) == pytest.approx(b)
        assert solver.report.null_space_dimension == 1


def test_coordinates_give_multigrid_the_rotations(package, device):
    n = 24
    points = np.array([[i, j] for i in range(6 * n) for j in range(n // 4)], float)
    ends = np.array(sorted(scipy.spatial.KDTree(points).query_pairs(1.5)))
    along = points[ends[:, 1]] - points[ends[:, 0]]
    along = np.hstack([along, -along])
    indices = package.array((2 * ends[:, :, None] + [0, 1]).reshape(-1, 4))
    truss = Matrix.from_elements(
        points.size, indices, package.array(along[:, :, None] * along[:, None, :]), device=device
    )
    truss.eliminate(np.arange(n // 2))
    rigid = np.column_stack([np.tile(np.eye(2), (len(points), 1)), (points[:, ::-1] * [-1, 1]).ravel()])

    def iterations(**given):
        solver = Solver(truss, precond="amg", block_size=2, rtol=1e-6, **given)
        solver.solve(package.array(np.ones(points.size)))
        return solver.report.iterations

    plain = iterations()
    assert iterations(coordinates=package.array(points)) < 0.7 * plain
    assert iterations(near_null_space=package.array(rigid)) < 0.7 * plain


def test_the_preconditioner_serves_scipy_and_may_come_from_another_matrix(device, A, b):
    solver = Solver(A, preconditioning_matrix=2 * A, precond="direct", device=device)
    assert 2 * A @ solver.precondition(b) == pytest.approx(b)
    x, failed = scipy.sparse.linalg.cg(
        A, b, M=scipy.sparse.linalg.LinearOperator(A.shape, solver.precondition), maxiter=3, atol=0
    )
    assert not failed and residual(A, x, b) < 1e-5


def test_a_failure_raises_with_the_report_and_the_best_x(device, A, b):
    solver = Solver(A, max_iters=25, precond="jacobi", device=device)
    with pytest.raises(NotConvergedError, match=r"^max_iterations: ") as raised:
        solver.solve(b)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.report.iterations == 25 and not error.report.converged
    assert error.report.residual == pytest.approx(residual(A, error.x, b))
    with pytest.raises(NotConvergedError, match="non_finite_rhs"):
        solver.solve(b * np.nan)
    assert np.isnan(solver.report.residual)
    solver.set_options(max_iters=1000)
    assert residual(A, solver.solve(b), b) < 1.01e-8


def test_mistakes_are_named_and_the_solver_still_works(package, device, A, b):
    solver = Solver(package.matrix(A), device=device)
    rhs, read_only = package.array(b), np.zeros(400)
    read_only.flags.writeable = False
    mistakes = {
        "b has 399 elements where 400": lambda: solver.solve(rhs[1:]),
        "b must be float64, but is float32": lambda: solver.solve(package.array(b.astype(np.float32))),
        "b cannot be of type float16": lambda: solver.solve(package.array(b.astype(np.float16))),
        "b must be an array of numbers": lambda: solver.solve("b"),
        "one axis or two": lambda: solver.solve(rhs.reshape(20, 20, 1)),
        "as many axes": lambda: solver.solve(rhs, [0.0] * 400),
        "written in place": lambda: solver.solve(rhs, read_only),
        "overlap": lambda: solver.solve(rhs, rhs),
        "400 values were given": lambda: solver.update_values(rhs),
        "must be integers": lambda: solver.matrix.eliminate(rhs),
        "is in row 400": lambda: solver.matrix.eliminate([400]),
        "no option 'tol'": lambda: solver.set_options(tol=1e-3),
        "option method takes": lambda: solver.set_options(method='cg" rtol="1'),
        "two axes": lambda: Solver(b),
        "stored entries": lambda: Solver(scipy.sparse.linalg.aslinearoperator(A)),
        "not float128": lambda: Solver(A.astype(np.longdouble)),
        "device is auto": lambda: Solver(A, device="cuda"),
        "mpi4py communicator": lambda: Solver(A, comm=0),
        "null_space must be real": lambda: Solver(A, null_space=[b * 1j]),
        "a row for each node": lambda: Solver(A, coordinates=b),
        "has an entry in column 4294967296": lambda: Matrix.from_triplets(1, [0], [2**32], [1.0]),
        "rows must be a whole number": lambda: Matrix.from_triplets(2**64 + 1, [0], [0], [1.0]),
    }
    for words, mistake in mistakes.items():
        with pytest.raises(InputError, match=words):
            mistake()
    assert residual(A, package.host(solver.solve(rhs)), b) < 1.01e-8


def test_every_option_is_a_keyword(device, A, b):
    defaults = {name: option.default for name, option in halosolve.options().items()}
    assert defaults["max_iters"] == "50000"
    assert (halosolve.solve(A, b, device=device, **defaults) == halosolve.solve(A, b, device=device)).all()


def test_a_monitor_sees_the_history_and_can_stop_or_raise(device, A, b):
    seen = []
    solver = Solver(A, monitor=lambda _, value: seen.append(value), device=device)
    solver.solve(b)
    assert seen == solver.report.history[1:] != []
    with pytest.raises(NotConvergedError, match="stopped"):
        halosolve.solve(A, b, monitor=lambda iteration, _: iteration == 3, device=device)
    with pytest.raises(ZeroDivisionError):
        halosolve.solve(A, b, monitor=lambda iteration, _: 1 / (iteration - 3) > 9, device=device)


def test_other_threads_run_and_ctrl_c_stops_a_solve(device):
    A = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(1_000_000, 1_000_000), format="csr")
    solver = Solver(A, method="cg", precond="none", max_iters=1e12, max_seconds=60, device=device)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()  # it needs the GIL
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        solver.solve(np.ones(1_000_000))
    signal.signal(signal.SIGINT, earlier)
    assert time.monotonic() - start < 20
    assert solver.report.status == "stopped"


def test_a_solver_outlives_what_it_was_made_from(device, A, b):
    solver = Solver(Matrix(A.copy(), device=device))
    halosolve.release_memory()
    gc.collect()
    assert residual(A, solver.solve(b), b) < 1.01e-8
