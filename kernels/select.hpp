// Stream compaction: finds the indices that pass a test, and gathers something for each.
#pragma once

#include <halosolve/kernels/for_each.hpp>
#include <halosolve/kernels/primitives.hpp>
#include <halosolve/storage/subset.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

template <class Test>
struct MarkMembers {
    Test test;
    Offset count;
    Mask* masks;
    Offset* members;

    HALOSOLVE_HD Offset operator()(Offset group) const {
        const Offset first = group * warp_size;
        const Mask mask = warp::ballot([&](int lane) { return first + lane < count && test(first + lane); });
        warp::once([&] {
            masks[group] = mask;
            members[group] = count_lanes(mask);
        });
        return count_lanes(mask);
    }
};

// The i in [0, count) where test(i) holds. It waits for the device.
template <class Test>
Subset select(const Stream& stream, Offset count, const Test& test) {
    const Offset groups = count / warp_size + 1;
    Subset subset{0, Buffer<Mask>(stream, groups), Buffer<Offset>(stream, groups + 1)};
    subset.size =
        for_each_warp(stream, groups, MarkMembers<Test>{test, count, subset.masks.data(), subset.before.data()});
    if (subset.size == 0) return {};
    counts_to_offsets(subset.before);
    return subset;
}

template <class T, class Source>
struct CopyMembers {
    SubsetView subset;
    Source source;
    T* packed;

    HALOSOLVE_HD void operator()(Offset i) const {
        if (subset.contains(i)) packed[subset.position(i)] = static_cast<T>(source(i));
    }
};

// source(i) for each member i of a subset of [0, count), in order.
template <class T, class Source>
Buffer<T> compact(const Stream& stream, Offset count, const Subset& subset, const Source& source) {
    Buffer<T> packed(stream, subset.size);
    if (subset.size > 0) for_each(stream, count, CopyMembers<T, Source>{subset.view(), source, packed.data()});
    return packed;
}

// Sources for compact().
struct TheIndex {
    HALOSOLVE_HD Offset operator()(Offset i) const { return i; }
};
template <class T>
struct ElementOf {
    const T* array;
    HALOSOLVE_HD T operator()(Offset i) const { return array[i]; }
};

template <class Test>
RowSet select_rows(const Stream& stream, Index rows, const Test& test) {
    RowSet set{select(stream, rows, test), {}};
    set.list = compact<Index>(stream, rows, set, TheIndex{});
    return set;
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
