"""Systems and files made and read with SciPy and h5py alone."""

import json

import h5py
import numpy as np
import scipy.sparse as sp


def positive_definite(n, dtype=float):
    """A Hermitian, diagonally dominant matrix with entries in every rank's columns."""
    random = np.random.default_rng(n)
    off = sp.coo_matrix((random.uniform(-1, 1, 4 * n), random.integers(0, n, (2, 4 * n))), shape=(n, n))
    off = sp.triu(off, 1) * (1 + 0.5j if dtype is complex else 1)
    off = off + off.conj().T
    return sp.csr_matrix(off + sp.diags(np.ravel(abs(off).sum(axis=1)) + 0.1))


def vector(n, dtype=float):
    parts = np.random.default_rng(1).uniform(-1, 1, (2, n))
    return parts[0] + 1j * parts[1] if dtype is complex else parts[0]


def relative_error(x, expected):
    return np.linalg.norm(x - expected) / np.linalg.norm(expected)


def put(group, item, **storage):
    """Stores a sparse matrix as binsparse CSR, or an array as DVEC."""
    arrays = {"pointers_to_1": item.indptr, "indices_1": item.indices} if sp.issparse(item) else {}
    values = item.data if sp.issparse(item) else item
    arrays["values"] = values.view(values.real.dtype)
    types = {name: str(array.dtype) for name, array in arrays.items()}
    if np.iscomplexobj(values):
        types["values"] = f"complex[{types['values']}]"
    header = {
        "version": "0.1.0",
        "format": "CSR" if sp.issparse(item) else "DVEC",
        "shape": item.shape,
        "number_of_stored_values": len(values),
        "data_types": types,
    }
    group.attrs["binsparse"] = json.dumps({"binsparse": header})
    for name, array in arrays.items():
        group.create_dataset(name, data=array, **storage)


def save(path, root, storage=None, **named):
    with h5py.File(path, "w") as file:
        put(file, root, **(storage or {}))
        for name, item in named.items():
            put(file.create_group(name), item, **(storage or {}))


def metadata(path, name="/"):
    with h5py.File(path) as file:
        return json.loads(file[name].attrs["binsparse"])


def load(path, name="/"):
    header = metadata(path, name)["binsparse"]
    dtype = {"float64": float, "complex[float64]": complex}[header["data_types"]["values"]]
    with h5py.File(path) as file:
        group = file[name]
        values = group["values"][:].view(dtype)
        assert header["number_of_stored_values"] == len(values)
        if header["format"] == "DVEC":
            assert header["shape"] == [len(values)]
            return values
        assert header["format"] == "CSR"
        matrix = sp.csr_matrix((values, group["indices_1"][:], group["pointers_to_1"][:]), shape=header["shape"])
        assert matrix.has_canonical_format
        return matrix
