// A square pattern in the order of a level schedule, split into L + D + U. It is the same for every scalar type.
#pragma once

#include <halosolve/kernels/level_schedule.hpp>

namespace halosolve {

enum class UpperPart {
    own,      // the pattern's
    adjoint,  // Lᴴ
    none
};

// Values lie in one array: the whole diagonal, whether or not the pattern has it, then L's, then U's.
struct TriangularPattern {
    TriangularPattern(const Coordinates& pattern, LevelSchedule levels, UpperPart part);

    Index size() const { return static_cast<Index>(schedule.order.size()); }
    Offset lower_begin() const { return size(); }
    Offset upper_begin() const { return lower_begin() + lower.indices.size(); }
    Offset values() const { return upper_begin() + upper.indices.size(); }

    LevelSchedule schedule;
    CsrPattern lower, upper;  // with ascending rows
    Buffer<Origin> places;    // in the values, of each of the pattern's entries; `nowhere` if it is not used
    Buffer<Origin> mirrors;   // for U = Lᴴ, the entry of L that each of U's comes from
};

}  // namespace halosolve
