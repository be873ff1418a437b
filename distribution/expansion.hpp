// Turns blocks, elements and triangles into triplets on the device, each of which knows where its value was given.
#pragma once

#include <halosolve/distribution/assembly.hpp>

namespace halosolve {

// The arrays have the sizes that their form needs. Collective.
RawRows raw_rows_by_expansion(const Partition& rows, const Partition& columns, const GivenPattern& given);

}  // namespace halosolve
