"""The dump of a failed solve, made through the environment and replayed by `solve`."""

import json

import h5py
import pytest


@pytest.fixture
def failed(halosolve, tmp_path):
    """The dump and the record of a solve on two ranks."""
    options = 'dump="the dumps" max-iters=4 method=minres name=bar'
    record = halosolve.json(
        "solve", "gallery:elasticity:5", ranks=2, status=1, environment={"HALOSOLVE_OPTIONS": options}
    )
    (file,) = (tmp_path / "the dumps").iterdir()
    return file, record


@pytest.mark.device
def test_a_dump_replays_on_any_number_of_ranks(halosolve, failed):
    file, first = failed
    assert file.name.startswith("bar-") and file.name in first["message"]
    for ranks in (1, 2, 3):
        again = halosolve.json("solve", file, ranks=ranks, status=1)
        assert (again["status"], again["method"], again["iterations"]) == ("max_iterations", "minres", 4)
        assert again["residual"] == (first["residual"] if ranks == 2 else pytest.approx(first["residual"]))
        assert "bar ended with max_iterations" in again["replay"]
    assert list(file.parent.iterdir()) == [file]

    mended = halosolve.json("solve", file, "--max-iters", 50000)
    assert (mended["status"], mended["method"]) == ("converged", "minres")


def test_a_damaged_description_is_an_error(halosolve, failed):
    file, _ = failed
    with h5py.File(file) as root:
        text = root.attrs["binsparse"]
    for field, value, words in [
        ("row_counts", [7], "its partition has 7"),
        ("options", {"rtl": "1"}, "no option"),
        ("node_size", "x", "damaged"),
    ]:
        metadata = json.loads(text)
        metadata["halosolve"]["report"]["dump"][field] = value
        with h5py.File(file, "r+") as root:
            root.attrs["binsparse"] = json.dumps(metadata)
        assert words in halosolve.error("solve", file)
