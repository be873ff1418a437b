#include "inputs.hpp"

#include <algorithm>
#include <filesystem>

#include <Eigen/Dense>
#include <fmt/core.h>

#include <halosolve/io/gallery/grid.hpp>

namespace halosolve::bench {
namespace {

using gallery::Grid, gallery::Point;
using Row = std::vector<std::pair<GlobalIndex, double>>;

// write(node, row) lists a node's entries in any order, and repeats are summed. Each becomes a block: itself times a
// fixed definite matrix.
template <class Write>
Input<double> assemble(const Context& context, GlobalIndex nodes, int block, const Write& write) {
    const Partition owned = Partition::equal(context, nodes);
    std::vector<Row> rows(owned.local_size());
#pragma omp parallel for schedule(dynamic, 1024) num_threads(context.host().device().units)
    for (Index i = 0; i < owned.local_size(); ++i) {
        thread_local Row listed;
        listed.clear();
        write(owned.first() + i, listed);
        std::sort(listed.begin(), listed.end());
        for (const auto& [column, value] : listed) {
            if (rows[i].empty() || rows[i].back().first != column) rows[i].emplace_back(column, 0);
            rows[i].back().second += value;
        }
    }
    Input<double> input{Partition::from_local_size(context, GlobalIndex{owned.local_size()} * block), {}, block};
    for (const Row& row : rows) {
        for (int r = 0; r < block; ++r) {
            for (const auto& [column, value] : row) {
                for (int c = 0; c < block; ++c) {
                    input.entries.columns.push_back(column * block + c);
                    input.entries.values.push_back(value * std::pow(0.3, std::abs(r - c)));
                }
            }
            input.entries.offsets.push_back(std::ssize(input.entries.values));
        }
    }
    return input;
}

Input<double> plate(const Context& context, GlobalIndex size) {
    const auto width = static_cast<GlobalIndex>(1.3 * std::sqrt(size)) | 1, cells = width * (size / width | 1);
    return assemble(context, cells, 1, [&](GlobalIndex i, Row& row) {
        for (const GlobalIndex step : {-width, GlobalIndex{-1}, GlobalIndex{1}, width}) {
            const GlobalIndex j = i + step;
            const double weight = 0.1 + hashed_uniform(std::min(i, j), std::abs(step) == 1 ? 0 : 1);
            row.emplace_back(i, weight);
            if (j >= 0 && j < cells && (std::abs(step) > 1 || i / width == j / width)) row.emplace_back(j, -weight);
        }
    });
}

// The cells of a cube, then wells that each meet a column of cells, and last an aquifer that meets the bottom layer.
Input<double> reservoir(const Context& context, GlobalIndex size) {
    const Grid grid{static_cast<int>(std::cbrt(size)) | 1};
    const GlobalIndex layer = GlobalIndex{grid.n} * grid.n, cells = layer * grid.n, wells = 20, spacing = layer / wells;
    return assemble(context, cells + wells + 1, 1, [&](GlobalIndex i, Row& row) {
        const auto couple = [&](GlobalIndex j) {
            const double weight = 0.1 + hashed_uniform(i + j, 0);
            row.emplace_back(i, weight);
            row.emplace_back(j, -weight);
        };
        if (i >= cells) {
            const bool aquifer = i == cells + wells;
            row.emplace_back(i, 1);
            for (GlobalIndex k = 0; k < (aquifer ? layer : grid.n); ++k)
                couple(aquifer ? k : (i - cells) * spacing + k * layer);
            return;
        }
        for (int side = 0; side < 6; ++side) {
            Point next = grid.point(i);
            next[side / 2] += side % 2 == 0 ? -1 : 1;
            if (grid.has(next)) couple(grid.number(next));
        }
        if (i % layer % spacing == 0 && i % layer / spacing < wells) couple(cells + i % layer / spacing);
        if (i < layer) couple(cells + wells);
    });
}

Input<double> power_law(const Context& context, GlobalIndex size) {
    return assemble(context, size, 1, [&](GlobalIndex i, Row& row) {
        const auto length = std::min(size / 4, static_cast<GlobalIndex>(3 * std::pow(1 - hashed_uniform(i, 0), -0.72)));
        for (GlobalIndex k = 0; k < length; ++k) {
            const double place = hashed_uniform(i * size + k, 1), weight = hashed_uniform(i * size + k, 2);
            row.emplace_back(static_cast<GlobalIndex>(place * static_cast<double>(size)), -weight);
            row.emplace_back(i, 1.05 * weight);
        }
    });
}

// Each cube is cut from its corner of least rank, and so is each face, which makes the tetrahedra conform.
class Tetrahedra {
public:
    Tetrahedra(GlobalIndex nodes, bool shuffled) : grid_{static_cast<int>(std::cbrt(nodes)) | 1} {
        std::vector<std::pair<std::uint64_t, GlobalIndex>> keys;
        for (GlobalIndex i = 0; i < GlobalIndex{grid_.n} * grid_.n * grid_.n; ++i)
            keys.emplace_back(shuffled ? hash(i) : z_curve(grid_.point(i)), i);
        std::sort(keys.begin(), keys.end());
        numbers_.resize(keys.size());
        for (const auto& key : keys) {
            numbers_[key.second] = std::ssize(places_);
            places_.push_back(key.second);
        }
    }

