"""What halosolve needs of NumPy's, CuPy's and PyTorch's arrays. Only NumPy is imported here."""

from __future__ import annotations

import functools
import sys
from typing import Any

import numpy

from ._errors import InputError

# A NumPy or CuPy array, or a PyTorch tensor.
Array = Any

HOST = -1
TYPES = {"int32": 1, "int64": 2, "float32": 3, "float64": 4, "complex64": 5, "complex128": 6}


class NumPy:
    def __init__(self, module: Any) -> None:
        self.module = module
        self.types = {self.dtype(name): code for name, code in TYPES.items()}
        self.index_types = {self.dtype("int32"), self.dtype("int64")}

    def dtype(self, name: str) -> Any:
        return numpy.dtype(name)

    def gpu(self, array: Array) -> int:
        return HOST

    def stream(self, gpu: int) -> int:
        """The one on which the package now queues its work."""
        return 0

    def inspect(self, array: Array) -> tuple[int, int | None, int, bool]:
        """Its GPU; its address, if its memory has its elements in C order; its size; and whether it can be written."""
        flags = array.flags
        return HOST, array.ctypes.data if flags.c_contiguous else None, array.size, flags.writeable

    def copy(self, array: Array, dtype: Any) -> Array:
        return array.astype(dtype, order="C")

    def new(self, like: Array, shape: tuple[int, ...], zero: bool) -> Array:
        return (self.module.zeros if zero else self.module.empty)(shape, like.dtype)


class CuPy(NumPy):
    def gpu(self, array: Array) -> int:
        return int(array.data.device_id)

    def stream(self, gpu: int) -> int:
        return int(self.module.cuda.get_current_stream(gpu).ptr)

    def inspect(self, array: Array) -> tuple[int, int | None, int, bool]:
        memory = array.data
        return memory.device_id, memory.ptr if array.flags.c_contiguous else None, array.size, True

    def copy(self, array: Array, dtype: Any) -> Array:
        with array.device:
            return super().copy(array, dtype)

    def new(self, like: Array, shape: tuple[int, ...], zero: bool) -> Array:
        with like.device:
            return super().new(like, shape, zero)


class Torch(NumPy):
    def dtype(self, name: str) -> Any:
        return getattr(self.module, name)

    def gpu(self, array: Array) -> int:
        if array.is_cuda:
            return int(array.get_device())
        if array.device.type != "cpu":
            raise InputError(f"a tensor must be on the CPU or a CUDA device, not on {array.device}")
        return HOST

    def stream(self, gpu: int) -> int:
        return int(self.module.cuda.current_stream(gpu).cuda_stream)

    def inspect(self, array: Array) -> tuple[int, int | None, int, bool]:
        if array.layout != self.module.strided:
            raise InputError("a dense tensor is needed here, not a sparse one")
        plain = array.is_contiguous() and not array.is_conj() and not array.is_neg()
        return self.gpu(array), array.data_ptr() if plain else None, array.numel(), not array.requires_grad

    def copy(self, array: Array, dtype: Any) -> Array:
        return array.new_empty(array.shape, dtype=dtype).copy_(array.detach())

    def new(self, like: Array, shape: tuple[int, ...], zero: bool) -> Array:
        return like.new_zeros(shape) if zero else like.new_empty(shape)


_packages: dict[type, NumPy | None] = {}


def package_of(array: object) -> NumPy | None:
    kind = type(array)
    if kind not in _packages:
        _packages[kind] = _find_package(kind)
    return _packages[kind]


def _find_package(kind: type) -> NumPy | None:
    for name, class_name, package in ("numpy", "ndarray", NumPy), ("cupy", "ndarray", CuPy), ("torch", "Tensor", Torch):
        if name in sys.modules and issubclass(kind, getattr(sys.modules[name], class_name)):
            return package(sys.modules[name])
    return None


def as_array(given: object, name: str) -> tuple[Array, NumPy]:
    """A list or the like becomes a NumPy array."""
    package = _packages.get(type(given)) or package_of(given)
    if package:
        return given, package
    try:
        array = numpy.array(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array: {error}") from None
    if array.dtype.kind not in "biufc":
        raise InputError(f"{name} must be an array of numbers, not a {type(given).__name__}")
    return as_array(array, name)


def type_name(array: Array) -> str:
    return _name_of(array.dtype)


@functools.cache  # NumPy takes microseconds over it
def _name_of(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def converted(given: object, name: str, to: str) -> Array:
    """The array itself if it has that type, and otherwise a copy that does."""
    array, package = as_array(given, name)
    if package.types.get(array.dtype) == TYPES[to]:
        return array
    if "complex" in type_name(array) and "complex" not in to:
        raise InputError(f"{name} must be real, but is {type_name(array)}")
    return package.copy(array, package.dtype(to))


def as_indices(given: object, name: str) -> Array:
    array, package = as_array(given, name)
    if array.dtype in package.index_types:
        return array
    if "int" not in type_name(array) and 0 not in array.shape:
        raise InputError(f"{name} must be integers, not {type_name(array)}")
    return converted(array, name, "int64")


@functools.cache
def scalar_type(*dtypes: Any) -> str:
    """The one that holds them all. Integers count as float64 if there is nothing else."""
    names = {_name_of(dtype) for dtype in dtypes}
    inexact = names - {name for name in names if "int" in name or name == "bool"}
    if not inexact <= TYPES.keys():
        raise InputError(f"values must be float32, float64, complex64 or complex128, not {min(inexact - TYPES.keys())}")
    return _name_of(numpy.result_type(*inexact)) if inexact else "float64"
