import h5py
import numpy as np
import pytest
from reference import positive_definite, save, vector


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-100])


def spoil_last_index(path):
    with h5py.File(path, "a") as file:
        file["indices_1"][-1] = 40


def shorten_b(path):
    save(path, positive_definite(40), b=vector(39))


def widen_b(path):
    with h5py.File(path, "a") as file:
        file["b"] = np.ones((40, 2))


def use_unknown_filter(path):
    save(path, positive_definite(400), storage={"compression": "lzf"})


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (cut_short, "truncated"),
        (spoil_last_index, "in row 39, is 40"),
        (shorten_b, "/b: has 39 entries, where 40 are needed"),
        (widen_b, "/b: has 80 entries"),
        (use_unknown_filter, "lzf"),
    ],
)
def test_a_bad_file_gives_one_error_and_leaves_the_output(halosolve, tmp_path, damage, cause):
    save(tmp_path / "system.h5", positive_definite(40))
    damage(tmp_path / "system.h5")
    (tmp_path / "x.h5").write_text("earlier")
    message = halosolve.error("solve", "system.h5", "-o", "x.h5", "--json", ranks=3)
    assert message.startswith("halosolve: system.h5: ")
    assert cause in message
    assert (tmp_path / "x.h5").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["system.h5", "x.h5"]


def test_an_input_is_never_replaced(halosolve, tmp_path):
    save(tmp_path / "a.h5", positive_definite(4))
    save(tmp_path / "s_b.mtx", vector(4))
    (tmp_path / "link.h5").symlink_to("s_b.mtx")
    assert "never replaced" in halosolve.error("solve", "a.h5", "-o", tmp_path / "a.h5")
    assert "never replaced" in halosolve.error("solve", "a.h5", "--rhs", "s_b.mtx", "-o", "link.h5")
    assert "never replaced" in halosolve.error("convert", "a.h5", "s.mtx", "--rhs", "s_b.mtx")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "the commands are solve, info, convert"),
        (["slove", "a.h5"], "'slove' is not a command"),
        (["solve", "missing.h5"], "missing.h5: cannot be read"),
        (["solve", "gallery:poisson7:4", "--method", "cgg"], "jacobi"),
        (["solve", "gallery:poisson7:4", "--repeat", "0"], "from 1 up"),
        (["solve", "gallery:poisson7:4", "--rhs", ""], "--rhs"),
        # The output is checked before the matrix is built.
        (["solve", "gallery:poisson7:100000", "-o", "nowhere/x.h5"], "nowhere/x.h5: cannot be written"),
        (["convert", "gallery:poisson7:4", "a.txt"], ".mtx.gz"),
    ],
)
def test_bad_usage_says_what_is_wrong(halosolve, arguments, cause):
    assert cause in halosolve.error(*arguments)


def test_asking_for_a_missing_gpu_is_an_error(halosolve):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert "GPU" in halosolve.error("info", "gallery:poisson7:4", "--device", "gpu", environment=hidden)


def test_help_version_and_usage_errors_print_once(halosolve):
    assert halosolve.launch("solve", "--help", ranks=2).stdout.count("--max-iters") == 1
    assert halosolve.launch("--version", ranks=2).stdout.count("halosolve") == 1
    assert "--tolerance" in halosolve.error("solve", "a.h5", "--tolerance", "1", ranks=2)