    GlobalIndex size() const { return std::ssize(places_); }

    void operator()(GlobalIndex node, Row& row) const {
        const Point mine = grid_.point(places_[node]);
        row.emplace_back(node, mine[0] == 0 ? 1 : 0);  // a wall
        for (int corner = 0; corner < 8; ++corner) {
            const Point low = gallery::shifted(mine, -(corner & 1), -(corner >> 1 & 1), -(corner >> 2));
            if (grid_.has(low) && grid_.has(gallery::shifted(low, 1, 1, 1))) add_cube(low, corner, row);
        }
    }

private:
    static std::uint64_t z_curve(Point point) {
        std::uint64_t key = 0;
        for (int bit = 0; bit < 60; ++bit) key |= static_cast<std::uint64_t>(point[bit % 3] >> bit / 3 & 1) << bit;
        return key;
    }

    void add_cube(Point low, int mine, Row& row) const {
        GlobalIndex places[8];
        double ranks[8];
        Eigen::Vector3d points[8];
        for (int c = 0; c < 8; ++c) {
            const Point at = gallery::shifted(low, c & 1, c >> 1 & 1, c >> 2);
            places[c] = grid_.number(at);
            ranks[c] = hashed_uniform(places[c], 3);
            for (int axis = 0; axis < 3; ++axis) points[c][axis] = at[axis] + 0.3 * hashed_uniform(places[c], axis);
        }
        const auto apex = static_cast<int>(std::min_element(ranks, ranks + 8) - ranks);
        for (int axis = 0; axis < 3; ++axis) {
            const int u = 1 << (axis + 1) % 3, v = 1 << (axis + 2) % 3, far = apex ^ 1 << axis;
            const int first =
                std::min({far, far ^ u, far ^ v, far ^ u ^ v}, [&](int a, int b) { return ranks[a] < ranks[b]; });
            for (const int side : {u, v}) {
                const std::array corners{apex, first, first ^ side, first ^ u ^ v};
                const auto own = std::find(corners.begin(), corners.end(), mine) - corners.begin();
                if (own == 4) continue;
                Eigen::Matrix4d shape;
                for (int k = 0; k < 4; ++k) shape.row(k) << points[corners[k]].transpose(), 1;
                const Eigen::Matrix<double, 3, 4> gradients = shape.inverse().topRows<3>();
                const double volume = std::abs(shape.determinant()) / 6;
                for (int k = 0; k < 4; ++k)
                    row.emplace_back(numbers_[places[corners[k]]], volume * gradients.col(own).dot(gradients.col(k)));
            }
        }
    }

    Grid grid_;
    std::vector<GlobalIndex> numbers_, places_;  // of each place in the grid, and the other way
};

Input<double> tetrahedra(const Context& context, GlobalIndex size, int block, bool shuffled) {
    const Tetrahedra mesh(size / block, shuffled);
    return assemble(context, mesh.size(), block, mesh);
}

Input<Complex<double>> damped(const Input<double>& real) {
    const HostRows<double>& from = real.entries;
    Input<Complex<double>> input{real.rows, {from.offsets, from.columns, {from.values.begin(), from.values.end()}}};
    for (Index i = 0; i < real.rows.local_size(); ++i) {
        for (Offset e = from.offsets[i]; e < from.offsets[i + 1]; ++e) {
            if (from.columns[e] == real.rows.first() + i) input.entries.values[e] *= Complex<double>(0.99, 0.02);
        }
    }
    return input;
}

template <class T>
Input<T> from_file(const Context& context, const std::string& path) {
    const Matrix<T> A = read_matrix<T>(context, path);
    return {A.rows(), A.to_host()};
}

}  // namespace

AnyInput make_input(const Context& context, const std::string& name) {
    if (std::filesystem::exists(name)) {
        if (find_system(context, name).A.complex) return from_file<Complex<double>>(context, name);
        return from_file<double>(context, name);
    }
    const std::string kind = name.substr(0, name.find(':'));
    const auto size = [&] { return std::stoll(name.substr(kind.size() + 1)); };
    if (kind == "plate") return plate(context, size());
    if (kind == "wells") return reservoir(context, size());
    if (kind == "powerlaw") return power_law(context, size());
    if (kind == "tets" || kind == "shuffled") return tetrahedra(context, size(), 1, kind == "shuffled");
    if (kind == "waves") return damped(tetrahedra(context, size(), 1, false));
    if (kind.starts_with("blocks")) return tetrahedra(context, size(), std::stoi(kind.substr(6)), false);
    GalleryProblem problem = gallery_problem(context, name);
    return Input<double>{problem.rows, std::move(problem.entries), problem.block_size, std::move(problem.coordinates)};
}

std::vector<std::string> generated_inputs(GlobalIndex rows) {
    std::vector<std::string> names;
    for (const char* kind : {"diffusion", "convection"})
        names.push_back(fmt::format("{}:{}", kind, static_cast<int>(std::cbrt(rows)) | 1));
    for (const char* kind : {"plate", "tets", "shuffled", "waves", "wells", "powerlaw"})
        names.push_back(fmt::format("{}:{}", kind, rows));
    // These have about as many entries as tets.
    for (int block = 2; block <= 6; ++block) names.push_back(fmt::format("blocks{}:{}", block, rows / block));
    return names;
}

}  // namespace halosolve::bench
