"""Times `mpirun halosolve solve FILE -o x.h5` from outside, beside the same command on a system of eight rows.

That one is the floor: starting and ending the processes, MPI and the device. Times are in ms, of the fastest run.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

PROGRAM = os.environ.get("HALOSOLVE_PROGRAM", Path(__file__).parents[1] / "build/bin/halosolve")
PARTS = ["read_seconds", "setup_seconds", "solve_seconds"]


def run(arguments, *words):
    command = ["mpirun", "-n", arguments.ranks, PROGRAM, *words, "--device", arguments.device, "--json"]
    start = time.perf_counter()
    output = subprocess.check_output(command)
    return time.perf_counter() - start, json.loads(output)


def fastest_solve(arguments, problem, folder):
    system = folder / "system.h5"
    run(arguments, "convert", f"gallery:{problem}", system)
    runs = [run(arguments, "solve", system, "-o", folder / "x.h5") for _ in range(arguments.rounds)]
    return min(runs, key=lambda timed: timed[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="+", help="of the gallery, such as diffusion:100")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--ranks", default="1")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| problem | whole | floor | reading | set-up | solve | the rest |\n|---|" + "--:|" * 6)
    with tempfile.TemporaryDirectory() as folder:
        floor, _ = fastest_solve(arguments, "poisson7:2", Path(folder))
        for problem in arguments.problems:
            whole, report = fastest_solve(arguments, problem, Path(folder))
            parts = [report[part] for part in PARTS]
            cells = [whole, floor, *parts, whole - floor - sum(parts)]
            print(f"| `{problem}` | " + " | ".join(f"{1e3 * cell:,.0f}" for cell in cells) + " |", flush=True)


if __name__ == "__main__":
    main()
