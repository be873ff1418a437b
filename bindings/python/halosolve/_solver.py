"""Solving, once or many times."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from . import _library as c
from ._arrays import Array, as_array, converted, package_of
from ._context import Arguments, Device
from ._errors import InputError, NotConvergedError
from ._matrix import Matrix
from ._options import OptionValue, as_list
from ._report import Report, parse_report

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

Monitor = Callable[[int, float], "bool | None"]


class Solver:
    """Sets up once, and solves many times. With a communicator, every call is collective.

    A is a Matrix, or anything that makes one with `comm`, `device` and `stream`. Each of the three spaces is a list of
    vectors, or an array with a column for each; `coordinates` has a row for each node. The preconditioner is made from
    `preconditioning_matrix` if there is one. `monitor(iteration, residual)` stops a solve by returning True.
    halosolve.options() lists the other keywords.
    """

    def __init__(
        self,
        A: Any,
        *,
        null_space: Array | Sequence[Array] | str | None = None,
        left_null_space: Array | Sequence[Array] | None = None,
        near_null_space: Array | Sequence[Array] | None = None,
        coordinates: Array | None = None,
        preconditioning_matrix: Any = None,
        monitor: Monitor | None = None,
        comm: Comm | None = None,
        device: Device = "auto",
        stream: int | None = None,
        **options: OptionValue,
    ) -> None:
        def as_matrix(given: Any) -> Matrix:
            return given if isinstance(given, Matrix) else Matrix(given, comm=comm, device=device, stream=stream)

        if isinstance(null_space, str):  # the option of that name
            options["null_space"], null_space = null_space, None
        self.matrix = as_matrix(A)
        self._context = self.matrix._context
        self._handle = c.Handle(c.solver_destroy, c.solver_create, self.matrix._handle, as_list(options))
        self._raised: list[BaseException] = []
        c.call(c.solver_stop_on_interrupt, self._handle, 1)
        if monitor:
            self._monitor = _as_callback(monitor, self._raised)
            c.call(c.solver_set_monitor, self._handle, self._monitor, None)

        spaces = {"null_space": null_space, "left_null_space": left_null_space, "near_null_space": near_null_space}
        for kind, (name, vectors) in enumerate(spaces.items()):
            if vectors is not None or self._context.ranks > 1:  # another rank may have some
                self._set_vectors(kind, name, vectors)
        if coordinates is not None or self._context.ranks > 1:
            self._set_coordinates(coordinates)
        self.preconditioning_matrix = None if preconditioning_matrix is None else as_matrix(preconditioning_matrix)
        if self.preconditioning_matrix:
            c.call(c.solver_set_preconditioning_matrix, self._handle, self.preconditioning_matrix._handle)
        c.call(c.solver_set_up, self._handle)

    def solve(self, b: Array, x: Array | None = None) -> Array:
        """Returns x, or raises NotConvergedError. An x that is given is the first guess, and is overwritten.

        b has the matrix's type. With two axes, each of its columns is a right-hand side.
        """
        if self._context.ranks == 1 and getattr(b, "ndim", 0) == getattr(x, "ndim", 0) == 1:  # a time step's call
            self._solve(b, x, x)
            return x

        def prepare() -> tuple[Array, Array]:
            rhs, package = as_array(b, "b")
            if rhs.ndim not in (1, 2):
                raise InputError(f"b must have one axis or two, but has the shape {tuple(rhs.shape)}")
            if x is None:
                zeros = package.new(rhs, (*rhs.shape[1:], self.matrix.columns), zero=True)
                return rhs, zeros if rhs.ndim == 1 else zeros.T
            if not package_of(x) or x.ndim != rhs.ndim or x.shape[1:] != rhs.shape[1:]:
                raise InputError("x must be an array with as many axes and columns as b")
            return rhs, x

        rhs, result = self._context.agree(prepare, lambda both: -1 if both[0].ndim == 1 else both[0].shape[1])
        if rhs.ndim == 1:
            self._solve(rhs, result, result)
        else:
            for k in range(rhs.shape[1]):
                self._solve(rhs[:, k], result[:, k], result)
        return result

    def update_values(self, values: Array) -> None:
        """See Matrix.update_values(). The next solve refreshes what depends on them."""
        self.matrix.update_values(values)

    def set_options(self, **options: OptionValue) -> None:
        """New tolerances and limits keep the set-up; any other option repeats it."""
        c.call(c.solver_set_options, self._handle, as_list(options))

    def precondition(self, r: Array) -> Array:
        """Applies the preconditioner, a fixed linear operator, for a method of your own."""
        return self.matrix._map(c.solver_precondition, self._handle, r, "r", self.matrix.columns)

    @property
    def report(self) -> Report:
        """Of the last solve. This is not collective."""
        text = ctypes.c_char_p()
        with c.lock:
            c.call(c.solver_report, self._handle, text)
            return parse_report(text.value or b"")

    def _solve(self, b: Array, x: Array, whole_x: Array) -> None:
        arguments = Arguments(self._context)
        given = self._context.agree(lambda: (arguments.add(b, "b"), arguments.add(x, "x", written=True)))
        code = arguments.run(c.solve, self._handle, *given, None)
        if self._raised:
            raise self._raised.pop()
        if code == c.NOT_CONVERGED:
            raise NotConvergedError(c.last_message(), self.report, whole_x)
        if code != 0:
            c.check(code)

    def _set_vectors(self, kind: int, name: str, given: Array | Sequence[Array] | None) -> None:
        arguments = Arguments(self._context)

        def prepare() -> list[c.CArray]:
            vectors: Any = () if given is None else given
            if package_of(given):
                vectors = [given] if vectors.ndim == 1 else vectors.T
            return [arguments.add(converted(vector, name, self.matrix.dtype), name) for vector in vectors]

        vectors = self._context.agree(prepare)
        c.check(
            arguments.run(c.solver_set_vectors, self._handle, kind, len(vectors), (c.CArray * len(vectors))(*vectors))
        )

    def _set_coordinates(self, given: Array | None) -> None:
        arguments = Arguments(self._context)

        def prepare() -> tuple[int, c.CArray]:
            if given is None:
                return 0, c.CArray()
            table = converted(
                given, "coordinates", "float32" if self.matrix.dtype in ("float32", "complex64") else "float64"
            )
            if table.ndim != 2:
                raise InputError(f"coordinates needs a row for each node, but has the shape {tuple(table.shape)}")
            return table.shape[1], arguments.add(table, "coordinates")

        c.check(arguments.run(c.solver_set_coordinates, self._handle, *self._context.agree(prepare)))


def _as_callback(monitor: Monitor, raised: list[BaseException]) -> Any:
    """An exception cannot pass through C, so it stops the solve and is raised after it."""

    def callback(iteration: int, residual: float, _: object) -> bool:
        try:
            return bool(monitor(iteration, residual))
        except BaseException as error:
            raised[:] = [error]
            return True

    return c.CMonitor(callback)


def solve(
    A: Any,
    b: Array,
    x0: Array | None = None,
    *,
    comm: Comm | None = None,
    device: Device = "auto",
    stream: int | None = None,
    **settings: Any,
) -> Array:
    """Returns the x with A x = b, as an array like b, or raises NotConvergedError.

    It works in the type that holds both A and b, and leaves x0 as it is. The settings are Solver's.
    """
    matrix = A if isinstance(A, Matrix) else Matrix._holding(A, b, comm, device, stream)

    def prepare() -> tuple[Array, Array | None]:
        rhs = converted(b, "b", matrix.dtype)
        if x0 is None:
            return rhs, None
        guess, package = as_array(converted(x0, "x0", matrix.dtype), "x0")
        return rhs, package.copy(guess, guess.dtype)

    vectors = matrix._context.agree(prepare)
    settings.setdefault("reuse", "rebuild")  # one solve needs no data for refreshes
    return Solver(matrix, comm=comm, device=device, stream=stream, **settings).solve(*vectors)
