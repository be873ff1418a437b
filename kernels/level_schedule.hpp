// Orders the rows of a square pattern in levels. No entry joins two rows of one level, so they can be worked on at
// once.
#pragma once

#include <optional>
#include <vector>

#include <halosolve/kernels/coordinates.hpp>

namespace halosolve {

struct LevelSchedule {
    Buffer<Index> order;         // the row at each position
    std::vector<Offset> starts;  // the first position of each level, then the number of rows
    Buffer<Offset> device_starts;

    Index levels() const { return static_cast<Index>(starts.size() - 1); }
};

// Rows i and j are neighbours if there is an entry (i, j) or (j, i). Both schedules launch a kernel for each
// step of the longest chain of neighbours that they follow.
class RowGraph {
public:
    // `first` is the global index of row 0, for ties.
    RowGraph(const Coordinates& pattern, GlobalIndex first);

    // The fewest levels in which each row follows its lower-numbered neighbours, or nothing if that is over `most`.
    std::optional<LevelSchedule> natural(Index most) const;
    // A level for each colour. Each row in turn takes the first colour that no neighbour has, which on a grid gives the
    // fewest. Where chains are long the turns go by a hash instead (Jones and Plassmann).
    LevelSchedule colors() const;

private:
    // What one pass in some order of the rows finds.
    struct Visit {
        Buffer<Index> level, color;
        Index levels = 0, colors = 0;
    };
    std::optional<Visit> visit(bool hashed, Index most) const;

    CsrPattern out_, in_;
    GlobalIndex first_;
};

}  // namespace halosolve
