import os
import pty
import select

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from reference import load, metadata, positive_definite, relative_error, save, vector
from scipy.sparse.linalg import spsolve


@pytest.mark.device
@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_solves_an_hdf5_system(halosolve, tmp_path, ranks):
    matrix, b = positive_definite(1000), vector(1000)
    save(tmp_path / "system.h5", matrix, b=b, storage={"compression": "gzip"} if ranks == 2 else None)
    report = halosolve.json("solve", "system.h5", "-o", "x.h5", "--rtol", 1e-10, ranks=ranks)

    x = load(tmp_path / "x.h5")
    assert relative_error(x, spsolve(matrix, b)) < 1e-8
    assert report["residual"] == pytest.approx(relative_error(matrix @ x, b), rel=1e-3, abs=0)
    assert report["residual"] <= 1e-10
    assert report["scaled_residual"] <= 1e-9
    assert (report["status"], report["method"], report["precond"]) == ("converged", "cg", "jacobi")
    assert (report["device"], report["ranks"], report["rhs"]) == (halosolve.device, ranks, "file")
    assert min(report[key] for key in ("iterations", "read_seconds", "setup_seconds", "solve_seconds")) > 0
    assert "refresh_seconds" not in report
    assert len(report.pop("history")) == report["iterations"] + 1
    assert report.pop("output") == "x.h5"
    assert metadata(tmp_path / "x.h5")["halosolve"]["report"] == report


@pytest.mark.device
def test_solves_hermitian_matrix_market_repeatedly(halosolve, tmp_path):
    matrix, b = positive_definite(300, complex), vector(300, complex)
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix, symmetry="hermitian", precision=17)
    scipy.io.mmwrite(tmp_path / "b.mtx", b[:, None], precision=17)
    report = halosolve.json("solve", "a.mtx", "--rhs", "b.mtx", "-o", "x.mtx", "--repeat", 2, ranks=3)
    assert relative_error(matrix @ scipy.io.mmread(tmp_path / "x.mtx")[:, 0], b) <= 1e-8
    assert report["refresh_seconds"] > 0
    assert report["iterations"] > 1


@pytest.mark.device
def test_solves_with_more_ranks_than_rows(halosolve, tmp_path):
    save(tmp_path / "system.h5", sp.csr_matrix([[2.0, -1], [-1, 2]]), b=np.array([0.0, 3]))
    halosolve.json("solve", "system.h5", "-o", "x.h5", ranks=4)
    assert load(tmp_path / "x.h5") == pytest.approx([1, 2])


def test_makes_the_same_b_on_any_number_of_ranks(halosolve, tmp_path):
    save(tmp_path / "a.h5", positive_definite(200))
    loose = halosolve.json("solve", "a.h5", "-o", "loose.h5", "--rtol", 1e-4)
    text = halosolve.text("solve", "a.h5", "-o", "tight.h5", "--rtol", 1e-13, ranks=3)
    assert loose["rhs"] == "generated"
    error = relative_error(load(tmp_path / "loose.h5"), load(tmp_path / "tight.h5"))
    assert loose["error"] == pytest.approx(error, rel=1e-3)
    assert text.count("converged in") == 1
    assert "no b was given" in text


def test_solves_a_real_matrix_with_a_complex_b(halosolve, tmp_path):
    matrix, b = positive_definite(50), vector(50, complex)
    save(tmp_path / "system.h5", matrix)
    with h5py.File(tmp_path / "system.h5", "a") as file:
        file["b"] = b
    halosolve.json("solve", "system.h5", "-o", "x.h5", ranks=2)
    assert relative_error(matrix @ load(tmp_path / "x.h5"), b) <= 1e-8


def test_starts_from_the_guess_in_the_file_or_the_one_given(halosolve, tmp_path):
    matrix, exact = positive_definite(50), vector(50)
    save(tmp_path / "system.h5", matrix, b=matrix @ exact, x=exact)
    save(tmp_path / "guess.h5", np.ones(50))
    assert halosolve.json("solve", "system.h5")["iterations"] <= 1
    assert halosolve.json("solve", "system.h5", "--x0", "guess.h5")["iterations"] > 5


