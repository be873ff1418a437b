import numpy as np
import pytest
import scipy.sparse as sp
from reference import positive_definite, save


@pytest.mark.device
@pytest.mark.parametrize(("problem", "family", "ranks"), [("diffusion:8", "cg", 1), ("convection:6", "bicgstab", 2)])
def test_ranks_the_solvers_and_gives_the_winners_options(halosolve, problem, family, ranks):
    result = halosolve.json("bench", "--solvers", f"gallery:{problem}", "--rtol", 1e-6, ranks=ranks)
    solvers = result["solvers"]
    solved = [one for one in solvers if one["status"] == "converged"]
    totals = [one["setup_seconds"] + one["solve_seconds"] for one in solved]
    assert solvers[: len(solved)] == solved
    assert totals == sorted(totals)
    assert len({one["precond"] for one in solvers if one.get("method") == family}) >= 3
    assert len(solved) >= 2
    assert all(one["residual"] <= 1e-6 for one in solved)

    again = halosolve.json("solve", f"gallery:{problem}", *result["winner"].split(), ranks=ranks)
    keys = ["method", "precond", "precision", "iterations", "residual"]
    assert [again[key] for key in keys] == [solvers[0][key] for key in keys]


def test_keeps_what_the_user_fixed_and_shows_what_cannot_run(halosolve, tmp_path):
    save(tmp_path / "a.h5", sp.csr_matrix(np.roll(positive_definite(30).toarray(), 1, axis=0)))
    solvers = halosolve.json("bench", "--solvers", "a.h5", "--method", "gmres")["solvers"]
    assert all("--method gmres" in one["options"] for one in solvers)
    assert solvers[-1]["status"] == "refused"
    assert any("zero on the diagonal" in one.get("message", "") for one in solvers)


def test_says_when_none_converges(halosolve):
    hopeless = ["gallery:diffusion:8", "--max-iters", 0]
    assert "none converged" in halosolve.text("bench", "--solvers", *hopeless, status=1)
    assert "need --solvers" in halosolve.error("bench", *hopeless)
