// Finite elements: a bar of trilinear cubes is stretched by 1%. It is assembled from element matrices, its prescribed
// displacements are eliminated, and multigrid gets the rigid-body modes from the nodes' coordinates.
//
//   mpirun -n 4 example_elasticity
#include <array>
#include <cmath>
#include <cstdio>

#include <halosolve/halosolve.hpp>

using namespace halosolve;

constexpr GlobalIndex length = 40, width = 8, side = width + 1;  // the first two in elements, the last in nodes
constexpr double poisson = 0.3, strain = 0.01;

// Of a unit cube, whose corner c is at the bits of c. Row 3 c + i is that corner's displacement along axis i.
std::vector<double> cube_stiffness() {
    const double lambda = poisson / ((1 + poisson) * (1 - 2 * poisson)), mu = 1 / (2 * (1 + poisson));
    // The integral of corner a's derivative along i times corner b's along j.
    const auto integral = [](int a, int i, int b, int j) {
        double product = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const double slope_a = (a >> axis & 1) != 0 ? 1 : -1, slope_b = (b >> axis & 1) != 0 ? 1 : -1;
            const bool neither = axis != i && axis != j;
            product *=
                neither ? (3 + slope_a * slope_b) / 12 : (axis == i ? slope_a : 0.5) * (axis == j ? slope_b : 0.5);
        }
        return product;
    };
    std::vector<double> K;
    for (int entry = 0; entry < 24 * 24; ++entry) {
        const int a = entry / 24 / 3, i = entry / 24 % 3, b = entry % 24 / 3, j = entry % 3;
        K.push_back(lambda * integral(a, i, b, j) + mu * integral(a, j, b, i));
        for (int k = 0; k < 3 && i == j; ++k) K.back() += mu * integral(a, k, b, k);
    }
    return K;
}

std::array<GlobalIndex, 3> position(GlobalIndex node) {
    return {node / (side * side), node / side % side, node % side};
}

int main() {
    const Context context;
    const Partition nodes = Partition::equal(context, (length + 1) * side * side);
    const Partition rows = Partition::from_local_size(context, 3 * nodes.local_size());

    const std::vector<double> K = cube_stiffness();
    std::vector<GlobalIndex> indices, fixed;
    std::vector<double> values, prescribed, exact, axes[3];
    for (GlobalIndex node = nodes.first(); node < nodes.last(); ++node) {
        const auto at = position(node);
        for (int i = 0; i < 3; ++i) {
            // It slides on three planes, and its far end is pulled.
            const bool is_fixed = at[i] == 0 || (i == 0 && at[i] == length);
            if (is_fixed) fixed.push_back(3 * node + i);
            axes[i].push_back(static_cast<double>(at[i]));
            exact.push_back((i == 0 ? strain : -poisson * strain) * axes[i].back());
            prescribed.push_back(is_fixed ? exact.back() : 0);
        }
        if (at[0] == length || at[1] == width || at[2] == width) continue;
        // The element with this node as its first corner. Its other corners may be another rank's.
        for (int corner = 0; corner < 8; ++corner) {
            const GlobalIndex other = node + (corner & 1) * side * side + (corner >> 1 & 1) * side + (corner >> 2);
            indices.insert(indices.end(), {3 * other, 3 * other + 1, 3 * other + 2});
        }
        values.insert(values.end(), K.begin(), K.end());
    }

    Matrix<double> A(rows, Elements<double>{24, indices, values});
    A.eliminate(fixed);
    Vector<double> u(rows, prescribed), forces(rows);
    A.lift(u, forces);

    const Vector<double> x(nodes, axes[0]), y(nodes, axes[1]), z(nodes, axes[2]);
    Solver solver(A, {.precond = "amg"}, {.coordinates = {&x, &y, &z}});
    const Report report = solver.solve(forces, u);

    Vector<double> error(rows, exact);
    axpy(-1.0, u, error);
    const double relative_error = nrm2(error) / nrm2(u);
    if (context.rank() == 0) {
        std::printf("%s after %lld iterations with %s; u is within %.1e of the exact one\n", to_string(report.status),
                    static_cast<long long>(report.iterations), report.precond.c_str(), relative_error);
    }
    return report.converged() && relative_error < 1e-6 ? 0 : 1;
}
