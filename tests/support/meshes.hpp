// Diffusion on meshes unlike the gallery's, for multigrid's tests.
#pragma once

#include <algorithm>
#include <numeric>

#include "support/systems.hpp"

namespace halosolve::test {

// A graph Laplacian under construction. Its load is smooth and rough in equal parts.
class Mesh {
public:
    explicit Mesh(GlobalIndex nodes) : system_{{"", nodes, nodes}, {}, random_values<double>(nodes, 3)} {
        for (GlobalIndex i = 0; i < nodes; ++i) system_.pattern.positions.push_back({i, i});
        system_.values.resize(nodes);
        for (double& load : system_.b) load += 1;
    }

    void connect(GlobalIndex i, GlobalIndex j, double weight) {
        for (const Position at : {Position{i, j}, Position{j, i}}) {
            system_.pattern.positions.push_back(at);
            system_.values.push_back(-weight);
            system_.values[at.row] += weight;
        }
    }
    void ground(GlobalIndex i, double weight) { system_.values[i] += weight; }
    System<> system() && { return std::move(system_); }

private:
    System<> system_;
};

// The 5-point stencil on n by n cells with the coefficients weight(x, y, along_x), and `wall` on the left edge.
template <class Weight>
System<> plate(int n, double wall, Weight weight) {
    Mesh mesh(GlobalIndex{n} * n);
    for (int y = 0; y < n; ++y) {
        mesh.ground(GlobalIndex{y} * n, wall);
        for (int x = 0; x < n; ++x) {
            const GlobalIndex i = GlobalIndex{y} * n + x;
            if (x + 1 < n) mesh.connect(i, i + 1, weight(x, y, true));
            if (y + 1 < n) mesh.connect(i, i + n, weight(x, y, false));
        }
    }
    return std::move(mesh).system();
}

inline System<> plate(int n, double wall = 1) {
    return plate(n, wall, [](int /*x*/, int /*y*/, bool /*along_x*/) { return 1.0; });
}

// A plate of 4,900 cells and two wells: the first is coupled to every seventh cell, and the last weakly to all.
inline System<> plate_with_wells(double coupling) {
    constexpr GlobalIndex n = 70, last = n * n + 1;
    Mesh mesh(last + 1);
    for (GlobalIndex cell = 0; cell < n * n; ++cell) {
        const GlobalIndex i = cell + 1;
        if (cell % n == 0) mesh.ground(i, 1);
        if (cell % n + 1 < n) mesh.connect(i, i + 1, 1);
        if (cell + n < n * n) mesh.connect(i, i + n, 1);
        if (cell % 7 == 3) mesh.connect(i, 0, coupling);
        mesh.connect(i, last, 1e-4);
    }
    return std::move(mesh).system();
}

// Linear elements on n by n jittered points, with random diagonals, numbered at random. Obtuse triangles give positive
// entries.
inline System<> shuffled_triangles(int n) {
    const GlobalIndex nodes = GlobalIndex{n} * n;
    const std::vector<double> noise = random_values<double>(3 * nodes, 4);
    std::vector<GlobalIndex> number(nodes);
    std::iota(number.begin(), number.end(), 0);
    std::shuffle(number.begin(), number.end(), std::mt19937(5));
    const auto point = [&](GlobalIndex i) {
        const GlobalIndex x = i % n, y = i / n;
        return std::complex(static_cast<double>(x) + 0.24 * noise[3 * i],
                            static_cast<double>(y) + 0.24 * noise[3 * i + 1]);
    };
    Mesh mesh(nodes);
    const auto triangle = [&](std::array<GlobalIndex, 3> corners) {
        for (int k = 0; k < 3; ++k) {
            const GlobalIndex i = corners[k], j = corners[(k + 1) % 3], opposite = corners[(k + 2) % 3];
            const std::complex<double> angle = (point(i) - point(opposite)) / (point(j) - point(opposite));
            mesh.connect(number[i], number[j], angle.real() / std::abs(angle.imag()) / 2);
        }
    };
    for (GlobalIndex i = 0; i < nodes; ++i) {
        if (i % n == 0) mesh.ground(number[i], 1);
        if (i % n == n - 1 || i + n >= nodes) continue;
        const bool rising = noise[3 * i + 2] > 0;
        triangle({i, i + 1, rising ? i + n + 1 : i + n});
        triangle({i + n, i + n + 1, rising ? i : i + 1});
    }
    return std::move(mesh).system();
}

}  // namespace halosolve::test
