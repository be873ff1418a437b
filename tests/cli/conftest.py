"""Starts the program under test.

HALOSOLVE_PROGRAM and HALOSOLVE_MPIEXEC name the program and the launcher, which are otherwise taken from PATH.
HALOSOLVE_DEVICE is cpu (the default) or gpu. `-m device` selects the few tests whose path depends on the device.
"""

import json
import os
import subprocess

import pytest

SKIPPED_STATUS = 77
CUT_SHORT = "not 0"


def reject_constant(name):
    raise ValueError(f"{name} is not JSON")


def require_open_mpi(reason):
    version = subprocess.check_output([os.environ.get("HALOSOLVE_MPIEXEC", "mpirun"), "--version"], text=True)
    if "open-mpi" not in version:
        pytest.skip(f"needs Open MPI: {reason}")


class Program:
    def __init__(self, directory=None):
        self.directory = directory
        self.path = os.environ.get("HALOSOLVE_PROGRAM", "halosolve")
        self.device = os.environ.get("HALOSOLVE_DEVICE", "cpu")

    def launch(self, *arguments, ranks=1, status=0, environment=None, stderr=subprocess.PIPE):
        launcher = [os.environ.get("HALOSOLVE_MPIEXEC", "mpirun"), "-n", str(ranks)] if ranks > 1 else []
        result = subprocess.run(
            [*launcher, self.path, *map(str, arguments)],
            cwd=self.directory,
            env=os.environ | {"HALOSOLVE_PROFILES": ""} | (environment or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            errors="replace",
            timeout=120,
            check=False,
        )
        # Where a job is cut short, the status is the launcher's choice.
        assert result.returncode != 0 if status == CUT_SHORT else result.returncode == status, (
            f"{result.stdout}{result.stderr}"
        )
        return result

    def start(self, *arguments, **streams):
        """One rank, left running."""
        command = [self.path, *map(str, arguments), "--device", self.device]
        return subprocess.Popen(command, cwd=self.directory, stdin=subprocess.DEVNULL, **streams)

    def text(self, *arguments, **options):
        return self.launch(*arguments, "--device", self.device, **options).stdout

    def json(self, *arguments, **options):
        return json.loads(self.text(*arguments, "--json", **options), parse_constant=reject_constant)

    def error(self, *arguments, **options):
        """The one message of a run that is refused."""
        result = self.launch(*arguments, status=2, **options)
        messages = [line for line in result.stderr.splitlines() if line.startswith("halosolve: ")]
        assert len(messages) == 1, result.stderr
        assert "HDF5-DIAG" not in result.stderr
        assert result.stdout == ""
        return messages[0]


def pytest_configure(config):
    config.addinivalue_line("markers", "device: takes a different path on a GPU")


def pytest_sessionstart():
    program = Program()
    if program.device == "gpu":
        found = json.loads(program.launch("info", "gallery:poisson7:2", "--json").stdout)["device"]
        if found != "gpu":
            pytest.exit("skipped: there is no GPU", returncode=SKIPPED_STATUS)


@pytest.fixture
def halosolve(tmp_path):
    """The program, started in the test's own directory."""
    return Program(tmp_path)
