"""Where a matrix lives: the ranks, the device and the stream."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from . import _library as c
from ._arrays import HOST, Array, as_array, package_of, type_name
from ._errors import InputError

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

Device = Literal["auto", "cpu", "gpu", "mixed"]
Result = TypeVar("Result")

_DEVICES = ("auto", "cpu", "gpu", "mixed")  # in the order of C's numbers
_CURRENT_GPU = -1


class Context:
    def __init__(self, comm: Comm | None, device: Device, gpu: int, stream: int | None) -> None:
        """`gpu` is where the matrix's arrays are. The work then goes to its default stream, or to `stream`."""
        handle = None if comm is None else ctypes.c_int(comm.py2f())
        # A process by itself keeps to its current GPU, where ranks would spread over them.
        alone_with_gpu = comm is None and device != "cpu" and c.gpu_count() > 0
        on_stream = gpu != HOST or stream is not None or alone_with_gpu
        if on_stream:
            where = _CURRENT_GPU if gpu == HOST else gpu
            self.handle = c.Handle(c.context_destroy, c.context_create_on_stream, handle, where, stream)
        else:
            self.handle = c.Handle(c.context_destroy, c.context_create, handle, _DEVICES.index(device))
        self.stream = (stream or 0) if on_stream else None  # if the caller knows it
        self.gpu: int = c.context_gpu(self.handle)
        self.ranks: int = 1 if comm is None else comm.size

    def agree(self, step: Callable[[], Result], count: Callable[[Result], int] = lambda _: 0) -> Result:
        """Runs a step that does not communicate. If it fails on any rank, it does on all."""
        if self.ranks == 1:
            return step()
        try:
            result = step()
        except Exception as error:
            c.call(c.context_agree, self.handle, str(error).encode(errors="replace"), 0)
            raise
        c.call(c.context_agree, self.handle, None, count(result))
        return result


class Arguments:
    """The arrays of one call. Each is used in place unless it is strided; this keeps the copies of those that are."""

    __slots__ = ("_context", "_copies", "_kept", "_streams")

    def __init__(self, context: Context) -> None:
        self._context = context
        self._kept: list[Array] = []
        self._copies: list[tuple[Array, Array]] = []
        self._streams: dict[object, int] = {}

    def add(self, given: object, name: str, written: bool = False) -> c.CArray:
        array, package = as_array(given, name)
        gpu, address, size, writable = package.inspect(array)
        if written and not (array is given and writable):
            raise InputError(f"{name} must be an array that can be written in place")
        code = package.types.get(array.dtype)
        if code is None:
            raise InputError(f"{name} cannot be of type {type_name(array)}")
        if gpu != HOST:
            if gpu != self._context.gpu:
                home = "the CPU" if self._context.gpu == HOST else f"GPU {self._context.gpu}"
                raise InputError(f"{name} is on GPU {gpu}, but the matrix is on {home}")
            if package not in self._streams:
                self._streams[package] = package.stream(gpu)
        if address is None:
            array = package.copy(array, array.dtype)
            address = package.inspect(array)[1]
            if written:
                self._copies.append((given, array))
        self._kept.append(array)
        return c.CArray(address, size, code)

    def run(self, function: Callable[..., int], *arguments: Any) -> int:
        if self._streams:
            self.wait()
        with c.lock:
            code = function(*arguments)
        for original, copy in self._copies:
            original[...] = copy
        return code

    def wait(self) -> None:
        """For the kernels that fill the arrays, if they are on another stream than ours."""
        for stream in self._streams.values():
            if stream != self._context.stream:
                c.call(c.context_wait_for, self._context.handle, stream)


# Contexts are kept, since making one takes milliseconds and a GPU's memory pool is then warm.
_of_this_process: dict[object, Context] = {}


@functools.cache
def _attribute_key() -> int:
    from mpi4py import MPI

    theirs, ours = MPI.Get_library_version().split("\0")[0], c.mpi_version().decode()
    if theirs != ours:
        raise InputError(f"mpi4py uses {theirs.splitlines()[0]}, but halosolve uses {ours.splitlines()[0]}")
    return int(MPI.Comm.Create_keyval())


def require_communicator(comm: object) -> None:
    if not hasattr(comm, "py2f") or not comm:
        raise InputError("comm must be an mpi4py communicator other than COMM_NULL")


def _kept_for(comm: Comm | None) -> dict[object, Context]:
    """A communicator's are an attribute of it, and go when it is freed."""
    if comm is None:
        return _of_this_process
    require_communicator(comm)
    kept: Any = comm.Get_attr(_attribute_key())
    if kept is None:
        kept = {}
        comm.Set_attr(_attribute_key(), kept)
    return kept  # type: ignore[no-any-return]


def context_for(values: object, comm: Comm | None, device: Device, stream: int | None) -> Context:
    """Collective. `values` is the matrix's array of values, or whatever was given in its place."""
    kept = _kept_for(comm)
    package = package_of(values)
    gpu = package.gpu(values) if package else HOST
    mine = (device, gpu != HOST, stream is not None)
    everyones = ((mine, gpu),) if comm is None else tuple(comm.allgather((mine, gpu)))
    if device in _DEVICES and everyones in kept:
        return kept[everyones]
    if any(choice != mine for choice, _ in everyones):
        raise InputError("the ranks differ in their device or stream, or in whether their arrays are on a GPU")
    if device not in _DEVICES:
        raise InputError(f"device is auto, cpu, gpu or mixed, not {device!r}")
    if device == "cpu" and (gpu != HOST or stream is not None):
        raise InputError("device is cpu, but a GPU's array or stream was given")
    if stream is not None:
        return Context(comm, device, gpu, stream)
    with c.lock:
        if everyones not in kept:
            kept[everyones] = Context(comm, device, gpu, None)
        return kept[everyones]


def release_memory(comm: Comm | None = None) -> None:
    """Lets the GPU memory that is kept for later solves go, with the last matrix that uses it. Collective."""
    _kept_for(comm).clear()
