"""The compiled drivers, and the gallery's problems as SciPy's or CuPy's arrays."""

import argparse
import ctypes
import time
from ctypes import POINTER, c_double, c_int64

import numpy as np
import scipy.sparse


def make_parser(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("drivers", type=ctypes.CDLL, help="the path of libbench_interfaces.so")
    parser.add_argument("problems", nargs="+", help="of the gallery, such as diffusion:100")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--seconds", type=float, default=20, help="to spend on each problem, at least")
    parser.add_argument(
        "--processor-time",
        dest="clock",
        action="store_const",
        const=time.CLOCK_PROCESS_CPUTIME_ID,
        default=time.CLOCK_MONOTONIC,
        help="in place of wall time, for one thread on a busy machine",
    )
    return parser


def gallery(drivers, name, device):
    """A, with 32-bit indices, and b."""
    found = []

    @ctypes.CFUNCTYPE(None, c_int64, POINTER(c_int64), POINTER(c_int64), POINTER(c_double), POINTER(c_double))
    def take(rows, offsets, columns, values, b):
        view, entries = np.ctypeslib.as_array, offsets[rows]
        arrays = view(values, (entries,)).copy(), view(columns, (entries,)), view(offsets, (rows + 1,))
        found.extend([scipy.sparse.csr_matrix(arrays, shape=(rows, rows)), view(b, (rows,)).copy()])

    drivers.with_gallery(name.encode(), take)
    A, b = found
    assert A.indices.dtype == A.indptr.dtype == np.int32
    if device == "cpu":
        return A, b
    import cupy
    import cupyx.scipy.sparse

    return cupyx.scipy.sparse.csr_matrix(A), cupy.array(b)


def drain(array):
    if not isinstance(array, np.ndarray):
        array.device.synchronize()
