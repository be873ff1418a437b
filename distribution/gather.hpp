// Moves rows to the host of one rank.
#pragma once

#include <numeric>
#include <vector>

#include <halosolve/distribution/entries.hpp>
#include <halosolve/distribution/partition.hpp>
#include <halosolve/halo/gather.hpp>

namespace halosolve {

// All ranks' rows on the root, and none elsewhere. The plans are those of the rows and of their entries.
template <class T>
HostRows<T> gather_rows(const Communicator& communicator, const Gather& rows, const Gather& entries,
                        const HostRows<T>& mine) {
    HostRows<T> all;
    std::vector<Offset> lengths;
    communicator.agree([&] {
        lengths.resize(mine.offsets.size());
        all.offsets.resize(rows.whole_size() + 1);
        all.columns.resize(entries.whole_size());
        all.values.resize(entries.whole_size());
    });
    std::adjacent_difference(mine.offsets.begin(), mine.offsets.end(), lengths.begin());
    rows.collect(lengths.data() + 1, all.offsets.data() + 1);
    std::partial_sum(all.offsets.begin(), all.offsets.end(), all.offsets.begin());
    entries.collect(mine.columns.data(), all.columns.data());
    entries.collect(mine.values.data(), all.values.data());
    return all;
}

}  // namespace halosolve
