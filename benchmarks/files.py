"""Times reading beside a raw read and SciPy's mmread, from the page cache, taking turns.

    python3 benchmarks/files.py DIRECTORY N...

Each N gives gallery:diffusion:N, with about 7 N^3 entries. The files are removed afterwards. It needs h5py, and SciPy
1.12 or later for the threaded mmread.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import scipy.io
import scipy.sparse

PROGRAM = os.environ.get("HALOSOLVE_PROGRAM", Path(__file__).parents[1] / "build/bin/halosolve")
ROUNDS = 7
NARROW_TYPES = {"values": "f8", "indices_1": "i4", "pointers_to_1": "i4"}


def warm_memory(path):
    """A virtual machine hands idle pages back, and the next program to touch them waits. Neither should."""
    subprocess.check_call([sys.executable, "-c", f"import numpy; numpy.ones({path.stat().st_size}, 'u1')"])


def ours(path):
    """Seconds from the file to arrays, and the peak memory in MB of a run that also assembles and sets up."""
    warm_memory(path)
    command = [PROGRAM, "solve", path, "--device", "cpu", "--method", "jacobi", "--max-iters", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        report = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    return report["read_seconds"], usage.ru_maxrss / 1e3


def theirs(path):
    """In a process of its own, as ours is."""
    warm_memory(path)
    return float(subprocess.check_output([sys.executable, __file__, "--peer", path]))


def time_peer(path):
    start = time.perf_counter()
    _kept = scipy.io.mmread(path) if path.endswith(".mtx") else np.fromfile(path, np.uint8)
    print(time.perf_counter() - start)


def make_copies(source, narrow, text):
    """The matrix as SciPy would write it: with 32-bit indices, and as Matrix Market."""
    with h5py.File(source) as old, h5py.File(narrow, "w") as new:
        new.attrs["binsparse"] = old.attrs["binsparse"].replace(b'"int64"', b'"int32"')
        arrays = {name: old[name].astype(kind)[:] for name, kind in NARROW_TYPES.items()}
        new.update(arrays)
    scipy.io.mmwrite(text, scipy.sparse.csr_matrix(tuple(arrays.values())), symmetry="general")


def compare(directory, n):
    wide, narrow, text = (directory / name for name in ("int64.h5", "int32.h5", "text.mtx"))
    made = subprocess.check_output([PROGRAM, "convert", f"gallery:diffusion:{n}", wide, "--device", "cpu", "--json"])
    # Elsewhere, since a child's peak memory starts at its parent's.
    subprocess.check_call([sys.executable, __file__, "--copy", wide, narrow, text])
    for path in (wide, narrow, text):
        rounds = [(*ours(path), theirs(path)) for _ in range(ROUNDS)]
        seconds, memory, peer = np.median(rounds, axis=0)
        print(
            f"| {json.loads(made)['nonzeros']:.2e} | {path.name} | {path.stat().st_size / 1e6:.0f} | {seconds:.3f} "
            f"| {peer:.3f} | {peer / seconds:.2f} | {memory:.0f} |",
            flush=True,
        )
        path.unlink()


if sys.argv[1] == "--peer":
    time_peer(sys.argv[2])
elif sys.argv[1] == "--copy":
    make_copies(*sys.argv[2:])
else:
    print(f"SciPy {scipy.__version__}, {len(os.sched_getaffinity(0))} cores; medians of {ROUNDS}")
    print("| entries | file | MB | ours, s | peer, s | speed over peer's | peak MB |")
    for size in sys.argv[2:]:
        compare(Path(sys.argv[1]), size)
