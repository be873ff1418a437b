// The pressure equation of an incompressible flow: -Δp = f in the cells of a closed box, with ∂p/∂n = 0 on its walls.
// The matrix is singular. The solver finds that out, and returns the p of mean zero.
//
//   mpirun -n 4 example_pressure
#include <cmath>
#include <cstdio>
#include <numbers>

#include <halosolve/halosolve.hpp>

int main() {
    using namespace halosolve;
    using std::numbers::pi;
    const Context context;
    const GlobalIndex n = 24;  // cells along a side
    const double h = 1.0 / n;
    const Partition rows = Partition::equal(context, n * n * n);

    // Each face adds to the rows of both its cells, one of which may be another rank's. Walls add nothing.
    std::vector<GlobalIndex> i, j;
    std::vector<double> values, exact;
    for (GlobalIndex cell = rows.first(); cell < rows.last(); ++cell) {
        double p = 1;
        for (const GlobalIndex stride : {GlobalIndex{1}, n, n * n}) {
            const GlobalIndex along = cell / stride % n, next = cell + stride;
            p *= std::cos(pi * h * (static_cast<double>(along) + 0.5));
            if (along == n - 1) continue;
            i.insert(i.end(), {cell, cell, next, next});
            j.insert(j.end(), {cell, next, cell, next});
            values.insert(values.end(), {h, -h, -h, h});
        }
        exact.push_back(p);
    }
    const Matrix<double> A(rows, Triplets<double>{i, j, values});
    Vector<double> error(rows, exact), b(rows, exact), p(rows);
    scal(3 * pi * pi * h * h * h, b);

    Solver solver(A);
    const Report report = solver.solve(b, p);

    axpy(-1.0, p, error);
    const double relative_error = nrm2(error) / nrm2(p);
    if (context.rank() == 0) {
        std::printf("%s, with %lld null vector; p is within %.1e of the exact one\n", to_string(report.status),
                    static_cast<long long>(report.null_space_dimension), relative_error);
    }
    return report.converged() && report.null_space_dimension == 1 && relative_error < 2e-3 ? 0 : 1;
}