def test_writes_a_finite_x_that_has_not_converged(halosolve, tmp_path):
    report = halosolve.json("solve", "gallery:diffusion:12", "--max-iters", 3, "-o", "x.h5", status=1)
    assert (report["status"], report["iterations"], report["rhs"]) == ("max_iterations", 3, "gallery")
    assert metadata(tmp_path / "x.h5")["halosolve"]["report"]["message"] == report["message"]
    assert np.isfinite(load(tmp_path / "x.h5")).all()


def test_gives_valid_json_for_nan_and_an_odd_name(halosolve, tmp_path):
    name = os.fsdecode(b'odd: "\xff\\\n.h5')
    save(tmp_path / "system.h5", positive_definite(4), x=np.full(4, np.nan))
    (tmp_path / "system.h5").rename(tmp_path / name)
    (tmp_path / "x.h5").write_text("earlier")
    report = halosolve.json("solve", name, "-o", "x.h5", status=1)
    assert report["matrix"] == 'odd: "\ufffd\\\n.h5'
    assert (report["status"], report["error"], report["output"]) == ("non_finite_guess", None, None)
    assert (tmp_path / "x.h5").read_text() == "earlier"


def test_fits_a_tall_system_by_least_squares(halosolve, tmp_path):
    matrix, b = sp.vstack([positive_definite(20), sp.eye(20)]).tocsr(), vector(40)
    save(tmp_path / "system.h5", matrix, b=b)
    report = halosolve.json("solve", "system.h5", "-o", "x.h5", ranks=3)
    assert (report["status"], report["method"]) == ("least_squares", "lsqr")
    assert relative_error(load(tmp_path / "x.h5"), np.linalg.lstsq(matrix.toarray(), b, rcond=None)[0]) < 1e-6


@pytest.mark.parametrize("ranks", [1, 2])
def test_shows_progress_on_a_terminal_alone(halosolve, ranks):
    endless = ["solve", "gallery:poisson7:30", "--method", "jacobi", "--omega", 1e-3, "--max-iters", 1e15]
    endless += ["--max-seconds", 1.3, "--device", halosolve.device]
    assert "iteration " not in halosolve.launch(*endless, ranks=ranks, status=1).stderr

    screen, terminal = pty.openpty()
    halosolve.launch(*endless, ranks=ranks, status=1, stderr=terminal)
    assert select.select([screen], [], [], 5)[0]
    assert b"iteration " in os.read(screen, 65536)
    os.close(terminal)
    os.close(screen)


@pytest.mark.device
def test_coordinates_from_a_file_give_multigrid_the_rigid_body_modes(halosolve, tmp_path):
    n = 13
    halosolve.text("convert", f"gallery:elasticity:{n}", "solid.h5")
    scipy.io.mmwrite(tmp_path / "nodes.mtx", np.indices((n, n, n), dtype=float).reshape(3, -1)[::-1].T)
    amg = ["--precond", "amg", "--merge", "off"]
    expected = halosolve.json("solve", f"gallery:elasticity:{n}", *amg)
    report = halosolve.json("solve", "solid.h5", *amg, "--block-size", 3, "--coordinates", "nodes.mtx", ranks=2)
    assert report["level_rows"] == expected["level_rows"]
    assert report["level_ranks"][0] == 2
    assert abs(report["iterations"] - expected["iterations"]) <= 1
    assert report["iterations"] < 0.75 * halosolve.json("solve", "solid.h5", *amg)["iterations"]
    assert "coordinates for 2197 nodes" in halosolve.error("solve", "gallery:poisson7:5", "--coordinates", "nodes.mtx")


@pytest.mark.device
@pytest.mark.parametrize(("size", "method", "precond"), [(127, "mr", "jacobi"), (32, "gmres", "amg")])
def test_two_processes_give_the_same_bits(halosolve, tmp_path, size, method, precond):
    arguments = ["solve", f"gallery:diffusion:{size}", "--method", method, "--precond", precond, "--max-iters", 4]
    first, second = (halosolve.json(*arguments, "-o", name, status=1) for name in ["x.h5", "again.h5"])
    x = load(tmp_path / "x.h5")
    assert x.any()
    assert x.tobytes() == load(tmp_path / "again.h5").tobytes()
    assert first["history"] == second["history"]
