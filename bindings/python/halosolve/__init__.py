"""Solves sparse linear systems on GPUs or CPUs, under MPI or alone.

x = halosolve.solve(A, b)                  # a SciPy, CuPy or PyTorch matrix, and an array
solver = halosolve.Solver(A, rtol=1e-10)   # to set up once and solve many times
"""

from ._context import release_memory
from ._errors import Error, InputError, NotConvergedError
from ._library import version as __version__
from ._matrix import Matrix
from ._options import Option, options
from ._report import Attempt, Level, Report, TimelinePhase
from ._solver import Solver, solve

__all__ = [
    "Attempt",
    "Error",
    "InputError",
    "Level",
    "Matrix",
    "NotConvergedError",
    "Option",
    "Report",
    "Solver",
    "TimelinePhase",
    "__version__",
    "options",
    "release_memory",
    "solve",
]
