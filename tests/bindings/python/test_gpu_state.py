"""Streams, and arrays on the wrong device."""

import os

import numpy as np
import pytest

import halosolve

pytestmark = pytest.mark.skipif(os.environ.get("HALOSOLVE_DEVICE") != "gpu", reason="these need a GPU")


@pytest.mark.parametrize("on_it", [False, True])
def test_work_queued_on_the_current_stream_comes_first(A, b, on_it):
    cupy = pytest.importorskip("cupy")
    late_copy = cupy.ElementwiseKernel(
        "float64 a", "float64 b", "for (long long t = clock64(); clock64() - t < 200000000;) {} b = a;"
    )
    given, rhs = cupy.array(b), cupy.zeros(400)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        solver = halosolve.Solver(A, device="gpu", stream=stream.ptr if on_it else None)
        late_copy(given, rhs)
        assert A @ solver.solve(rhs).get() == pytest.approx(b, abs=1e-6)
        del solver  # before its stream


def test_a_gpu_array_is_refused_by_a_matrix_on_the_cpu(A, b):
    cupy = pytest.importorskip("cupy")
    solver = halosolve.Solver(A, device="cpu")
    with pytest.raises(halosolve.InputError, match="b is on GPU 0, but the matrix is on the CPU"):
        solver.solve(cupy.array(b))
    assert np.isfinite(solver.solve(b)).all()
