"""Finds the arrays inside another package's matrix."""

from __future__ import annotations

from typing import Any, NamedTuple

from ._arrays import Array, Torch, package_of
from ._errors import InputError


class Entries(NamedTuple):
    major: Array  # the offsets of rows, or the row of each triplet
    minor: Array
    values: Array
    block_size: int | None  # None for triplets


def entries_of(A: Any) -> Entries:
    """The values are A's own array, in its order, for the CSR, BSR, COO and CSC formats."""
    if len(getattr(A, "shape", ())) != 2:
        raise InputError(
            f"A must be a matrix of SciPy, NumPy, CuPy or PyTorch with two axes, not this {type(A).__name__}"
        )
    package = package_of(A)
    if isinstance(package, Torch):
        return _of_tensor(A.detach(), package.module)
    if package:
        dense = package.module.asarray(A)
        rows, columns = dense.nonzero()
        return Entries(rows, columns, dense[rows, columns], None)
    if not hasattr(A, "tocoo"):
        raise InputError(f"A must have stored entries, which a {type(A).__name__} does not")
    if A.format == "csr":
        return Entries(A.indptr, A.indices, A.data, 1)
    if A.format == "bsr" and A.blocksize[0] == A.blocksize[1]:
        return Entries(A.indptr, A.indices, A.data, A.blocksize[0])
    triplets = A.tocoo(copy=False)
    return Entries(triplets.row, triplets.col, triplets.data, None)


def _of_tensor(A: Any, torch: Any) -> Entries:
    if A.layout == torch.strided:
        A = A.to_sparse()
    if A.layout == torch.sparse_coo:
        # These two also take a tensor that has duplicates.
        return Entries(A._indices()[0], A._indices()[1], A._values(), None)
    if A.layout == torch.sparse_csr:
        return Entries(A.crow_indices(), A.col_indices(), A.values(), 1)
    if A.layout == torch.sparse_bsr and A.values().shape[1] == A.values().shape[2]:
        return Entries(A.crow_indices(), A.col_indices(), A.values(), A.values().shape[1])
    raise InputError(f"a sparse tensor must be CSR, COO, or BSR with square blocks, not {A.layout}")
