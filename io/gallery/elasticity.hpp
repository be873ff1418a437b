// Linear elasticity with trilinear unit bricks: n³ free nodes at whole coordinates, and a clamped layer at x = -1.
// Poisson's ratio is 0.3, and each brick has its own Young's modulus between 0.5 and 1.5.
#pragma once

#include <halosolve/io/gallery/grid.hpp>

namespace halosolve::gallery {

class Elasticity {
public:
    static constexpr int block_size = 3;

    explicit Elasticity(int n) : grid_{n} {
        constexpr double poisson = 0.3;
        constexpr double lambda = poisson / ((1 + poisson) * (1 - 2 * poisson)), mu = 1 / (2 * (1 + poisson));
        for (int r = 0; r < 24; ++r) {
            for (int c = 0; c <= r; ++c) {
                const auto integral = [&](int p, int q) { return gradient_integral(r / 3, p, c / 3, q); };
                const double laplacian = r % 3 == c % 3 ? integral(0, 0) + integral(1, 1) + integral(2, 2) : 0;
                brick_[r][c] = brick_[c][r] =
                    lambda * integral(r % 3, c % 3) + mu * (integral(c % 3, r % 3) + laplacian);
            }
        }
    }

    int length(GlobalIndex row) const { return 3 * grid_.box_size(grid_.point(row / 3)); }

    void write(GlobalIndex row, RowWriter out) const {
        const Point node = grid_.point(row / 3);
        constexpr Grid box{3};
        double forces[27][3] = {};  // by the other node's place in the box around this one
        for (int a = 0; a < 8; ++a) {
            const Point mine = corner(a);
            // A brick is numbered as its corner at high x, low y and low z, which is always a free node.
            const Point brick = shifted(node, 1 - mine[0], -mine[1], -mine[2]);
            if (!grid_.has(brick) || !grid_.has(shifted(brick, 0, 1, 1))) continue;
            const double young = 0.5 + hashed_uniform(grid_.number(brick), modulus);
            const double* stiffness = brick_[GlobalIndex{3} * a + row % 3];
            for (int b = 0; b < 8; ++b) {
                double* force = forces[box.number(shifted(corner(b), 1 - mine[0], 1 - mine[1], 1 - mine[2]))];
                for (int axis = 0; axis < 3; ++axis) force[axis] += young * stiffness[3 * b + axis];
            }
        }
        grid_.for_box(node, [&](Point other) {
            const double* force = forces[box.number(shifted(other, 1 - node[0], 1 - node[1], 1 - node[2]))];
            for (int axis = 0; axis < 3; ++axis) out.add(3 * grid_.number(other) + axis, force[axis]);
        });
    }

private:
    static constexpr Point corner(int a) { return {a & 1, (a >> 1) & 1, a >> 2}; }

    // The integral over the brick of (dφ_a / dx_p) (dφ_b / dx_q): a product of integrals of hat functions on [0, 1].
    static double gradient_integral(int a, int p, int b, int q) {
        double product = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const int slope_a = 2 * corner(a)[axis] - 1, slope_b = 2 * corner(b)[axis] - 1;
            if (axis != p && axis != q) {
                product *= slope_a == slope_b ? 1.0 / 3 : 1.0 / 6;
            } else {
                product *= (axis == p ? slope_a : 0.5) * (axis == q ? slope_b : 0.5);
            }
        }
        return product;
    }

    Grid grid_;
    double brick_[24][24] = {};  // the stiffness for a modulus of 1
};

}  // namespace halosolve::gallery
