"""What `info` says about a matrix, against NumPy, and the question about a lone triangle."""

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from reference import load, positive_definite, relative_error, save, vector
from scipy.sparse.linalg import norm


@pytest.mark.device
def test_info_agrees_with_numpy(halosolve, tmp_path):
    random = np.random.default_rng(3)
    dense = sp.random(90, 90, 0.2, random_state=random, data_rvs=random.standard_normal).toarray()
    dense = np.triu(np.tril(dense, 40), -70) + np.diag(random.choice([-30, 0, 1, 30], 90))
    dense[[7, 80]] = 0
    dense[50] *= 3
    matrix = sp.csr_matrix(dense)
    save(tmp_path / "a.h5", matrix)
    info = halosolve.json("info", "a.h5", ranks=3)

    diagonal, lengths, scales = np.diag(dense), np.diff(matrix.indptr), abs(dense).max(axis=1)
    off = dense - np.diag(diagonal)
    i, j = off.nonzero()
    halos = [{c for c in matrix[30 * r : 30 * r + 30].indices if c // 30 != r} for r in range(3)]
    expected = {
        "symmetry": "general",
        "symmetric_pattern": False,
        "lone_triangle": None,
        "diagonal_sign": "mixed",
        "zero_diagonals": (diagonal == 0).sum(),
        "dominant_rows": ((abs(diagonal) >= abs(off).sum(axis=1)) & (diagonal != 0)).sum(),
        "positive_off_diagonals": (off > 0).sum(),
        "row_scale_min": scales[scales > 0].min(),
        "row_scale_max": scales.max(),
        "row_length_min": 0,
        "row_length_mean": lengths.mean(),
        "row_length_max": lengths.max(),
        "empty_rows": 2,
        "lower_bandwidth": (i - j).max(),
        "upper_bandwidth": (j - i).max(),
        "block_size": 1,
        "rank_rows": [30, 30, 30],
        "rank_halo": [len(halo) for halo in halos],
        "rank_neighbors": [len({c // 30 for c in halo}) for halo in halos],
    }
    assert {key: info[key] for key in expected} == expected
    assert info["asymmetry"] == pytest.approx(np.linalg.norm(np.triu(off - off.T)) / np.linalg.norm(off), rel=0.15)


REAL, COMPLEX = positive_definite(200), positive_definite(200, complex)
ONE_ENTRY = sp.coo_matrix(([1e-6], ([3], [150])), shape=REAL.shape)


@pytest.mark.parametrize(
    ("matrix", "symmetry", "sign"),
    [
        (-1e200 * REAL, "symmetric", "negative"),
        (REAL + 1e30 * sp.eye(200) + ONE_ENTRY, "general", "positive"),
        (COMPLEX, "hermitian", "positive"),
        (COMPLEX + 1j * sp.eye(200), "general", "positive"),
        (REAL * (1 + 1j), "symmetric", "positive"),
        (COMPLEX.imag, "skew-symmetric", "none"),
    ],
)
def test_info_tells_the_symmetry(halosolve, tmp_path, matrix, symmetry, sign):
    save(tmp_path / "a.h5", sp.csr_matrix(matrix).copy())
    info = halosolve.json("info", "a.h5")
    assert (info["symmetry"], info["diagonal_sign"]) == (symmetry, sign)


@pytest.mark.device
def test_info_finds_blocks_and_measures_the_solvers_memory(halosolve):
    small, large = (
        halosolve.json("info", "gallery:elasticity:8", "--method", "gmres", "--restart", k) for k in (300, 400)
    )
    assert small["block_size"] == 3
    odd = ("gallery:poisson7:5", "--block-size", 2, "--partition", "graph")
    assert halosolve.json("info", *odd, ranks=2)["rows"] == 125
    assert small["memory_bytes"] > small["storage_bytes"]
    vectors = (large["memory_bytes"] - small["memory_bytes"]) / (8 * small["rows"])
    assert 100 <= vectors < 200


def test_info_lists_the_objects(halosolve, tmp_path):
    save(tmp_path / "a.h5", REAL, b=vector(200), **{"K\x1b[2J": COMPLEX})
    with h5py.File(tmp_path / "a.h5", "a") as file:
        file["title"] = "words"
    objects = halosolve.json("info", "a.h5")["objects"]
    assert [(one["name"], one["role"], one.get("rows")) for one in objects] == [
        ("/", "A", 200),
        ("/K\x1b[2J", None, 200),
        ("/b", "b", 200),
        ("/title", None, None),
    ]
    text = halosolve.text("info", "--list", "a.h5", ranks=2)
    assert "/K\ufffd[2J: complex 200 x 200 matrix, binsparse CSR" in text
    assert "/title: does not hold numbers" in text


def test_solve_asks_about_a_lone_triangle(halosolve, tmp_path):
    lower, b = sp.tril(REAL).tocsr(), vector(200)
    save(tmp_path / "a.h5", lower, b=b)
    assert halosolve.json("info", "a.h5")["lone_triangle"] == "lower"
    assert "--triangle symmetric" in halosolve.error("solve", "a.h5", ranks=3)
    for answer, matrix in [("symmetric", REAL), ("as-is", lower)]:
        halosolve.text("solve", "a.h5", "--triangle", answer, "-o", "x.h5", ranks=2)
        assert relative_error(matrix @ load(tmp_path / "x.h5"), b) <= 1e-8
    halosolve.text("convert", "a.h5", "whole.mtx", "--triangle", "symmetric")
    assert norm(scipy.io.mmread(tmp_path / "whole.mtx") - REAL) == 0
