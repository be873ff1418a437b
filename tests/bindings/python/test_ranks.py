"""Every rank runs these together, under mpirun or alone."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg

import halosolve
from halosolve import InputError, Matrix, NotConvergedError, Solver

comm = pytest.importorskip("mpi4py.MPI").COMM_WORLD
last = comm.rank == comm.size - 1


def my_rows(of=comm, n=400):
    """Uneven, and with three ranks or more the second has none."""
    starts = [0, *[n * max(rank, 2) // (of.size + 1) for rank in range(1, of.size)], n]
    return slice(starts[of.rank], starts[of.rank + 1])


@pytest.mark.parametrize("form", ["csr", "coo"])
def test_each_rank_gives_its_rows(package, device, A, b, form):
    rows = my_rows()
    x = halosolve.solve(package.matrix(A[rows].asformat(form)), package.array(b[rows]), comm=comm, device=device)
    assert package.host(x) == pytest.approx(scipy.sparse.linalg.spsolve(A, b)[rows])


def test_triplets_of_any_rank_on_a_split_communicator(device, A, b):
    half = comm.Split(comm.rank % 2)
    rows, entries, mine = my_rows(half), sp.coo_array(A), slice(half.rank, None, half.size)
    matrix = Matrix.from_triplets(
        len(b[rows]), entries.row[mine], entries.col[mine], entries.data[mine], comm=half, device=device
    )
    size = half.size
    half.Free()
    solver = Solver(matrix)
    assert solver.solve(b[rows]) == pytest.approx(scipy.sparse.linalg.spsolve(A, b)[rows])
    assert solver.report.ranks == size


def test_every_rank_raises_what_one_has_met(device, A, b):
    rows = my_rows()
    solver = Solver(A[rows], comm=comm, device=device)
    mistakes = {
        "b has": lambda: solver.solve(b[rows][last:]),
        "array of numbers": lambda: solver.solve(None if last else b[rows]),
        "two axes": lambda: Solver(None if last else A[rows], comm=comm),
        "float16": lambda: solver.update_values(A[rows].data.astype(np.float16 if last else np.float64)),
    }
    if comm.size > 1:
        mistakes["number of right-hand sides"] = lambda: solver.solve(np.column_stack([b[rows]] * (1 + last)))
        mistakes["only its own rows"] = lambda: Solver(A, comm=comm)
        mistakes["all the columns"] = lambda: Solver(A[rows][:, last:], comm=comm)
        mistakes["differ in their device"] = lambda: Solver(A[rows], comm=comm, device="cpu" if last else "auto")
    for words, mistake in mistakes.items():
        with pytest.raises(InputError, match=words):
            mistake()
    with pytest.raises(NotConvergedError, match="non_finite_rhs"):
        solver.solve(b[rows] * (np.nan if last else 1))
    solver.solve(b[rows])
    assert solver.report.converged
