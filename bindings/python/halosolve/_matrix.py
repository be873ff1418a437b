"""An assembled matrix."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from . import _library as c
from ._arrays import Array, as_array, as_indices, converted, scalar_type
from ._context import Arguments, Context, Device, context_for, require_communicator
from ._entries import Entries, entries_of
from ._errors import InputError

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

Triangle = Literal["lower", "upper"]

_ONE_BASED, _HERMITIAN = 1, 8
_TRIANGLES = {None: 0, "lower": 2, "upper": 4}


class Matrix:
    """A sparse matrix on a device. With `comm` its rows are spread over the ranks, and every call is collective.

    `device` is auto, cpu or gpu; a matrix whose arrays are on a GPU stays there. `stream` is the address of a CUDA
    stream to work on. With `triangle`, the entries are that half of a symmetric matrix, or of a `hermitian` one.
    """

    rows: int
    """How many this rank owns: the length of its b."""
    columns: int
    """Likewise: the length of its x."""
    dtype: str

    def __init__(
        self,
        A: Any,
        *,
        triangle: Triangle | None = None,
        hermitian: bool = False,
        comm: Comm | None = None,
        device: Device = "auto",
        stream: int | None = None,
    ) -> None:
        """From a matrix of SciPy, NumPy, CuPy or PyTorch. With `comm` it has this rank's rows, and all columns."""
        self._read(A, None, lambda: _flags(0, triangle, hermitian), comm, device, stream)

    @classmethod
    def from_csr(
        cls,
        offsets: Array,
        indices: Array,
        values: Array,
        *,
        columns: int | None = None,
        block_size: int = 1,
        base: int = 0,
        triangle: Triangle | None = None,
        hermitian: bool = False,
        comm: Comm | None = None,
        device: Device = "auto",
        stream: int | None = None,
    ) -> Matrix:
        """This rank's rows, with global columns. `columns` is how many it owns, if not as many as rows."""
        self = cls._on(context_for(values, comm, device, stream))
        rows = self._context.agree(lambda: max(len(offsets) - 1, 0) * block_size)
        entries = Entries(offsets, indices, values, block_size)
        self._assemble(entries, rows, columns, lambda: _flags(base, triangle, hermitian))
        return self

    @classmethod
    def from_triplets(
        cls,
        rows: int,
        row_indices: Array,
        column_indices: Array,
        values: Array,
        *,
        columns: int | None = None,
        base: int = 0,
        triangle: Triangle | None = None,
        hermitian: bool = False,
        comm: Comm | None = None,
        device: Device = "auto",
        stream: int | None = None,
    ) -> Matrix:
        """Entries of any rank's rows, with global indices; duplicates are summed. This rank owns `rows` rows."""
        self = cls._on(context_for(values, comm, device, stream))
        entries = Entries(row_indices, column_indices, values, None)
        self._assemble(entries, rows, columns, lambda: _flags(base, triangle, hermitian))
        return self

    @classmethod
    def from_elements(
        cls,
        rows: int,
        indices: Array,
        values: Array,
        *,
        base: int = 0,
        comm: Comm | None = None,
        device: Device = "auto",
        stream: int | None = None,
    ) -> Matrix:
        """values[e, i, j] is added at indices[e, i] and indices[e, j], unless one of those is below `base`."""
        self = cls._on(context_for(values, comm, device, stream))
        arguments = Arguments(self._context)

        def prepare() -> tuple[Any, ...]:
            table = as_indices(indices, "indices")
            if table.ndim != 2:
                raise InputError(f"indices needs a row for each element, but has the shape {tuple(table.shape)}")
            self.rows = self.columns = _count(rows, "rows")
            given = arguments.add(table, "indices"), self._first_values(arguments, values, None)
            return self.rows, table.shape[1], *given, _flags(base, None, False)

        self._create(arguments, c.matrix_from_elements, prepare)
        return self

    def update_values(self, values: Array) -> None:
        """New values for the same entries, in the order first given: for a SciPy matrix, that of `A.data`."""
        arguments = Arguments(self._context)
        given = self._context.agree(lambda: arguments.add(values, "values"))
        c.check(arguments.run(c.matrix_update_values, self._handle, given))

    def eliminate(self, fixed_rows: Array) -> None:
        """Clears these global rows and their columns but for the diagonal, now and in every update."""
        arguments = Arguments(self._context)
        given = self._context.agree(lambda: arguments.add(as_indices(fixed_rows, "fixed_rows"), "fixed_rows"))
        c.check(arguments.run(c.matrix_eliminate, self._handle, given))

    def lift(self, x: Array, b: Array) -> None:
        """Makes b, in place, the right-hand side that goes with that, for the values that x has in the fixed rows."""
        arguments = Arguments(self._context)
        given = self._context.agree(lambda: (arguments.add(x, "x"), arguments.add(b, "b", written=True)))
        c.check(arguments.run(c.matrix_lift, self._handle, *given))

    def __matmul__(self, x: Array) -> Array:
        return self._map(c.matrix_multiply, self._handle, x, "x", self.rows)

    def _map(self, function: Callable[..., int], handle: c.Handle, given: Array, name: str, length: int) -> Array:
        """Calls a C function that takes one vector to another."""
        arguments = Arguments(self._context)

        def prepare() -> tuple[Array, c.CArray, c.CArray]:
            vector, package = as_array(converted(given, name, self.dtype), name)
            result = package.new(vector, (length,), zero=False)
            return result, arguments.add(vector, name), arguments.add(result, name, written=True)

        result, *both = self._context.agree(prepare)
        c.check(arguments.run(function, handle, *both))
        return result

    @classmethod
    def _on(cls, context: Context) -> Matrix:
        self = cls.__new__(cls)
        self._context = context
        return self

    @classmethod
    def _holding(cls, A: Any, b: Array, comm: Comm | None, device: Device, stream: int | None) -> Matrix:
        """A, in a type that also holds b."""
        self = cls.__new__(cls)
        self._read(A, b, lambda: 0, comm, device, stream)
        return self

    def _read(
        self, A: Any, b: Array, flags: Callable[[], int], comm: Comm | None, device: Device, stream: int | None
    ) -> None:
        entries, first, columns = (entries_of(A), 0, A.shape[1]) if comm is None else _entries_and_share(A, comm)
        self._context = context_for(entries.values, comm, device, stream)
        if entries.block_size is None and first > 0:
            entries = entries._replace(major=converted(entries.major, "A", "int64") + first)
        self._assemble(entries, A.shape[0], columns, flags, b)

    def _assemble(
        self, entries: Entries, rows: int, columns: int | None, flags: Callable[[], int], b: Array = None
    ) -> None:
        arguments = Arguments(self._context)
        triplets = entries.block_size is None

        def prepare() -> tuple[Any, ...]:
            self.rows = _count(rows, "rows")
            self.columns = self.rows if columns is None else _count(columns, "columns")
            major, minor = ("row_indices", "column_indices") if triplets else ("offsets", "indices")
            indices = (
                arguments.add(as_indices(entries.major, major), major),
                arguments.add(as_indices(entries.minor, minor), minor),
            )
            block = () if triplets else (_count(entries.block_size, "block_size"),)
            return self.rows, self.columns, *block, *indices, self._first_values(arguments, entries.values, b), flags()

        self._create(arguments, c.matrix_from_triplets if triplets else c.matrix_from_block_csr, prepare)

    def _first_values(self, arguments: Arguments, values: Array, b: Array) -> c.CArray:
        values = as_array(values, "values")[0]
        self.dtype = scalar_type(values.dtype, values.dtype if b is None else as_array(b, "b")[0].dtype)
        return arguments.add(converted(values, "values", self.dtype), "values")

    def _create(self, arguments: Arguments, create: Callable[..., int], prepare: Callable[[], tuple[Any, ...]]) -> None:
        prepared = self._context.agree(prepare)
        arguments.wait()
        self._handle = c.Handle(c.matrix_destroy, create, self._context.handle, *prepared)


