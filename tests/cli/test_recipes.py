"""Runs the recipes of docs/files.md, and solves what they dump."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from conftest import require_open_mpi
from reference import load, relative_error

MANUAL = (Path(__file__).parents[2] / "docs/files.md").read_text(encoding="utf-8")

# The C programs below build this system too.
A = sp.diags([-1.0, 4, -2], [-1, 0, 1], shape=(20, 20), format="csr")
B = np.arange(1.0, 21)

PETSC_PROGRAM = """#include <petscksp.h>
int main(int argc, char** argv) {
    Mat A; Vec b, x; KSP ksp; PetscInt first, last;
    PetscInitialize(&argc, &argv, NULL, NULL);
    MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, 20, 20, 3, NULL, 2, NULL, &A);
    MatCreateVecs(A, &x, &b);
    MatGetOwnershipRange(A, &first, &last);
    for (PetscInt i = first; i < last; ++i) {
        PetscInt columns[] = {i - 1, i, i < 19 ? i + 1 : -1};
        MatSetValues(A, 1, &i, 3, columns, (PetscScalar[]){-1, 4, -2}, INSERT_VALUES);
        VecSetValue(b, i, i + 1, INSERT_VALUES);
    }
    MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY); MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
    VecAssemblyBegin(b); VecAssemblyEnd(b);
    if (argc == 1) { RECIPE }
    KSPCreate(PETSC_COMM_WORLD, &ksp); KSPSetOperators(ksp, A, A); KSPSetFromOptions(ksp); KSPSolve(ksp, b, x);
    return PetscFinalize();
}"""

HYPRE_PROGRAM = """#include <HYPRE.h>
#include <HYPRE_IJ_mv.h>
int main(int argc, char** argv) {
    HYPRE_IJMatrix A; HYPRE_IJVector b; int rank;
    MPI_Init(&argc, &argv); HYPRE_Init(); MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    HYPRE_BigInt first = 10 * rank, last = first + 9;
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &A);
    HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, last, &b);
    HYPRE_IJMatrixSetObjectType(A, HYPRE_PARCSR); HYPRE_IJMatrixInitialize(A);
    HYPRE_IJVectorSetObjectType(b, HYPRE_PARCSR); HYPRE_IJVectorInitialize(b);
    for (HYPRE_BigInt i = first; i <= last; ++i) {
        HYPRE_Int count = i == 0 || i == 19 ? 2 : 3, skip = i == 0;
        HYPRE_BigInt columns[] = {i - 1, i, i + 1};
        HYPRE_IJMatrixSetValues(A, 1, &count, &i, columns + skip, (double[]){-1, 4, -2} + skip);
        HYPRE_IJVectorSetValues(b, 1, &i, (double[]){i + 1});
    }
    HYPRE_IJMatrixAssemble(A); HYPRE_IJVectorAssemble(b);
    RECIPE
    return MPI_Finalize();
}"""


def recipes(program, language):
    section = re.search(f"### {program}\n(.*?)\n##", MANUAL, re.DOTALL)[1]
    return re.findall(f"```{language}\n(.*?)```", section, re.DOTALL)


def build(directory, source, flags):
    require_open_mpi("the system's PETSc and hypre are built with it")
    (directory / "app.c").write_text(source)
    subprocess.run(["mpicc", "app.c", "-o", "app", *flags], cwd=directory, check=True)


def run_app(directory, *arguments):
    subprocess.run(
        [os.environ.get("HALOSOLVE_MPIEXEC", "mpirun"), "-n", "2", "./app", *arguments], cwd=directory, check=True
    )


def assert_solves(halosolve, recipe):
    """With the arguments that the recipe gives."""
    arguments = re.search(r"halosolve solve (.*)", recipe)[1].split()
    halosolve.text("solve", *arguments, "-o", "x.h5", ranks=3)
    assert relative_error(A @ load(halosolve.directory / "x.h5"), B) <= 1e-8


@pytest.mark.parametrize("which", range(2))
def test_scipy(halosolve, tmp_path, monkeypatch, which):
    recipe = recipes("SciPy", "python")[which]
    monkeypatch.chdir(tmp_path)
    exec(recipe, {"A": A.tocsc(), "b": B})
    assert_solves(halosolve, recipe)


def test_petsc(halosolve, tmp_path):
    found = subprocess.run(["pkg-config", "--cflags", "--libs", "PETSc"], capture_output=True, text=True, check=False)
    if found.returncode != 0:
        pytest.skip("there is no PETSc; scripts/install-dependencies benchmark installs it")
    (in_code,), (by_options,) = recipes("PETSc", "c"), recipes("PETSc", "sh")
    build(tmp_path, PETSC_PROGRAM.replace("RECIPE", in_code), found.stdout.split())
    for arguments in ([], re.search(r"\./app (.*)", by_options)[1].split()):
        run_app(tmp_path, *arguments)
        assert_solves(halosolve, by_options)
        (tmp_path / "system.petsc").unlink()


def test_hypre(halosolve, tmp_path):
    if not Path("/usr/include/hypre").is_dir():
        pytest.skip("there is no hypre; scripts/install-dependencies benchmark installs it")
    (recipe,) = recipes("hypre", "c")
    build(tmp_path, HYPRE_PROGRAM.replace("RECIPE", recipe), ["-I/usr/include/hypre", "-lHYPRE"])
    run_app(tmp_path)
    assert_solves(halosolve, recipe)
