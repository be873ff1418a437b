// Time stepping: ∂u/∂t = k(t) Δu on the unit square, with u = 0 on its edge, by backward Euler. Each step has new
// values in the same pattern, and starts from the last u.
//
//   HALOSOLVE_OPTIONS=log=stderr mpirun -n 4 example_heat
#include <cmath>
#include <cstdio>
#include <numbers>

#include <halosolve/halosolve.hpp>

using namespace halosolve;
using std::numbers::pi;

constexpr GlobalIndex n = 50;  // inner points along a side
constexpr int steps = 100;
constexpr double h = 1.0 / (n + 1), dt = 5e-4;

double conductivity(double t) { return 1 + 20 * t; }

// This rank's rows of I - dt k Δ.
HostRows<double> step_matrix(const Partition& rows, double k) {
    const double coupling = dt * k / (h * h);
    HostRows<double> mine;
    for (GlobalIndex i = rows.first(); i < rows.last(); ++i) {
        const std::pair<bool, GlobalIndex> neighbors[] = {
            {i >= n, i - n}, {i % n > 0, i - 1}, {true, i}, {i % n < n - 1, i + 1}, {i < n * n - n, i + n}};
        for (const auto& [inside, column] : neighbors) {
            if (!inside) continue;
            mine.columns.push_back(column);
            mine.values.push_back(column == i ? 1 + 4 * coupling : -coupling);
        }
        mine.offsets.push_back(std::ssize(mine.values));
    }
    return mine;
}

int main() {
    const Context context;
    const Partition rows = Partition::equal(context, n * n);
    const auto wave = [](GlobalIndex point) { return std::sin(pi * h * static_cast<double>(point + 1)); };
    std::vector<double> start;
    for (GlobalIndex i = rows.first(); i < rows.last(); ++i) start.push_back(wave(i % n) * wave(i / n));
    Vector<double> u(rows, start), b(rows);
    const double first_norm = nrm2(u);

    Matrix<double> A(rows, step_matrix(rows, conductivity(0)));
    Solver solver(A, {.name = "heat"});
    for (int step = 1; step <= steps; ++step) {
        A.update_values(step_matrix(rows, conductivity((step - 0.5) * dt)).values);
        copy(u, b);
        const Report report = solver.solve(b, u);
        if (report.converged()) continue;
        if (context.rank() == 0) std::fprintf(stderr, "step %d: %s\n", step, report.message.c_str());
        return 1;
    }

    const double end = steps * dt, left = nrm2(u) / first_norm;
    const double exact = std::exp(-2 * pi * pi * end * conductivity(end / 2));
    if (context.rank() == 0) std::printf("%.4f of u is left, and %.4f of the exact u\n", left, exact);
    return std::abs(left / exact - 1) < 0.02 ? 0 : 1;
}
