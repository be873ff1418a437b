"""Times halosolve.solve(A, b) beside PyAMG on the CPU, or CuPy's CG on the GPU, from zero to a residual of 1e-8.

Each time is the fastest whole solve, set-up included. The peer's is that of its fastest configuration.
"""

import inspect
import time

from problems import drain, gallery, make_parser

import halosolve


def with_pyamg(A, b):
    import pyamg

    def using(set_up):
        return lambda: set_up(A).solve(b, tol=1e-8, accel="cg", maxiter=1000)

    return {
        "smoothed aggregation": using(pyamg.smoothed_aggregation_solver),
        "Ruge-Stüben": using(pyamg.ruge_stuben_solver),
    }


def with_cupy(A, b):
    from cupyx.scipy.sparse import diags
    from cupyx.scipy.sparse.linalg import cg

    def using(preconditioner):
        # The name of the relative tolerance depends on CuPy's version.
        relative = "rtol" if "rtol" in inspect.signature(cg).parameters else "tol"
        return lambda: cg(A, b, M=preconditioner(), maxiter=20_000, **{relative: 1e-8})[0]

    return {"CG": using(lambda: None), "Jacobi-CG": using(lambda: diags(1 / A.diagonal(), format="csr"))}


def fastest(solve, A, b, seconds, clock):
    """Infinite if the result fails the test."""
    times, end = [], time.monotonic() + seconds
    while len(times) < 2 or time.monotonic() < end:
        drain(b)
        start = time.clock_gettime(clock)
        x = solve()
        drain(x)
        times.append(time.clock_gettime(clock) - start)
        if not float(((b - A @ x) ** 2).sum() / (b**2).sum()) ** 0.5 <= 2e-8:
            return float("inf")
    return min(times)


def main():
    arguments = make_parser(__doc__).parse_args()
    print("| problem | halosolve, s | peer, s | its best | ratio |\n|---|--:|--:|---|--:|")
    for problem in arguments.problems:
        A, b = gallery(arguments.drivers, problem, arguments.device)
        peers = (with_pyamg if arguments.device == "cpu" else with_cupy)(A, b)
        share = arguments.seconds / (len(peers) + 1)
        ours = fastest(lambda A=A, b=b: halosolve.solve(A, b, device=arguments.device), A, b, share, arguments.clock)
        theirs, name = min((fastest(solve, A, b, share, arguments.clock), name) for name, solve in peers.items())
        print(f"| `{problem}` | {ours:.3f} | {theirs:.3f} | {name} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
