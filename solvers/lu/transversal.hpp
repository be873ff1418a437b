// Pairs the rows of a square pattern with its columns.
#pragma once

#include <vector>

#include <halosolve/storage/types.hpp>

namespace halosolve {

// A column of its own for each row, with as many of the pairs on stored entries as can be.
std::vector<Index> pair_rows_with_columns(const std::vector<Offset>& offsets, const std::vector<Index>& columns);

}  // namespace halosolve
