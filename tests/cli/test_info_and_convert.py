import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from reference import load, metadata, positive_definite, save, vector
from scipy.sparse.linalg import norm


@pytest.mark.device
def test_info_describes_a_gallery_problem(halosolve):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(6, 6))
    expected = sp.csr_matrix(sp.kronsum(sp.kronsum(line, line), line).toarray())
    info = halosolve.json("info", "gallery:poisson7:6", "--format", "csr", ranks=2)
    assert (info["rows"], info["columns"], info["nonzeros"]) == (216, 216, expected.nnz)
    assert info["frobenius"] == pytest.approx(norm(expected), rel=1e-14)
    assert (info["storage"], info["halo_nonzeros"], info["method"]) == ("csr", 2 * 36, "cg")
    assert info["reason"]


def test_info_describes_a_matrix_that_cannot_be_solved(halosolve, tmp_path):
    save(tmp_path / "two.h5", positive_definite(3), wide=sp.csr_matrix(np.ones((2, 8), np.float32)))
    wide = ["two.h5", "--object", "wide", "--method", "cg"]
    info = halosolve.json("info", *wide, ranks=3)
    assert (info["rows"], info["columns"], info["frobenius"], info["method"]) == (2, 8, 4, None)
    assert "square" in info["reason"]
    assert "two.h5: /wide: " in halosolve.error("solve", *wide, ranks=3)


@pytest.mark.device
def test_convert_carries_a_system_through_matrix_market_and_back(halosolve, tmp_path):
    matrix, b, x0 = positive_definite(100, complex), vector(100, complex), vector(100) + 0j
    save(tmp_path / "in.h5", matrix, b=b, x0=x0)
    files = halosolve.json("convert", "in.h5", "s.mtx.gz", ranks=3)["files"]
    assert files == ["s.mtx.gz", "s_b.mtx.gz", "s_x0.mtx.gz"]
    assert (scipy.io.mmread(tmp_path / files[0]) != matrix).nnz == 0
    assert np.array_equal(scipy.io.mmread(tmp_path / files[1])[:, 0], b)

    halosolve.json("convert", files[0], "out.h5", "--rhs", files[1], "--x0", files[2], ranks=2)
    assert (load(tmp_path / "out.h5") != matrix).nnz == 0
    assert np.array_equal(load(tmp_path / "out.h5", "b"), b)
    assert np.array_equal(load(tmp_path / "out.h5", "x"), x0)
    assert metadata(tmp_path / "out.h5")["halosolve"]["format_version"] == 1


def test_convert_keeps_a_vector_a_vector(halosolve, tmp_path):
    scipy.io.mmwrite(tmp_path / "v.mtx", np.array([[1], [0], [3]]))
    halosolve.text("convert", "v.mtx", "v.h5")
    assert load(tmp_path / "v.h5").tolist() == [1, 0, 3]


def test_convert_writes_a_gallery_problem_with_its_b(halosolve, tmp_path):
    halosolve.text("convert", "gallery:elasticity:3", "system.h5", ranks=2)
    assert np.linalg.eigvalsh(load(tmp_path / "system.h5").toarray())[0] > 0
    assert len(load(tmp_path / "system.h5", "b")) == 81


@pytest.mark.parametrize("name", ["d" * 250, "run:1"], ids=["long", "colon"])
def test_several_ranks_read_and_write_a_path_that_mpi_io_cannot_take(halosolve, tmp_path, name):
    (tmp_path / name).mkdir()
    matrix = positive_definite(40)
    save(tmp_path / name / "a.h5", matrix, b=vector(40))
    # Open MPI's own MPI-IO would not split the name, so the ROMIO of other MPIs is chosen over it.
    halosolve.text("convert", f"{name}/a.h5", f"{name}/b.h5", ranks=3, environment={"OMPI_MCA_io": "^ompio"})
    assert (load(tmp_path / name / "b.h5") != matrix).nnz == 0
    assert np.array_equal(load(tmp_path / name / "b.h5", "b"), vector(40))


@pytest.mark.device
@pytest.mark.parametrize("ranks", [1, 3])
def test_bench_times_and_checks_the_product(halosolve, ranks):
    result = halosolve.json("bench", "gallery:cloud:8", ranks=ranks)
    assert result["agree"] is True
    assert result["spmv_us"] > 0
    assert result["cusparse_us"] > 0 if halosolve.device == "gpu" else result["cusparse_us"] is None
