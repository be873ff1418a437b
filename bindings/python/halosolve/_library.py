"""The C interface. Through ctypes one build serves every Python, and each call releases the GIL."""

import ctypes
import threading
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

from ._errors import Error, InputError

NOT_CONVERGED, BAD_INPUT, INTERRUPTED = 1, 2, 4


class CArray(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_int64), ("type", c_int))


class COption(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("help", c_char_p), ("accepts", c_char_p), ("default", c_char_p))


CMonitor = ctypes.CFUNCTYPE(c_int, c_int64, c_double, c_void_p)

_shared_object = ctypes.CDLL(str(Path(__file__).with_name("libhalosolve.so")))


def _declare(name: str, *arguments: Any, result: Any = c_int) -> Any:
    function = getattr(_shared_object, "halosolve_" + name)
    function.argtypes, function.restype = arguments, result
    return function


_in, _out = c_void_p, POINTER(c_void_p)
_sizes, _arrays = (c_int64, c_int64), (CArray, CArray)

error_message = _declare("error_message", result=c_char_p)
version: str = _declare("version", result=c_char_p)().decode()
mpi_version = _declare("mpi_version", result=c_char_p)
gpu_count = _declare("gpu_count")
option_at = _declare("option_at", c_int, result=POINTER(COption))

context_create = _declare("context_create_f", POINTER(c_int), c_int, _out)
context_create_on_stream = _declare("context_create_on_stream_f", POINTER(c_int), c_int, c_void_p, _out)
context_destroy = _declare("context_destroy", _in, result=None)
context_gpu = _declare("context_gpu", _in)
context_agree = _declare("context_agree", _in, c_char_p, c_int)
context_wait_for = _declare("context_wait_for", _in, c_void_p)

matrix_from_block_csr = _declare("matrix_from_block_csr", _in, *_sizes, c_int, *_arrays, CArray, c_int, _out)
matrix_from_triplets = _declare("matrix_from_triplets", _in, *_sizes, *_arrays, CArray, c_int, _out)
matrix_from_elements = _declare("matrix_from_elements", _in, c_int64, c_int, *_arrays, c_int, _out)
matrix_destroy = _declare("matrix_destroy", _in, result=None)
matrix_update_values = _declare("matrix_update_values", _in, CArray)
matrix_eliminate = _declare("matrix_eliminate", _in, CArray)
matrix_lift = _declare("matrix_lift", _in, *_arrays)
matrix_multiply = _declare("matrix_multiply", _in, *_arrays)

solver_create = _declare("solver_create", _in, c_char_p, _out)
solver_destroy = _declare("solver_destroy", _in, result=None)
solve = _declare("solve", _in, *_arrays, c_void_p)
solver_set_up = _declare("solver_set_up", _in)
solver_precondition = _declare("solver_precondition", _in, *_arrays)
solver_set_options = _declare("solver_set_options", _in, c_char_p)
solver_set_vectors = _declare("solver_set_vectors", _in, c_int, c_int, POINTER(CArray))
solver_set_coordinates = _declare("solver_set_coordinates", _in, c_int, CArray)
solver_set_preconditioning_matrix = _declare("solver_set_preconditioning_matrix", _in, _in)
solver_set_monitor = _declare("solver_set_monitor", _in, CMonitor, c_void_p)
solver_stop_on_interrupt = _declare("solver_stop_on_interrupt", _in, c_int)
solver_report = _declare("solver_report", _in, POINTER(c_char_p))

# Threads take turns in the library: they share contexts, and MPI may not allow more.
lock = threading.RLock()


def last_message() -> str:
    return str(error_message().decode(errors="replace"))


def check(code: int) -> None:
    if code == INTERRUPTED:
        raise KeyboardInterrupt
    if code != 0:
        raise (InputError if code == BAD_INPUT else Error)(last_message())


def call(function: Callable[..., int], *arguments: Any) -> None:
    with lock:
        code = function(*arguments)
    if code != 0:
        check(code)


class Handle(c_void_p):
    """A C object, which is destroyed with this one."""

    _lock = lock  # the module's names may be gone when the interpreter ends

    def __init__(self, destroy: Callable[[c_void_p], None], create: Callable[..., int], *arguments: Any) -> None:
        super().__init__()
        self._destroy = destroy
        call(create, *arguments, self)

    def __del__(self) -> None:
        with self._lock:
            self._destroy(self)
