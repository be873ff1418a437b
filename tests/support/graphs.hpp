// Laplacians of graphs, built edge by edge as a simulation code would.
#pragma once

#include "support/matrices.hpp"

namespace halosolve::test {

template <class T>
struct Graph {
    explicit Graph(GlobalIndex size) : pattern{"graph", size, size} {}

    void add(GlobalIndex i, GlobalIndex j, double value) {
        pattern.positions.push_back({i, j});
        values.push_back(T(static_cast<Real<T>>(value)));
    }
    // Row i gains weight (xᵢ - xⱼ).
    void follow(GlobalIndex i, GlobalIndex j, double weight) {
        add(i, i, weight);
        add(i, j, -weight);
    }
    void join(GlobalIndex i, GlobalIndex j, double weight) {
        follow(i, j, weight);
        follow(j, i, weight);
    }
    // With weights whose sums round.
    void chain(const std::vector<GlobalIndex>& rows) {
        for (std::size_t k = 1; k < rows.size(); ++k)
            join(rows[k - 1], rows[k], 0.3 + 0.1 * static_cast<double>(k % 7));
    }

    Matrix<T> matrix(const Partition& rows, Format format = Format::automatic) const {
        return make_matrix(rows, pattern, values, format);
    }

    Pattern pattern;
    std::vector<T> values;
};

}  // namespace halosolve::test
