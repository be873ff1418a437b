// Scalar problems on a regular grid, with Dirichlet walls.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include <halosolve/io/gallery/grid.hpp>

namespace halosolve::gallery {

// The operator of the HPCG benchmark.
class Poisson27 {
public:
    explicit Poisson27(int n) : grid_{n} {}

    int length(GlobalIndex row) const { return grid_.box_size(grid_.point(row)); }
    void write(GlobalIndex row, RowWriter out) const {
        grid_.for_box(grid_.point(row), [&](Point q) { out.add(grid_.number(q), grid_.number(q) == row ? 26 : -1); });
    }

private:
    Grid grid_;
};

// Finite volumes. coupling(cell, axis, side) is the weight of the face on side -1 or 1 of a cell; it goes on the
// diagonal, and negated on the neighbour's column unless the face is a wall.
template <class Coupling>
class SevenPoint {
public:
    explicit SevenPoint(int n) : grid_{n}, coupling_(grid_) {}

    int length(GlobalIndex row) const {
        const Point cell = grid_.point(row);
        return grid_.span(cell[0]) + grid_.span(cell[1]) + grid_.span(cell[2]) - 2;
    }
    void write(GlobalIndex row, RowWriter out) {
        const Point cell = grid_.point(row);
        const auto face = [&](int axis, int side) {
            const double weight = coupling_(cell, axis, side);
            if (grid_.has(cell[axis] + side)) out.add(grid_.number(stepped(cell, axis, side)), -weight);
            return weight;
        };
        double below = 0;
        for (const int axis : {2, 1, 0}) below += face(axis, -1);
        double& diagonal = out.add(row, below);
        for (const int axis : {0, 1, 2}) diagonal += face(axis, 1);
    }

private:
    Grid grid_;
    Coupling coupling_;
};

struct Uniform {
    explicit Uniform(Grid /*grid*/) {}
    double operator()(Point /*cell*/, int /*axis*/, int /*side*/) const { return 1; }
};

// Flow in a porous medium: the harmonic mean of two cells' permeabilities, which jump over four decades between
// blocks of 8³ cells and vary by half within one.
class Porous {
public:
    explicit Porous(Grid grid) : grid_(grid) {}

    double operator()(Point cell, int axis, int side) {
        const double here = permeability(cell, own_);
        const double there =
            grid_.has(cell[axis] + side) ? permeability(stepped(cell, axis, side), across_[axis][side > 0]) : here;
        return 2 * (here * there) / (here + there);
    }

private:
    // The block last seen in one direction, since pow() would otherwise take most of the time.
    struct Block {
        GlobalIndex number = -1;
        double scale = 0;
    };

    double permeability(Point cell, Block& last) const {
        const GlobalIndex block = grid_.number({cell[0] / 8, cell[1] / 8, cell[2] / 8});
        if (block != last.number) last = {block, std::pow(10.0, 4 * hashed_uniform(block, block_scale) - 2)};
        return last.scale * (0.5 + hashed_uniform(grid_.number(cell), cell_scale));
    }

    Grid grid_;
    Block own_, across_[3][2];
};

// A boundary-layer mesh: faces across z weigh 1000 times the others at the bottom wall, and the same at the top.
class BoundaryLayer {
public:
    explicit BoundaryLayer(Grid grid) : padded_{grid.n + 2} {
        for (int z = 0; z <= grid.n; ++z) stretch_.push_back(std::pow(1000.0, 1 - static_cast<double>(z) / grid.n));
    }

    double operator()(Point cell, int axis, int side) const {
        // A face takes its noise from the cell below it, which may lie in the wall.
        const Point below = stepped(shifted(cell, 1, 1, 1), axis, lesser(side, 0));
        const double noise = 0.75 + 0.5 * hashed_uniform(padded_.number(below), face_scale);
        return axis == 2 ? noise * stretch_[below[2]] : noise;
    }

private:
    Grid padded_;
    std::vector<double> stretch_;
};

// Unit diffusion plus upwind convection, in a vortex around z that is fastest at half height and drifts upwards.
class Vortex {
public:
    explicit Vortex(Grid grid) {
        for (int half_cells = 0; half_cells <= 2 * grid.n; ++half_cells) {
            const double angle = 0.5 * half_cells * (std::numbers::pi / grid.n);
            sine_.push_back(std::sin(angle));
            cosine_.push_back(std::cos(angle));
        }
    }

    double operator()(Point cell, int axis, int side) const {
        const auto [x, y, z] = stepped({2 * cell[0] + 1, 2 * cell[1] + 1, 2 * cell[2] + 1}, axis, side);
        const double swirl = axis == 0 ? sine_[x] * cosine_[y] : -cosine_[x] * sine_[y];
        const double velocity = axis == 2 ? 1 : (5 + 5 * sine_[z]) * swirl;
        return 1 + greater(-side * velocity, 0.0);
    }

private:
    std::vector<double> sine_, cosine_;
};

}  // namespace halosolve::gallery
