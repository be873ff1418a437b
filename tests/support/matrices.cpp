#include "support/matrices.hpp"

#include <algorithm>
#include <set>

namespace halosolve::test {
namespace {

// Rows of 0 to `longest` distinct columns within `reach` of the diagonal, in canonical order.
Pattern scattered(std::string name, GlobalIndex rows, GlobalIndex columns, int longest, GlobalIndex reach) {
    Pattern pattern{std::move(name), rows, columns};
    std::mt19937_64 random(rows);
    for (GlobalIndex i = 0; i < rows; ++i) {
        const GlobalIndex middle = i * columns / rows;
        std::uniform_int_distribution<GlobalIndex> column(std::max<GlobalIndex>(0, middle - reach),
                                                          std::min(columns - 1, middle + reach));
        std::set<GlobalIndex> chosen;
        for (auto count = random() % (longest + 1); count > 0; --count) chosen.insert(column(random));
        for (const GlobalIndex j : chosen) pattern.positions.push_back({i, j});
    }
    return pattern;
}

Pattern blocks(int nodes, int size) {
    Pattern pattern{"blocks", GlobalIndex{nodes} * size, GlobalIndex{nodes} * size};
    for (const auto [a, b] : grid_pattern(nodes / 10, 10).positions) {
        for (int k = 0; k < size * size; ++k) pattern.positions.push_back({a * size + k / size, b * size + k % size});
    }
    return pattern;
}

// A stencil, with two full rows and a full column.
Pattern arrow() {
    Pattern pattern = grid_pattern(90, 70);
    pattern.name = "arrow";
    for (GlobalIndex j = 0; j < pattern.rows; ++j) {
        pattern.positions.insert(pattern.positions.end(), {{5, j}, {pattern.rows - 1, j}, {j, pattern.rows - 1}});
    }
    return pattern;
}

// A stencil, with a few rows that meet a line of the grid each way: long rows, but a small halo.
Pattern wells() {
    Pattern pattern = grid_pattern(90, 70);
    pattern.name = "wells";
    for (GlobalIndex well = 45; well < pattern.rows; well += 900) {
        for (GlobalIndex k = 0; k < 90; ++k) pattern.positions.push_back({well, well + 135 + k});
        for (GlobalIndex k = 0; k < 70; ++k) pattern.positions.push_back({well, 90 * k});
    }
    return pattern;
}

Pattern mostly_empty() {
    Pattern pattern = scattered("mostly empty", 5000, 5000, 9, 5000);
    std::erase_if(pattern.positions, [](Position p) { return p.row % 97 != 3; });
    return pattern;
}

// One row in 32 is 60 entries long, and the rest have one.
Pattern uneven() {
    Pattern pattern{"uneven", 640, 640};
    for (GlobalIndex i = 0; i < pattern.rows; ++i) {
        for (GlobalIndex k = 0; k < (i % 32 == 7 ? 60 : 1); ++k) pattern.positions.push_back({i, (i + 7 * k) % 640});
    }
    return pattern;
}

Pattern shuffled_with_duplicates() {
    Pattern pattern = scattered("shuffled", 1500, 1500, 14, 60);
    for (std::size_t e = 0, size = pattern.positions.size(); e < size; e += 1 + e % 3) {
        pattern.positions.push_back(pattern.positions[e / 2]);
    }
    std::shuffle(pattern.positions.begin(), pattern.positions.end(), std::mt19937(7));
    return pattern;
}

}  // namespace

Pattern grid_pattern(int nx, int ny) {
    const GlobalIndex n = GlobalIndex{nx} * ny;
    Pattern pattern{"grid", n, n};
    for (GlobalIndex i = 0; i < n; ++i) {
        if (i >= nx) pattern.positions.push_back({i, i - nx});
        if (i % nx > 0) pattern.positions.push_back({i, i - 1});
        pattern.positions.push_back({i, i});
        if (i % nx < nx - 1) pattern.positions.push_back({i, i + 1});
        if (i + nx < n) pattern.positions.push_back({i, i + nx});
    }
    return pattern;
}

const std::vector<Pattern>& patterns() {
    static const std::vector<Pattern> all{
        {"nothing", 0, 0},
        {"no entries", 70, 70},
        {"one", 1, 1, {{0, 0}}},
        {"fewer rows than ranks", 2, 2, {{1, 0}, {0, 1}, {1, 1}}},
        grid_pattern(101, 93),
        blocks(300, 3),
        scattered("banded", 3001, 3001, 21, 2500),
        scattered("wide", 700, 400003, 12, 400003),  // more than 32 pages in a slice
        scattered("tall", 900, 3, 3, 3),
        scattered("few long rows", 130, 700, 180, 700),
        arrow(),
        wells(),
        mostly_empty(),
        uneven(),
        shuffled_with_duplicates(),
    };
    return all;
}

const Pattern& pattern_named(const std::string& name) {
    return *std::find_if(patterns().begin(), patterns().end(), [&](const Pattern& p) { return p.name == name; });
}

std::vector<Partition> partitions(GlobalIndex size) {
    const int ranks = context().ranks(), rank = context().rank();
    std::vector<Partition> all{Partition::equal(context(), size)};
    if (ranks == 1) return all;
    for (const int empty : std::set<int>{0, ranks / 2, ranks - 1}) {
        const GlobalIndex place = rank - (rank > empty ? 1 : 0);
        const GlobalIndex share = size * (place + 1) / (ranks - 1) - size * place / (ranks - 1);
        all.push_back(Partition::from_local_size(context(), rank == empty ? 0 : share));
    }
    if (ranks > 2) all.push_back(Partition::from_local_size(context(), rank == 1 ? size : 0));
    return all;
}

}  // namespace halosolve::test
