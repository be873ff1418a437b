#include <halosolve/kernels/coordinates.hpp>
#include <halosolve/kernels/searches.hpp>

namespace halosolve {
namespace {

struct NumberKey {
    const Index* keys;
    Index* copies;
    Origin* origins;

    HALOSOLVE_HD void operator()(Offset e) const {
        copies[e] = keys[e];
        origins[e] = static_cast<Origin>(e);
    }
};

struct KeepMember {
    const Origin* sorted;
    const Index* others;
    Origin* origins;
    Index* indices;

    HALOSOLVE_HD void operator()(Offset k) const {
        origins[k] = sorted[k];
        indices[k] = others ? others[sorted[k]] : static_cast<Index>(sorted[k]);
    }
};

}  // namespace

void find_group_starts(const ConstView<Index>& sorted_keys, const View<Offset>& offsets) {
    for_each_key(offsets.stream(), offsets.size(), sorted_keys.data(), sorted_keys.size(),
                 StorePlace<Offset>{offsets.data()});
}

Groups group_by(const ConstView<Index>& keys, Index groups, const Index* others) {
    const Stream& stream = keys.stream();
    const Offset count = keys.size();
    Groups result;
    result.keys = Buffer<Index>(stream, count);
    Buffer<Origin> sorted(stream, count);
    for_each(stream, count, NumberKey{keys.data(), result.keys.data(), sorted.data()});
    sort_pairs(result.keys, sorted, groups);

    result.offsets = Buffer<Offset>(stream, Offset{groups} + 1);
    find_group_starts(result.keys, result.offsets);
    const Offset kept = result.offsets.at(groups);
    result.origins = Buffer<Origin>(stream, kept);
    result.indices = Buffer<Index>(stream, kept);
    for_each(stream, kept, KeepMember{sorted.data(), others, result.origins.data(), result.indices.data()});
    return result;
}

}  // namespace halosolve
