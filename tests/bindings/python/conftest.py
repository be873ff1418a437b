"""HALOSOLVE_DEVICE is cpu (the default) or gpu. Each test of arrays runs with every package that is installed."""

import os

import numpy as np
import pytest
import scipy.sparse as sp

import halosolve

DEVICE = os.environ.get("HALOSOLVE_DEVICE", "cpu")
SKIPPED_STATUS = 77


def pytest_sessionstart():
    try:
        halosolve.Matrix(np.eye(1), device=DEVICE)
    except halosolve.InputError as error:
        if DEVICE != "gpu" or "a GPU was asked for" not in str(error):
            raise
        pytest.exit("skipped: there is no GPU", returncode=SKIPPED_STATUS)


class NumPy:
    def array(self, host):
        return np.array(host)

    def host(self, array):
        return np.asarray(array)

    def matrix(self, A):
        return A


class CuPy:
    def __init__(self):
        self.sparse = pytest.importorskip("cupyx.scipy.sparse")
        cupy = pytest.importorskip("cupy")
        self.array, self.host = cupy.array, cupy.asnumpy

    def matrix(self, A):
        return getattr(self.sparse, A.format + "_matrix")(A)


class Torch:
    def __init__(self):
        self.torch = pytest.importorskip("torch")

    def array(self, host):
        return self.torch.tensor(host, device="cuda" if DEVICE == "gpu" else "cpu")

    def host(self, array):
        return array.cpu().numpy()

    def matrix(self, A):
        if A.format == "coo":
            return self.torch.sparse_coo_tensor(
                self.array(np.array([A.row, A.col], np.int64)), self.array(A.data), A.shape
            )
        return self.torch.sparse_csr_tensor(*map(self.array, (A.indptr, A.indices, A.data)), A.shape)


@pytest.fixture(params=[NumPy, Torch] + ([CuPy] if DEVICE == "gpu" else []))
def package(request):
    return request.param()


@pytest.fixture
def device():
    return DEVICE


@pytest.fixture
def A():
    """Symmetric and positive definite, with 400 rows."""
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(20, 20))
    return sp.csr_matrix(sp.kronsum(line, line, format="csr") + sp.diags(np.linspace(0, 0.1, 400)))


@pytest.fixture
def b():
    return np.random.default_rng(1).random(400)
