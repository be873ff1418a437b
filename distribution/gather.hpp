// Moves rows, and vectors spread like them, to the host of one rank and back.
#pragma once

#include <numeric>
#include <vector>

#include <halosolve/distribution/entries.hpp>
#include <halosolve/distribution/partition.hpp>
#include <halosolve/halo/route.hpp>

namespace halosolve {

// The plan for an array of which each rank has a run. Everything but whole_size() is collective.
class Gather {
public:
    Gather(const Communicator& communicator, Offset count, int root)
        : inward_(communicator, count > 0 ? std::vector<Neighbor>{{root, count}} : std::vector<Neighbor>{}),
          outward_(inward_.reversed()) {}

    // 0 on every rank but the root.
    Offset whole_size() const { return inward_.received(); }

    template <class T>
    void collect(const T* run, T* whole) const {
        inward_.move(run, whole);
    }
    template <class T>
    void spread(const T* whole, T* run) const {
        outward_.move(whole, run);
    }

private:
    Route inward_, outward_;
};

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
