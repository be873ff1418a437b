// The connected regions of a square matrix's graph, in which every entry but an explicit zero joins its row and column.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <halosolve/distribution/matrix.hpp>

namespace halosolve {

// A region belongs to the rank that has its first row. Each rank numbers its own regions, and then the others that it
// has rows of, by their first rows.
struct Regions {
    // Sums over a longer run of rows than `short_length` are shared between warps, which take a piece each.
    static constexpr Offset short_length = 32, piece_length = 1024;

    GlobalIndex total = 0;  // on all ranks
    Index owned = 0, count = 0;
    Buffer<Index> of_row;        // `count` for a row that is in none
    Buffer<Origin> rows;         // by region, and ascending in each
    Buffer<Offset> offsets;      // where each region's begin, then the end of the last
    Buffer<Offset> first_piece;  // likewise
    Offset pieces = 0;
    std::shared_ptr<const HaloPlan> plan;  // with the regions of other ranks as its halo
};

// The regions all of whose rows have `bit` set in `marks`, if there are any. Collective. The matrix stays on its
// device; the host sees one label for each entry of the halo.
template <class T>
std::optional<Regions> find_regions(const Matrix<T>& A, const ConstView<std::uint8_t>& marks, std::uint8_t bit);

}  // namespace halosolve
