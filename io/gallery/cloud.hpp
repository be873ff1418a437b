// An unstructured Laplacian: jittered grid points in Morton order, each tied to those within a radius by the inverse
// square of their distance. Points beyond the walls add to the diagonal only. n is a power of two.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <halosolve/io/gallery/grid.hpp>

namespace halosolve::gallery {

class Cloud {
public:
    explicit Cloud(int n) : grid_{n}, sites_(tile_.size()) {
        const Grid box{2 * reach + 1};
        for (GlobalIndex i = 0; i < box.size(); ++i) {
            const Point step = shifted(box.point(i), -reach, -reach, -reach);
            double closest = 0;
            for (const int cells : step) closest += squared_gap(cells);
            if (step != Point{} && closest < squared_radius) candidates_.push_back(tile_.number(step));
        }
    }

    int length(GlobalIndex row) {
        int count = 1;
        for_neighbors(row, [&](GlobalIndex column, double /*squared_distance*/) { count += column >= 0 ? 1 : 0; });
        return count;
    }

    void write(GlobalIndex row, RowWriter out) {
        double diagonal = 0;
        entries_.clear();
        for_neighbors(row, [&](GlobalIndex column, double squared_distance) {
            diagonal += 1 / squared_distance;
            if (column >= 0) entries_.emplace_back(column, -1 / squared_distance);
        });
        entries_.emplace_back(row, diagonal);
        std::sort(entries_.begin(), entries_.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
        for (const auto& [column, value] : entries_) out.add(column, value);
    }

private:
    static constexpr double squared_radius = 2.5, spread = 0.7;
    static constexpr int reach = 2;  // in cells
    // Runs of 8³ rows are cubes. The points in and around one are worked out once, for all its rows.
    static constexpr int edge = 8, rows_per_tile = edge * edge * edge;
    static constexpr Grid tile_{edge + 2 * reach};

    struct Site {
        std::array<double, 3> position;
        GlobalIndex row;  // -1 beyond the walls
    };

    // How near two points can come along an axis, squared, when their cells are this far apart.
    static double squared_gap(int cells) {
        const double gap = greater(greater(cells, -cells) - spread, 0.0);
        return gap * gap;
    }

    static GlobalIndex interleave(Point p) {
        GlobalIndex code = 0;
        for (int bit = 0; (p[0] | p[1] | p[2]) >> bit != 0; ++bit) {
            for (int axis = 0; axis < 3; ++axis) code |= GlobalIndex{(p[axis] >> bit) & 1} << (3 * bit + axis);
        }
        return code;
    }

    static Point deinterleave(GlobalIndex code) {
        Point p{};
        for (int bit = 0; code >> bit != 0; ++bit) p[bit % 3] |= static_cast<int>((code >> bit) & 1) << (bit / 3);
        return p;
    }

    void load_tile(GlobalIndex first_row) {
        const Point origin = deinterleave(first_row);
        const Grid padded{grid_.n + 2 * reach};
        for (GlobalIndex i = 0; i < std::ssize(sites_); ++i) {
            const Point in_padded = shifted(tile_.point(i), origin[0], origin[1], origin[2]);
            const Point cell = shifted(in_padded, -reach, -reach, -reach);
            for (int axis = 0; axis < 3; ++axis) {
                const double chance = hashed_uniform(padded.number(in_padded), jitter + axis);
                sites_[i].position[axis] = cell[axis] + spread * (chance - 0.5);
            }
            sites_[i].row = grid_.has(cell) ? interleave(cell) : -1;
        }
        loaded_ = first_row;
    }

    template <class Visit>
    void for_neighbors(GlobalIndex row, Visit visit) {
        const GlobalIndex within = row % rows_per_tile;
        if (row - within != loaded_) load_tile(row - within);
        const Site* center = &sites_[tile_.number(shifted(deinterleave(within), reach, reach, reach))];
        for (const GlobalIndex step : candidates_) {
            double squared_distance = 0;
            for (int axis = 0; axis < 3; ++axis) {
                const double difference = center->position[axis] - center[step].position[axis];
                squared_distance += difference * difference;
            }
            if (squared_distance < squared_radius) visit(center[step].row, squared_distance);
        }
    }

    Grid grid_;
    std::vector<Site> sites_;
    GlobalIndex loaded_ = -1;
    std::vector<GlobalIndex> candidates_;  // the steps within a tile that can lead to a neighbour
    std::vector<std::pair<GlobalIndex, double>> entries_;
};

}  // namespace halosolve::gallery
