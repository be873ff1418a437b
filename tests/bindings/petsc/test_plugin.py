"""Loads the plug-in into PETSc's own example programs, and into own_program.c.

HALOSOLVE_PETSC_PLUGIN names the library, and HALOSOLVE_PETSC_PROGRAMS the directory of the programs.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import h5py
import pytest

KSP, PC = "-ksp_type halosolve", "-pc_type halosolve"


@pytest.fixture
def run(tmp_path):
    def launch(name, arguments, ranks=1, fails=False):
        program = Path(os.environ["HALOSOLVE_PETSC_PROGRAMS"], "petsc_" + name)
        if not program.exists():
            pytest.skip("PETSc's example programs were not found")
        result = subprocess.run(
            [os.environ.get("HALOSOLVE_MPIEXEC", "mpirun"), "-n", str(ranks)] * (ranks > 1)
            + [program, *arguments.split()],
            env=os.environ | {"PETSC_OPTIONS": f"-malloc_dump -dll_append {os.environ['HALOSOLVE_PETSC_PLUGIN']}"},
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
            check=False,
        )
        assert (result.returncode != 0) == fails, result.stdout
        assert fails or not re.search(r"\[ *\d+\] *\d+ bytes", result.stdout), "a leak:\n" + result.stdout
        return result.stdout

    return launch


def solves(output):
    return [
        (reason, int(steps), float(left))
        for reason, steps, left in re.findall(r"^solve (\w+) (\d+) (\S+)", output, re.M)
    ]


def number_after(words, output):
    return float(re.search(words + r" *([-+.\de]+)", output)[1])


def dump_in(directory):
    """The options, and the names of the objects."""
    (file,) = directory.glob("*.h5")
    with h5py.File(file) as root:
        return json.loads(root.attrs["binsparse"])["halosolve"]["report"]["dump"]["options"], set(root)


@pytest.mark.parametrize("choice", [KSP, "-ksp_type cg " + PC])
def test_the_laplacian_example(run, choice):
    output = run("ksp_ex2", f"-m 40 -n 40 -ksp_rtol 1e-12 -ksp_view {choice}", ranks=2)
    assert "type: halosolve" in output
    assert number_after("Norm of error", output) < 1e-8


@pytest.mark.parametrize("choice", [KSP, "-ksp_type cg " + PC])
def test_the_neumann_example_has_petscs_own_error(run, choice):
    def error(arguments):
        return number_after("Error norm", run("ksp_ex34", f"-ksp_rtol 1e-10 {arguments}", ranks=2))

    assert error(choice) == pytest.approx(error("-ksp_type cg -pc_type jacobi"), rel=1e-4)


@pytest.mark.parametrize(("flag", "carried"), [("", "coordinates_2"), ("-use_mat_nearnullspace", "near_null_space_5")])
def test_the_elasticity_example_hands_over_its_blocks_and_modes(run, tmp_path, flag, carried):
    arguments = f"-ne 7 {KSP} {flag} -ksp_converged_reason -two_solves 0"
    assert "converged due to CONVERGED_RTOL" in run("ksp_ex56", arguments)
    assert "DIVERGED_ITS" in run("ksp_ex56", arguments + " -ksp_max_it 1 -halosolve_dump .")
    options, objects = dump_in(tmp_path)
    assert options["block-size"] == "3" and carried in objects


@pytest.mark.parametrize("choice", [KSP, KSP + " -snes_ksp_ew", PC + " -snes_mf_operator", KSP + " -dm_mat_type sbaij"])
def test_under_snes(run, choice):
    output = run("snes_ex5", f"-da_refine 3 -snes_converged_reason {choice}", ranks=2)
    assert number_after("CONVERGED_FNORM_RELATIVE iterations", output) <= 6


def test_under_fieldsplit_each_prefix_has_its_own_options(run):
    output = run(
        "snes_ex19",
        "-da_refine 2 -snes_converged_reason -ksp_type fgmres -pc_type fieldsplit -pc_fieldsplit_block_size 4 "
        "-pc_fieldsplit_0_fields 0,1 -pc_fieldsplit_1_fields 2,3 -fieldsplit_0_ksp_type halosolve "
        "-fieldsplit_0_halosolve_method gmres -fieldsplit_0_halosolve_log stderr -fieldsplit_1_pc_type halosolve",
        ranks=2,
    )
    assert "CONVERGED_FNORM_RELATIVE" in output
    assert set(re.findall(r"name=(\S+) .*status=(\w+) .*method=(\w+)", output)) == {
        ("fieldsplit_0", "converged", "gmres")
    }


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("storage", ["aij", "aij -nest", "baij -block 2", "sbaij", "sbaij -block 2"])
def test_new_values_keep_the_solver_and_a_new_pattern_does_not(run, storage, ranks):
    output = run(
        "own_program", f"{KSP} -mat_type {storage} -steps 3 -new_entry -ksp_rtol 1e-9 -halosolve_log stderr", ranks
    )
    assert [(reason, left < 1.01e-9) for reason, _, left in solves(output)] == [("CONVERGED_RTOL", True)] * 3
    assert re.findall(r" solve=(\d)", output) == ["1", "2", "1"]


@pytest.mark.parametrize(
    ("arguments", "reasons"),
    [
        ("-ksp_max_it 2", ["DIVERGED_ITS"]),
        ("-ksp_max_it 2 -ksp_converged_maxits", ["CONVERGED_ITS"]),
        ("-ksp_rtol 0 -ksp_atol 1e-3", ["CONVERGED_ATOL"]),
        ("-ksp_divtol 10 -halosolve_method richardson -halosolve_precond none", ["DIVERGED_DTOL"]),
        ("-steps 3 -poison", ["CONVERGED_RTOL", "DIVERGED_NANORINF", "CONVERGED_RTOL"]),
        ("-singular", ["CONVERGED_RTOL"]),
        ("-singular -inconsistent", ["DIVERGED_NULL"]),
        ("-transpose -ksp_use_explicittranspose", ["CONVERGED_RTOL"]),
    ],
)
def test_reasons(run, arguments, reasons):
    assert [reason for reason, _, _ in solves(run("own_program", f"{KSP} {arguments}"))] == reasons


def test_the_initial_guess_and_the_monitor(run):
    def first_norms(arguments):
        output = run("own_program", f"-prefix p_ -p_ksp_type halosolve -steps 2 -p_ksp_monitor {arguments}", ranks=2)
        assert output.count("KSP Residual norm") == sum(steps + 1 for _, steps, _ in solves(output))
        return [float(norm) for norm in re.findall(r" 0 KSP Residual norm (\S+)", output)], solves(output)[1][2]

    (cold, again), _ = first_norms("")
    assert again == cold
    (cold, warm), left = first_norms("-p_ksp_initial_guess_nonzero -p_ksp_converged_use_initial_residual_norm")
    assert warm < cold / 50 and left < 1e-5 * warm / cold


def test_a_separate_preconditioning_matrix_is_used(run):
    arguments = f"{KSP} -halosolve_precond direct -ksp_rtol 1e-9"
    ((_, exact, _),), ((_, other, left),) = (
        solves(run("own_program", arguments + more)) for more in ("", " -separate_p")
    )
    assert exact <= 2 < other and left < 1.01e-9


def test_the_pc_is_a_fixed_linear_operator_and_recovers_from_a_nan(run):
    output = run("own_program", f"-ksp_type cg {PC} -linearity -steps 4 -poison", ranks=2)
    first, failed, _, later = (reason for reason, _, _ in solves(output))  # PETSc 3.18 spoils the third, with any PC
    assert (first, failed, later) == ("CONVERGED_RTOL", "DIVERGED_PC_FAILED", "CONVERGED_RTOL")
    defect, change = map(float, re.search(r"linearity (\S+) (\S+)", output).groups())
    assert defect < 1e-6 and change == 0


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("own_program", "-ksp_norm_type preconditioned", "halosolve does not support .*PRECONDITIONED"),
        ("own_program", "-pc_type ilu", "not -pc_type ilu"),
        ("own_program", "-halosolve_rtol 1e-3", "use -ksp_rtol"),
        ("own_program", "-halosolve_method cgg", "option method takes"),
        ("own_program", "-own_test", "convergence test"),
        ("own_program", "-transpose", "KSPSolveTranspose"),
        ("own_program", "-ksp_monitor_true_residual", "no iterate"),
        ("snes_ex5", "-snes_mf_operator", "type mffd has none"),
    ],
)
def test_what_it_cannot_honour_is_refused_by_name(run, name, arguments, words):
    assert re.search(words, run(name, f"{KSP} {arguments}", fails=True))
