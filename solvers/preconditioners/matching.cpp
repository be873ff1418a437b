// The assignment problem with costs -log |aᵢⱼ|, by shortest augmenting paths. Prices of rows and columns keep every
// reduced cost at or above zero, and the matched ones at zero, so Dijkstra's algorithm finds the paths.
#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>

#include <halosolve/solvers/preconditioners/matching.hpp>

namespace halosolve {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Index unmatched = -1;

class Assignment {
public:
    Assignment(std::span<const Offset> offsets, std::span<const Index> columns, std::span<const double> magnitudes)
        : offsets_(offsets), indices_(columns), rows_(offsets.size() - 1), columns_(rows_.size()) {
        costs_.reserve(magnitudes.size());
        for (const double size : magnitudes) costs_.push_back(size > 0 && size < infinity ? -std::log(size) : infinity);
    }

    std::vector<Index> solve() {
        const auto size = static_cast<Index>(rows_.size());
        for (Index i = 0; i < size; ++i) take_cheapest(i);
        for (Index i = 0; i < size; ++i) {
            if (rows_[i].column == unmatched) augment(i);
        }
        std::vector<Index> result;
        Index spare = 0;
        for (const Column& column : columns_) {
            while (column.row == unmatched && rows_[spare].column != unmatched) ++spare;
            result.push_back(column.row == unmatched ? spare++ : column.row);
        }
        return result;
    }

private:
    struct Row {
        Index column = unmatched;
        double price = infinity;
    };
    struct Column {
        Index row = unmatched, reached_from = unmatched;
        double price = 0, distance = infinity;
        bool settled = false;
    };

    // Prices the row, and gives it a free column of reduced cost zero if there is one: by choice, the diagonal.
    void take_cheapest(Index i) {
        Row& row = rows_[i];
        for (Offset e = offsets_[i]; e < offsets_[i + 1]; ++e) row.price = std::min(row.price, costs_[e]);
        if (row.price == infinity) return;
        for (Offset e = offsets_[i]; e < offsets_[i + 1]; ++e) {
            const Index j = indices_[e];
            const bool available = costs_[e] == row.price && columns_[j].row == unmatched;
            if (available && (row.column == unmatched || j == i)) row.column = j;
        }
        if (row.column != unmatched) columns_[row.column].row = i;
    }

    // The nearest free column along alternating paths from a row, or `unmatched`.
    Index search(Index i) {
        using Candidate = std::pair<double, Index>;
        std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> heap;
        Index nearest = unmatched;
        double bound = infinity;
        for (double so_far = 0;;) {
            for (Offset e = offsets_[i]; e < offsets_[i + 1]; ++e) {
                const Index j = indices_[e];
                Column& column = columns_[j];
                if (column.settled || costs_[e] == infinity) continue;
                const double distance = so_far + std::max(0.0, costs_[e] - rows_[i].price - column.price);
                if (distance >= std::min(bound, column.distance)) continue;
                if (column.distance == infinity) reached_.push_back(j);
                column.distance = distance;
                column.reached_from = i;
                if (column.row == unmatched) {
                    nearest = j;
                    bound = distance;
                } else {
                    heap.emplace(distance, j);
                }
            }
            while (!heap.empty() && columns_[heap.top().second].settled) heap.pop();
            if (heap.empty() || heap.top().first >= bound) return nearest;
            Column& next = columns_[heap.top().second];
            next.settled = true;
            so_far = next.distance;
            i = next.row;
        }
    }

    void augment(Index start) {
        reached_.clear();
        const Index end = search(start);
        // What a failed search reached leads to no free column, now or later. It stays settled.
        if (end == unmatched) return;
        const double length = columns_[end].distance;
        rows_[start].price += length;
        for (const Index j : reached_) {
            Column& column = columns_[j];
            if (column.settled) {
                column.price -= length - column.distance;
                rows_[column.row].price += length - column.distance;
            }
            column.distance = infinity;
            column.settled = false;
        }
        for (Index j = end; j != unmatched;) {
            const Index i = columns_[j].row = columns_[j].reached_from;
            std::swap(j, rows_[i].column);
        }
    }

    std::span<const Offset> offsets_;
    std::span<const Index> indices_;
    std::vector<double> costs_;
    std::vector<Row> rows_;
    std::vector<Column> columns_;
    std::vector<Index> reached_;
};

}  // namespace

std::vector<Index> match_rows(std::span<const Offset> offsets, std::span<const Index> columns,
                              std::span<const double> magnitudes) {
    return Assignment(offsets, columns, magnitudes).solve();
}

}  // namespace halosolve
