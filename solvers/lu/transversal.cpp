// Pothen and Fan's matching: in each phase, depth-first searches from the unpaired rows along disjoint paths.
#include <utility>

#include <halosolve/solvers/lu/transversal.hpp>

namespace halosolve {

std::vector<Index> pair_rows_with_columns(const std::vector<Offset>& offsets, const std::vector<Index>& columns) {
    constexpr Index none = -1;
    const auto n = static_cast<Index>(offsets.size() - 1);
    std::vector<Index> column_of(n, none), row_of(n, none), seen_in_phase(n, none), path;
    std::vector<Offset> unchecked(offsets), next(n);  // a row's entries before these are paired, and searched

    // Each row on the path hands its column to the row before it.
    const auto augment = [&](Index column) {
        for (; !path.empty(); path.pop_back()) {
            row_of[column] = path.back();
            column = std::exchange(column_of[path.back()], column);
        }
    };
    const auto enter = [&](Index row) {
        path.push_back(row);
        next[row] = offsets[row];
        Offset& e = unchecked[row];
        while (e < offsets[row + 1] && row_of[columns[e]] != none) ++e;
        if (e < offsets[row + 1]) augment(columns[e]);
    };

    for (Index phase = 0, gained = 1; gained > 0; ++phase) {
        gained = 0;
        for (Index start = 0; start < n; ++start) {
            if (column_of[start] != none) continue;
            for (enter(start); !path.empty();) {
                const Index row = path.back();
                if (next[row] == offsets[row + 1]) {
                    path.pop_back();
                } else if (const Index j = columns[next[row]++]; std::exchange(seen_in_phase[j], phase) != phase) {
                    enter(row_of[j]);
                }
            }
            gained += column_of[start] != none;
        }
    }

    // A structurally singular pattern leaves some over.
    for (Index row = 0, column = 0; row < n; ++row) {
        if (column_of[row] != none) continue;
        while (row_of[column] != none) ++column;
        column_of[row] = column++;
    }
    return column_of;
}

}  // namespace halosolve
