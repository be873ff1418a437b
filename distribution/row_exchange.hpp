// Brings in whole rows that other ranks own: their pattern once, and a plan for their values.
#pragma once

#include <memory>
#include <vector>

#include <halosolve/distribution/partition.hpp>
#include <halosolve/halo/exchange.hpp>

namespace halosolve {

// A rank's rows without their values, on its device.
struct GlobalPattern {
    ConstView<Offset> offsets;
    ConstView<GlobalIndex> columns;
};

struct RowExchange {
    // `wanted` are other ranks' rows, ascending. Collective.
    RowExchange(const Partition& partition, const GlobalPattern& mine, const std::vector<GlobalIndex>& wanted);

    std::shared_ptr<const HaloPlan> row_plan;    // for a vector's entries at the wanted rows
    std::shared_ptr<const HaloPlan> entry_plan;  // for the wanted rows' values, from an array in the order of `mine`
    // The wanted rows, on the device.
    Buffer<Offset> offsets;
    Buffer<GlobalIndex> columns;
};

}  // namespace halosolve
