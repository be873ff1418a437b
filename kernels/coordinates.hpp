// A square pattern as a list of positions, which is easy to renumber, and its conversion to rows.
#pragma once

#include <limits>

#include <halosolve/kernels/primitives.hpp>
#include <halosolve/kernels/sparse_pattern.hpp>

namespace halosolve {

// In a map from entries to places: the entry has none.
inline constexpr Origin nowhere = std::numeric_limits<Origin>::max();

// Distinct positions in any order. An entry whose row and column are both `size` is left out.
struct Coordinates {
    Index size = 0;
    Buffer<Index> rows, columns;
};

struct Groups : CsrPattern {
    Buffer<Index> keys;      // the group of each of `indices`
    Buffer<Origin> origins;  // where each stood
};

// offsets[g] <- where the ascending keys first reach g.
void find_group_starts(const ConstView<Index>& sorted_keys, const View<Offset>& offsets);

// Groups others[e] by keys[e], in their order, and leaves out those with the key `groups`. Null `others` stands for e.
Groups group_by(const ConstView<Index>& keys, Index groups, const Index* others);

}  // namespace halosolve
