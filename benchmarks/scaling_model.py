"""A model, not a measurement: an iteration of CG with multigrid on many GPUs, each with a cube of the same size.

python3 benchmarks/scaling_model.py
"""

import math

# Measured on one H100; docs/scaling.md says how. Times are in microseconds.
ITERATION = {200: 1510, 64: 144}  # on one rank, by the cells along the cube
COARSENING = 10  # rows of a level over those of the next
SMALL_KERNEL = 4
STEP = {"ipc": 16, "staged": 19}  # what an exchange or a sum adds, however short it is
STAGED_BYTES = 3500  # in a microsecond, from GPU to GPU through the host

# Counted by the timeline.
FINE_EXCHANGES, COARSE_EXCHANGES, SUMS = 5, 6, 3
LEAST_ROWS = 10_000  # on a rank; a level with fewer moves to fewer ranks

# Assumed.
GPUS_IN_A_NODE, NETWORK_LATENCY, NVLINK_BYTES = 8, 3, 100_000


def iteration(side, gpus):
    one_node = gpus <= GPUS_IN_A_NODE
    step = STEP["ipc"] if one_node else STEP["staged"] + NETWORK_LATENCY
    total = ITERATION[side] + SUMS * (step + (0 if one_node else NETWORK_LATENCY * math.log2(gpus)))
    level = 0
    while (rows := gpus * side**3 / COARSENING**level) >= 2 * LEAST_ROWS:
        own = max(rows / gpus, LEAST_ROWS)
        # Six faces, of floats. A coarse level's stencil reaches two layers, and has five times the entries.
        halo = 6 * own ** (2 / 3) * 4 * (1 if level == 0 else 2)
        kernel = max(SMALL_KERNEL, ITERATION[side] / 10 * own / side**3 * (1 if level == 0 else 5))
        # A link's kernels carry the bytes themselves. Staged bytes travel while the local kernel runs.
        exposed = halo / NVLINK_BYTES if one_node else max(0, halo / STAGED_BYTES - kernel)
        extra_level = SMALL_KERNEL if rows / gpus < LEAST_ROWS else 0
        total += (FINE_EXCHANGES if level == 0 else COARSE_EXCHANGES) * (step + exposed + extra_level)
        level += 1
    return total


print("| GPUs | " + " | ".join(f"{side}³ cells each: µs | efficiency" for side in ITERATION) + " |")
print("|--:|" + "--:|--:|" * len(ITERATION))
for count in (8, 64, 512, 4096):
    cells = (
        f"{iteration(side, count):,.0f} | {alone / iteration(side, count):.0%}" for side, alone in ITERATION.items()
    )
    print(f"| {count:,} | " + " | ".join(cells) + " |")
