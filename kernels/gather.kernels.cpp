// gather() and scatter() of arrays.hpp.
#include <halosolve/kernels/apply.hpp>
#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/conversions.hpp>
#include <halosolve/kernels/updates.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace functors {

// The array that the indices point into.
template <class T>
struct Indexed {
    T* data;
    Offset stride, size;

    HALOSOLVE_HD bool holds(Index index) const { return index >= 0 && index < size; }
    HALOSOLVE_HD static GlobalIndex result(First stray) { return stray.found() ? stray.index : -1; }
};

template <class X>
struct Gather : Indexed<const X> {
    HALOSOLVE_HD First operator()(auto& to, Index index, GlobalIndex position) const {
        Copy{}(this->holds(index) ? this->data[index * this->stride] : X{}, to);
        return First::where(!this->holds(index), position);
    }
};

template <class Y>
struct Scatter : Indexed<Y> {
    static constexpr bool scatters = true;

    HALOSOLVE_HD First operator()(auto from, Index index, GlobalIndex position) const {
        if (this->holds(index)) Copy{}(from, this->data[index * this->stride]);
        return First::where(!this->holds(index), position);
    }
};

}  // namespace functors

namespace {

void check_apart(const Footprint& from, const Footprint& indices, const Footprint& to) {
    const auto nothing_on = [](const Footprint& array) { return Extent(array.extent->stream(), 0, 1, nullptr); };
    nothing_on(from).require_like(nothing_on(to));
    if (overlap(from, to) || overlap(indices, to)) bad_input("the output of a gather or scatter overlaps an input");
}

// Runs f over this rank's elements of `walked` and `indices`.
template <class To, class F, class Walked>
Answer<To, GlobalIndex> follow(const To& where, const F& f, const Walked& walked, const ConstView<Index>& indices) {
    const ConstView<Index> local = indices.slice(0, indices.size());
    if constexpr (std::is_same_v<To, Now>) {
        const GlobalIndex stray = reduce(where, f, walked, in(local), index_in(local));
        if (stray >= 0) bad_input("index {} at position {} is outside an array of {}", local.at(stray), stray, f.size);
        return stray;
    } else {
        return reduce(where, f, walked, in(local), index_in(local));
    }
}

}  // namespace

template <class X, class Y, class To>
Answer<To, GlobalIndex> gather(const ConstView<X>& from, const ConstView<Index>& indices, View<Y> to, To where) {
    check_apart(footprint(from), footprint(indices), footprint(to));
    return follow(where, functors::Gather<X>{{from.data(), from.stride(), from.size()}}, out(to.slice(0, to.size())),
                  indices);
}

template <class X, class Y, class To>
Answer<To, GlobalIndex> scatter(const ConstView<X>& from, const ConstView<Index>& indices, View<Y> to, To where) {
    check_apart(footprint(from), footprint(indices), footprint(to));
    return follow(where, functors::Scatter<Y>{{to.data(), to.stride(), to.size()}}, in(from.slice(0, from.size())),
                  indices);
}

#define INSTANTIATE(X, Y)                                                                                       \
    HALOSOLVE_INSTANTIATE_REDUCTION(GlobalIndex, gather, const ConstView<X>&, const ConstView<Index>&, View<Y>) \
    HALOSOLVE_INSTANTIATE_REDUCTION(GlobalIndex, scatter, const ConstView<X>&, const ConstView<Index>&, View<Y>)
HALOSOLVE_FOR_CONVERSIONS(INSTANTIATE)

}  // namespace halosolve
