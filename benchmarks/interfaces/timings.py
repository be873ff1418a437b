"""Times assembly, a value update and a solve through every interface, in turns and on the same arrays.

It prints C++'s fastest times, and what each other interface adds to them. `call` is a solve that starts at the
solution, `whole` is assembly, set-up and solve, and `step` is an update, the refresh and a solve.
"""

import ctypes
import time
from collections import defaultdict
from ctypes import c_char_p, c_int, c_void_p

import numpy as np
from problems import drain, gallery, parse_arguments

import halosolve

OPTIONS = {"warm_start_gain": 1}  # so that a solve from the solution has nothing to do
PETSC_OPTIONS = (
    "-ksp_type halosolve -ksp_rtol 1e-8 -ksp_initial_guess_nonzero -ksp_error_if_not_converged "
    "-halosolve_warm_start_gain 1 -halosolve_device cpu"
)
COLUMNS = ["assemble", "update", "solve", "call", "whole", "step"]


class Problem(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("rows", "entries", "on_gpu")),
        *((name, c_void_p) for name in ("offsets", "columns", "values", "b", "x")),
        ("options", c_char_p),
    )


class Compiled:
    def __init__(self, drivers, name, A, b, x):
        on_gpu = not isinstance(b, np.ndarray)
        addresses = [array.data.ptr if on_gpu else array.ctypes.data for array in (A.indptr, A.indices, A.data, b, x)]
        options = " ".join(f"{option.replace('_', '-')}={value}" for option, value in OPTIONS.items())
        self.problem = Problem(
            len(b), A.nnz, on_gpu, *addresses, (PETSC_OPTIONS if name == "PETSc" else options).encode()
        )
        drivers.open_driver.restype, drivers.time_driver.restype = c_void_p, ctypes.c_double
        self.drivers, self.handle = drivers, c_void_p(drivers.open_driver(name.encode(), ctypes.byref(self.problem)))

    def time(self, calls, clock):
        return self.drivers.time_driver(self.handle, calls.encode(), clock)

    def __del__(self):
        self.drivers.close_driver(self.handle)


class Python:
    def __init__(self, device, A, b, x):
        self.device, self.A, self.b, self.x = device, A, b, x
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
            else:
                self.solver = self.solver or halosolve.Solver(self.matrix, **OPTIONS)
                self.solver.solve(self.b, self.x)
        return time.clock_gettime(clock) - start


def one_round(driver, clock, x, repeats):
    """The short calls are repeated, since they are the noisy ones."""

    def from_zero():
        x[...] = 0
        drain(x)
        return driver.time("s", clock)

    def assemble():
        driver.time("d", clock)
        return driver.time("a", clock)

    times = {"assemble": min(assemble() for _ in range(repeats))}
    times["whole"] = times["assemble"] + from_zero()
    times["update"] = min(driver.time("u", clock) for _ in range(repeats))
    times["step"] = times["update"] + from_zero()
    times["solve"] = from_zero()
    times["call"] = min(driver.time("s", clock) for _ in range(repeats))
    driver.time("d", clock)
    return times


def main():
    arguments = parse_arguments(__doc__)
    print("| problem | interface | " + " | ".join(COLUMNS) + " |\n|---|---|" + "--:|" * len(COLUMNS))
    for problem in arguments.problems:
        A, b = gallery(arguments.drivers, problem, arguments.device)
        x = b.copy()
        names = ["C++", "C", "Fortran"] + ["PETSc"] * (arguments.device == "cpu")
        drivers = {name: driver for name in names if (driver := Compiled(arguments.drivers, name, A, b, x)).handle}
        drivers["Python"] = Python(arguments.device, A, b, x)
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
    if name == "PETSc" and column in ("assemble", "update"):
        return ""
    if name == "C++":
        return f"{1e6 * seconds:,.0f} µs" if small else f"{1e3 * seconds:,.2f} ms"
    return f"{1e6 * (seconds - in_cpp):+.1f} µs" if small else f"{seconds / in_cpp - 1:+.1%}"


if __name__ == "__main__":
    main()
