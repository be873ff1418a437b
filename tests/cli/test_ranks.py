"""Partitions, transports and the timeline from the command line, and ranks that go wrong."""

import json
import os
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from conftest import CUT_SHORT, Program, require_open_mpi


@pytest.fixture
def faulty(tmp_path):
    program = Program(tmp_path)
    program.path = os.environ.get("HALOSOLVE_FAULTY_RANKS", "faulty_ranks")

    def launch(fault, status, **environment):
        return program.launch(fault, program.device, ranks=3, status=status, environment=environment)

    return launch


@pytest.mark.device
@pytest.mark.parametrize("partition", ["block", "nonzeros", "cyclic", "graph"])
def test_x_is_in_the_order_of_the_input_with_any_partition(halosolve, tmp_path, partition):
    problem = ["solve", "gallery:elasticity:9", "--rtol", "1e-11", "--precond", "amg", "--merge", "off"]
    plain = halosolve.json(*problem, "-o", "plain.h5")
    moved = halosolve.json(*problem, "-o", "moved.h5", "--partition", partition, ranks=4)
    assert moved["partition"] in ([partition, "given"] if partition == "block" else [partition])
    assert moved["iterations"] <= plain["iterations"] * 1.2 + 2
    with h5py.File(tmp_path / "plain.h5") as a, h5py.File(tmp_path / "moved.h5") as b:
        assert np.linalg.norm(a["values"][:] - b["values"][:]) < 1e-7 * np.linalg.norm(a["values"][:])


def test_info_and_bench_follow_the_partition(halosolve):
    halos = {
        partition: sum(halosolve.json("info", "gallery:cloud:16", "--partition", partition, ranks=4)["rank_halo"])
        for partition in ["cyclic", "graph"]
    }
    assert halos["graph"] < halos["cyclic"] / 1.5
    assert halosolve.json("bench", "gallery:cloud:8", "--partition", "graph", ranks=2)["agree"]


@pytest.mark.device
@pytest.mark.parametrize("transport", ["ipc", "staged"])
def test_the_report_names_the_transport_and_has_a_timeline(halosolve, transport):
    arguments = ["solve", "gallery:diffusion:24", "--transport", transport, "--merge", "off", "--timeline", "on"]
    report = halosolve.json(*arguments, ranks=2)
    assert (report["transport"], report["solving_ranks"], report["timeline"]) == (transport, 2, ["set-up", "solve"])
    assert min(report["timeline_compute"] + report["timeline_wait"] + report["timeline_reduction"]) > 0
    assert "imbalance" in halosolve.text(*arguments, ranks=2)


@pytest.mark.parametrize("name", ["HALOSOLVE_TRANSPORT", "HALOSOLVE_WATCHDOG"])
def test_a_misspelt_variable_is_an_error(halosolve, name):
    assert f"{name} takes" in halosolve.error("solve", "gallery:poisson7:4", ranks=2, environment={name: "fast"})


@pytest.mark.device
def test_a_mix_of_cpus_and_gpus_is_an_error_unless_asked_for(halosolve):
    if halosolve.device != "gpu":
        pytest.skip("needs a GPU")

    def run(*options):
        program = [halosolve.path, "solve", "gallery:diffusion:40", "--json", *options]
        launcher = os.environ.get("HALOSOLVE_MPIEXEC", "mpirun")
        command = [launcher, "-n", "2", *program, ":", "-n", "1", "env", "CUDA_VISIBLE_DEVICES=", *program]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)

    assert "2 of the 3 ranks have a GPU and rank 2 has none" in run().stderr
    report = json.loads(run("--device", "mixed").stdout)
    assert (report["status"], report["device"], report["solving_ranks"]) == ("converged", "mixed", 2)