def _count(number: Any, name: str) -> int:
    """ctypes would cut a number that does not fit."""
    if not hasattr(number, "__index__") or not 0 <= number < 2**31:
        raise InputError(f"{name} must be a whole number from 0 to 2**31 - 1, not {number!r}")
    return operator.index(number)


def _flags(base: int, triangle: Triangle | None, hermitian: bool) -> int:
    if base not in (0, 1):
        raise InputError(f"base is 0 or 1, not {base!r}")
    if triangle not in _TRIANGLES:
        raise InputError(f"triangle is lower, upper or None, not {triangle!r}")
    return base * _ONE_BASED + _TRIANGLES[triangle] + (_HERMITIAN if hermitian else 0)


def _entries_and_share(A: Any, comm: Comm) -> tuple[Entries, int, int]:
    """Also this rank's first row, and how many columns it owns: its rows' if A is square, else an equal share."""
    require_communicator(comm)
    try:
        entries, mine = entries_of(A), tuple(A.shape)
    except InputError as error:
        mine = (str(error),)
    shapes, rank = comm.allgather(mine), comm.rank
    for shape in shapes:
        if len(shape) == 1:
            raise InputError(shape[0])
    counts, widths = zip(*shapes, strict=True)
    if len(set(widths)) > 1:
        raise InputError(f"each rank's A must have all the columns, but they have from {min(widths)} to {max(widths)}")
    if len(shapes) > 1 and widths[0] > 0 and set(counts) == set(widths):
        raise InputError("every rank gave a square A, but with comm each gives only its own rows")
    equal = widths[0] // len(shapes) + (rank < widths[0] % len(shapes))
    return entries, sum(counts[:rank]), counts[rank] if sum(counts) == widths[0] else equal
