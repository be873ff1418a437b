"""Python: one solve, then time steps on one set-up. CuPy and PyTorch arrays work the same way.

python from_python.py
"""

import numpy as np
import scipy.sparse as sp

import halosolve

n = 60
line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n))
A = sp.kronsum(line, line, format="csr")
b = np.ones(n * n)

x = halosolve.solve(A, b)
assert np.linalg.norm(b - A @ x) <= 1e-8 * np.linalg.norm(b)

solver = halosolve.Solver(A, rtol=1e-10)
for step in range(1, 4):
    A.data *= 1.1
    solver.update_values(A.data)
    solver.solve(b, x)  # from the last x, in place; a failure raises NotConvergedError
    print(f"step {step}: {solver.report.iterations} iterations")
    assert np.linalg.norm(b - A @ x) <= 1.01e-10 * np.linalg.norm(b)