@pytest.mark.device
@pytest.mark.parametrize("transport", ["ipc", "staged"])
class TestFaults:
    def test_a_late_rank_does_no_harm(self, faulty, transport):
        faulty("is-late", 0, HALOSOLVE_TRANSPORT=transport)
        faulty("is-late", 0, HALOSOLVE_TRANSPORT=transport, HALOSOLVE_WATCHDOG="30")

    def test_a_killed_rank_ends_the_job(self, faulty, transport):
        result = faulty("is-killed", CUT_SHORT, HALOSOLVE_TRANSPORT=transport)
        assert "signal 9" in (result.stdout + result.stderr).lower()

    def test_an_exception_on_one_rank_ends_the_job(self, faulty, transport):
        message = faulty("throws", CUT_SHORT, HALOSOLVE_TRANSPORT=transport).stderr
        assert "rank 1 failed in solve, and the others cannot go on without it: the mesh is tangled" in message

    @pytest.mark.parametrize("fault", ["never-arrives", "stalls"])
    def test_the_watchdog_names_the_phase_and_the_rank(self, faulty, transport, fault):
        result = faulty(fault, CUT_SHORT, HALOSOLVE_TRANSPORT=transport, HALOSOLVE_WATCHDOG="3")
        assert "has waited 3 s in solve for rank 1\n" in result.stderr

    def test_solvers_on_split_communicators_end_in_any_order(self, faulty, transport):
        faulty("outlives-mpi", 0, HALOSOLVE_TRANSPORT=transport)


def test_an_exception_on_every_rank_can_be_caught(faulty):
    assert faulty("all-throw", 0).stdout.count("caught: the mesh is tangled") == 3


def test_a_rank_that_exits_with_a_failure_ends_the_job(faulty):
    assert "rank 1 has left, while rank" in faulty("exits", CUT_SHORT).stderr
    assert "a rank exits in mid-work" in faulty("exits-in-mid-solve", CUT_SHORT).stderr


@pytest.fixture
def two_hosts():
    """The names of two network namespaces with a cable between them, at 10.213.0.1 and 10.213.0.2."""
    names = [f"halosolve{os.getpid()}{end}" for end in "ab"]

    def ip(*words):
        return subprocess.run(["ip", *words], capture_output=True, check=False).returncode == 0

    try:
        made = shutil.which("ip") and all(ip("netns", "add", name) for name in names)
        cable = ["cable", "type", "veth", "peer", "name", "cable", "netns", names[1]]
        if not made or not ip("-n", names[0], "link", "add", *cable):
            pytest.skip("needs the right to make network namespaces")
        for number, name in enumerate(names, 1):
            assert ip("-n", name, "address", "add", f"10.213.0.{number}/24", "dev", "cable")
            assert ip("-n", name, "link", "set", "cable", "up")
            assert ip("-n", name, "link", "set", "lo", "up")
        yield names
    finally:
        for name in names if shutil.which("ip") else []:
            ip("netns", "delete", name)


@pytest.mark.device
@pytest.mark.parametrize("transport", ["auto", "ipc"])
def test_two_hosts_solve_over_tcp(halosolve, tmp_path, two_hosts, transport):
    launcher = os.environ.get("HALOSOLVE_MPIEXEC", "mpirun")
    require_open_mpi("the launcher's settings are its own")
    # In place of ssh. The other host gets a name of its own, by which MPI tells nodes apart.
    agent = tmp_path / "enter"
    agent.write_text(f'#!/bin/sh\nshift\nexec ip netns exec {two_hosts[1]} unshare --uts sh -c "hostname far; $*"\n')
    agent.chmod(0o755)
    settings = {
        "OMPI_MCA_plm_rsh_agent": str(agent),
        "PRTE_MCA_plm_ssh_agent": str(agent),
        "OMPI_MCA_btl": "self,vader,tcp",
        "OMPI_MCA_btl_tcp_if_include": "cable",
    }
    arguments = ["solve", "gallery:diffusion:32", "--json", "--device", halosolve.device, "--merge", "off"]
    on_two = ["ip", "netns", "exec", two_hosts[0], launcher, "-n", "4", "--host", "10.213.0.1:2,10.213.0.2:2"]
    result = subprocess.run(
        [*on_two, halosolve.path, *arguments, "--transport", transport],
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert (report["status"], report["ranks"]) == ("converged", 4)
    assert report["transport"].startswith("ipc+") == (transport == "ipc" or halosolve.device == "gpu")
    counter = ["ip", "netns", "exec", two_hosts[1], "cat", "/sys/class/net/cable/statistics/tx_bytes"]
    assert int(subprocess.check_output(counter)) > report["iterations"] * 32 * 32 * 8
