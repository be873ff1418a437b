"""Times assembly, a value update, a solve, a product and a preconditioner through every interface.

The interfaces take turns on the same arrays. It prints C++'s fastest times, and what each other interface adds to
them. `call` is a solve that starts at the solution, `whole` is assembly, set-up and solve, and `step` is an update, the
refresh and a solve.
"""

import ctypes
import time
from collections import defaultdict
from ctypes import c_char_p, c_int, c_void_p

import numpy as np
from problems import drain, gallery, make_parser

import halosolve

PETSC_OPTIONS = "-ksp_type halosolve -ksp_rtol 1e-8 -ksp_initial_guess_nonzero -ksp_error_if_not_converged"
COLUMNS = ["rows", "triplets", "update", "multiply", "precondition", "solve", "call", "whole", "step"]


class Problem(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("rows", "entries", "on_gpu")),
        *((name, c_void_p) for name in ("offsets", "row_indices", "columns", "values", "b", "x")),
        ("options", c_char_p),
    )


class Compiled:
    def __init__(self, drivers, name, options, A, row_indices, b, x):
        on_gpu = not isinstance(b, np.ndarray)
        arrays = A.indptr, row_indices, A.indices, A.data, b, x
        addresses = [array.data.ptr if on_gpu else array.ctypes.data for array in arrays]
        words = [f"{option.replace('_', '-')}={value}" for option, value in options.items()]
        if name == "PETSc":
            words = [
                PETSC_OPTIONS,
                *(f"-halosolve_{key} {value}" for key, value in {**options, "device": "cpu"}.items()),
            ]
        self.problem = Problem(len(b), A.nnz, on_gpu, *addresses, " ".join(words).encode())
        drivers.open_driver.restype, drivers.time_driver.restype = c_void_p, ctypes.c_double
        self.drivers, self.handle = drivers, c_void_p(drivers.open_driver(name.encode(), ctypes.byref(self.problem)))

    def time(self, calls, clock):
        return self.drivers.time_driver(self.handle, calls.encode(), clock)

    def __del__(self):
        self.drivers.close_driver(self.handle)


class Python:
    def __init__(self, device, options, A, row_indices, b, x):
        self.device, self.options, self.A, self.b, self.x = device, options, A, b, x
        self.triplets = len(b), row_indices, A.indices, A.data
        self.matrix = self.solver = None

    def time(self, calls, clock):
        start = time.clock_gettime(clock)
        for call in calls:
            if call == "d":
                self.matrix = self.solver = None
            elif call == "a":
                self.matrix = halosolve.Matrix(self.A, device=self.device)
            elif call == "u":
                self.matrix.update_values(self.A.data)
            elif call == "t":
                self.matrix = halosolve.Matrix.from_triplets(*self.triplets, device=self.device)
            elif call == "m":
                self.matrix @ self.b
            else:
                self.solver = self.solver or halosolve.Solver(self.matrix, **self.options)
                self.solver.solve(self.b, self.x) if call == "s" else self.solver.precondition(self.b)
        return time.clock_gettime(clock) - start


def one_round(driver, clock, x, repeats):
    """The short calls are repeated, since they are the noisy ones."""

    def from_zero():
        x[...] = 0
        drain(x)
        return driver.time("s", clock)

    def assemble(call):
        driver.time("d", clock)
        return driver.time(call, clock)

    def fastest(call):
        return min(driver.time(call, clock) for _ in range(repeats))

    times = {"triplets": min(assemble("t") for _ in range(repeats))}
    times["rows"] = min(assemble("a") for _ in range(repeats))
    times["whole"] = times["rows"] + from_zero()
    times["update"] = fastest("u")
    times["step"] = times["update"] + from_zero()
    times["solve"] = from_zero()
    times["call"] = fastest("s")
    times["multiply"] = fastest("m")
    times["precondition"] = fastest("p")
    driver.time("d", clock)
    return times


def main():
    parser = make_parser(__doc__)
    parser.add_argument(
        "--option", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help="the solver's"
    )
    arguments = parser.parse_args()
    options = {"warm_start_gain": 1, **dict(arguments.option)}  # so that a solve from the solution has nothing to do
    print("| problem | interface | " + " | ".join(COLUMNS) + " |\n|---|---|" + "--:|" * len(COLUMNS))
    for problem in arguments.problems:
        A, b = gallery(arguments.drivers, problem, arguments.device)
        x = b.copy()
        given = options, A, A.tocoo().row, b, x
        names = ["C++", "C", "Fortran"] + ["PETSc"] * (arguments.device == "cpu")
        drivers = {name: driver for name in names if (driver := Compiled(arguments.drivers, name, *given)).handle}
        drivers["Python"] = Python(arguments.device, *given)
        small = len(b) < 100_000

        best = defaultdict(lambda: float("inf"))
        rounds, end = 0, time.monotonic() + arguments.seconds
        while (rounds := rounds + 1) <= 3 or time.monotonic() < end:
            for name, driver in drivers.items():
                for column, seconds in one_round(driver, arguments.clock, x, 10 if small else 3).items():
                    best[name, column] = min(best[name, column], seconds)

        for name in drivers:
            cells = [cell(name, column, best[name, column], best["C++", column], small) for column in COLUMNS]
            print(f"| `{problem}` | {name} | " + " | ".join(cells) + " |", flush=True)


def cell(name, column, seconds, in_cpp, small):
    if name == "PETSc" and column in ("rows", "triplets", "update", "multiply"):
        return ""
    if name == "C++":
        return f"{1e6 * seconds:,.0f} µs" if small else f"{1e3 * seconds:,.2f} ms"
    return f"{1e6 * (seconds - in_cpp):+.1f} µs" if small else f"{seconds / in_cpp - 1:+.1%}"


if __name__ == "__main__":
    main()
