// What the gallery's problems share. A problem is a class made from n, with
//   int length(GlobalIndex row)                  the number of entries in a row
//   void write(GlobalIndex row, RowWriter out)   those entries, by ascending column
// Each thread has its own copy and visits rows in order, so a problem may remember what it last worked out.
#pragma once

#include <array>

#include <halosolve/io/gallery.hpp>

namespace halosolve::gallery {

// The channels of hashed_uniform(). Jitter takes three.
enum Channel : int { block_scale = 0, cell_scale = 1, face_scale = 2, jitter = 3, modulus = 6, right_hand_side = 7 };

using Point = std::array<int, 3>;

constexpr Point shifted(Point p, int x, int y, int z) { return {p[0] + x, p[1] + y, p[2] + z}; }
constexpr Point stepped(Point p, int axis, int step) {
    p[axis] += step;
    return p;
}

// n³ points, numbered with x running fastest.
struct Grid {
    int n;

    constexpr GlobalIndex size() const { return GlobalIndex{n} * n * n; }
    constexpr GlobalIndex number(Point p) const { return p[0] + n * (p[1] + GlobalIndex{n} * p[2]); }
    Point point(GlobalIndex number) const {
        const GlobalIndex line = number / n;
        return {static_cast<int>(number % n), static_cast<int>(line % n), static_cast<int>(line / n)};
    }
    bool has(int coordinate) const { return coordinate >= 0 && coordinate < n; }
    bool has(Point p) const { return has(p[0]) && has(p[1]) && has(p[2]); }
    // How many of coordinate - 1, coordinate and coordinate + 1 are on the grid.
    int span(int coordinate) const { return 1 + (coordinate > 0 ? 1 : 0) + (coordinate < n - 1 ? 1 : 0); }
    int box_size(Point p) const { return span(p[0]) * span(p[1]) * span(p[2]); }

    // Visits the grid's points in the 3 x 3 x 3 box around p, in ascending order.
    template <class Visit>
    void for_box(Point p, Visit visit) const {
        for (int z = greater(p[2] - 1, 0); z < lesser(p[2] + 2, n); ++z) {
            for (int y = greater(p[1] - 1, 0); y < lesser(p[1] + 2, n); ++y) {
                for (int x = greater(p[0] - 1, 0); x < lesser(p[0] + 2, n); ++x) visit(Point{x, y, z});
            }
        }
    }
};

struct RowWriter {
    GlobalIndex* columns;
    double* values;

    // Returns where the value went.
    double& add(GlobalIndex column, double value) {
        *columns++ = column;
        return *values++ = value;
    }
};

}  // namespace halosolve::gallery
