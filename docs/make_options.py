"""Prints options.md from the library's own table: PYTHONPATH=build/python python3 docs/make_options.py"""

import halosolve

print("""# Options

This page is made from the library's table by `docs/make_options.py`. The names are the same everywhere:

| interface | |
|---|---|
| C++ | `Solver(A, {.max_iters = 100})` |
| command line | `--max-iters 100` |
| C, Fortran, `HALOSOLVE_OPTIONS` | `"max-iters=100 method=cg"` |
| Python | `max_iters=100` |
| PETSc | `-halosolve_max_iters 100` |

| option | default | takes | meaning |
|---|---|---|---|""")
for keyword, option in halosolve.options().items():
    name, accepts = keyword.replace("_", "-"), option.accepts.replace("|", ", ")
    print(f"| `{name}` | `{option.default}` | {accepts} | {option.help} |")
