// One way to move one array's shares to other ranks, time after time.
#pragma once

#include <vector>

#include <halosolve/storage/types.hpp>

namespace halosolve {

// The bytes of an array that go to one rank, or come from it.
struct Leg {
    int rank;
    Offset at, bytes;
};

// The arrays are the device's.
struct Consignment {
    const char* outgoing;
    char* arrived;
    std::vector<Leg> out, in;
};

// Making one does not communicate. Ranks start theirs in the same order, and finish them in the same order.
class Carrier {
public:
    virtual ~Carrier() = default;

    // Follows the kernels that write the outgoing array, and those that read what arrived the last time.
    virtual void start() = 0;
    // Kernels queued after it can read what arrived.
    virtual void finish() = 0;
};

}  // namespace halosolve
