// CG on a matrix that each rank builds for its own rows: -Δu = 1 on the unit square, with u = 0 on its edge.
//
//   mpirun -n 4 example_poisson_cg
#include <cmath>
#include <cstdio>

#include <halosolve/halosolve.hpp>

int main() {
    using namespace halosolve;
    const Context context;

    const GlobalIndex n = 100;  // inner points along a side
    const double h = 1.0 / (n + 1);
    const Partition rows = Partition::equal(context, n * n);
    HostRows<double> mine;
    for (GlobalIndex i = rows.first(); i < rows.last(); ++i) {
        const auto add = [&](bool inside, GlobalIndex column, double value) {
            if (!inside) return;
            mine.columns.push_back(column);
            mine.values.push_back(value / (h * h));
        };
        add(i >= n, i - n, -1);
        add(i % n > 0, i - 1, -1);
        add(true, i, 4);
        add(i % n < n - 1, i + 1, -1);
        add(i < n * n - n, i + n, -1);
        mine.offsets.push_back(std::ssize(mine.values));
    }
    const Matrix<double> A(rows, mine);
    Vector<double> b(rows), u(rows);
    fill(b, 1);

    Solver solver(A, {.method = "cg", .precond = "jacobi"});
    const Report report = solver.solve(b, u);

    const double integral = dot(b, u) * h * h, exact = 0.0351443;
    if (context.rank() == 0) {
        std::printf("%s after %lld iterations on the %s; the integral of u is %.6f, and %.6f for the exact u\n",
                    to_string(report.status), static_cast<long long>(report.iterations), report.device_name.c_str(),
                    integral, exact);
    }
    return report.converged() && std::abs(integral - exact) < 1e-4 ? 0 : 1;
}
