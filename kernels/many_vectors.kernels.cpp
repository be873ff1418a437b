#include <halosolve/kernels/many_vector_loops.hpp>
#include <halosolve/kernels/many_vectors.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// Calls f(first, count) for runs of xs with one stride, as few and as equal as `capacity` allows.
template <class T, class F>
void for_each_group(Views<T> xs, Offset capacity, F f) {
    for (Offset first = 0, end = 0; first < std::ssize(xs);) {
        while (end < std::ssize(xs) && xs[end].stride() == xs[first].stride()) ++end;
        const Offset count = ceil_div(end - first, ceil_div(end - first, capacity));
        f(first, static_cast<int>(count));
        first += count;
    }
}

template <class T, int Capacity>
void set_group(Group<T, Capacity>& group, Views<T> xs) {
    group = {{}, static_cast<int>(xs.size()), xs[0].size(), xs[0].stride()};
    for (int j = 0; j < Capacity; ++j) group.x[j] = xs[std::min(j, group.count - 1)].data();
}

template <class Loop>
void launch_rows(const Stream& stream, const Profile& profile, const Loop& loop) {
    const Offset n = loop.group.size;
    launch(stream, {n, n * loop.group.count, ceil_div(n, Loop::rows), profile}, loop, nullptr);
}

template <class T, int Capacity>
void launch_dots(const Profile& profile, const DotsTarget<T>& target, Views<T> xs, const ConstView<T>& y) {
    DotsLoop<T, Capacity> loop{target, {}, y.data(), y.stride()};
    set_group(loop.group, xs);
    launch_rows(y.stream(), profile, loop);
}

template <class T>
void queue_dots(const Profile& profile, DotsTarget<T> target, Views<T> xs, const ConstView<T>& y) {
    // The most sums that fit a GPU thread's registers, and a kernel for few vectors that takes more rows of each.
    constexpr int many = 256 / sizeof(Wide<T>), few = 4;
    for_each_group<T>(xs, many, [&](Offset first, int count) {
        DotsTarget<T> part = target;
        part.count = count;
        if (part.wide) part.wide += first * part.stride;
        if (part.v) part.v += first * part.stride;
        (count <= few ? launch_dots<T, few> : launch_dots<T, many>)(profile, part, xs.subspan(first, count), y);
    });
}

// set_weights(loop, first) gives the loop the aⱼ from `first` on.
template <class T, class SetWeights>
void queue_multiples(const Profile& profile, Factor<T> alpha, Views<T> xs, Factor<T> beta, View<T> y,
                     SetWeights set_weights) {
    for_each_group<T>(xs, MultiplesLoop<T>::capacity, [&](Offset first, int count) {
        MultiplesLoop<T> loop{{}, {}, alpha, first == 0 ? beta : 1, y.data(), y.stride(), nullptr, nullptr, 1, {}};
        set_group(loop.group, xs.subspan(first, count));
        set_weights(loop, first);
        launch_rows(y.stream(), profile, loop);
    });
}

template <class T>
Profile profile_for(Family family, Views<T> xs, const ConstView<T>& y) {
    return launch_profile(y.stream(), family, scalar_kind<T>, y.size() * std::ssize(xs));
}

template <class T, class SetWeights>
void add_checked(Offset weights, Views<T> xs, View<T> y, Factor<T> factor, SetWeights set_weights) {
    if (weights != std::ssize(xs)) bad_input("there are {} coefficients for {} vectors", weights, xs.size());
    factor.check(y.stream(), {footprint(y, true)});
    for (const ConstView<T>& x : xs) {
        y.require_like(x);
        if (overlap(footprint(x), footprint(y))) bad_input("y overlaps one of the vectors that are added to it");
    }
    queue_multiples<T>(profile_for<T>(Family::update, xs, y), factor, xs, 1, y, set_weights);
}

}  // namespace

template <class T, class To>
Answer<To, std::vector<Wide<T>>, Wide<T>> dots(Views<T> xs, const ConstView<T>& y, To to) {
    using Dots = std::vector<Wide<T>>;
    for (const ConstView<T>& x : xs) y.require_like(x);
    const Stream& stream = y.stream();
    const Team* team = y.team();
    const Profile profile = profile_for<T>(Family::reduction, xs, y);
    const auto count = static_cast<int>(xs.size());

    if constexpr (std::is_same_v<To, Into<Wide<T>>>) {
        to.place.require_contiguous(stream, count, "the place for the dots");
        const auto holds_place = [&](const ConstView<T>& x) { return overlap(footprint(x), footprint(to.place)); };
        if (holds_place(y) || std::any_of(xs.begin(), xs.end(), holds_place)) {
            bad_input("the place for the dots overlaps a vector");
        }
        if (team != nullptr && team->ranks() > 1) return to.place.upload(dots(xs, y));
        queue_dots<T>(profile, {to.place.data()}, xs, y);
    } else {
        const Mailbox mailbox(stream, count * sizeof(Wide<T>));
        queue_dots<T>(profile, {mailbox.as<Wide<T>>()}, xs, y);
        const auto conclude = [mailbox, team, count] {
            Dots totals(mailbox.as<Wide<T>>(), mailbox.as<Wide<T>>() + count);
            if (team && count > 0) team->sum(totals.data(), count, SumType::of<Wide<T>>());
            return totals;
        };
        if constexpr (std::is_same_v<To, Later>) {
            return Pending<Dots>(stream, conclude);
        } else {
            stream.synchronize();
            return conclude();
        }
    }
}

template <class T>
void add_multiples(std::span<const As<T>> a, Views<T> xs, View<T> y, Factor<T> factor) {
    add_checked<T>(std::ssize(a), xs, y, factor, [&](MultiplesLoop<T>& loop, Offset first) {
        std::copy_n(a.begin() + first, loop.group.count, loop.given);
    });
}

template <class T>
void add_multiples(const ConstView<Wide<T>>& a, Views<T> xs, View<T> y, Factor<T> factor) {
    if (!a.empty()) a.require_contiguous(y.stream(), a.size(), "the array of coefficients");
    if (overlap(footprint(a), footprint(y))) bad_input("a coefficient lies in an output");
    add_checked<T>(a.size(), xs, y, factor,
                   [&](MultiplesLoop<T>& loop, Offset first) { loop.wide = a.data() + first; });
}

template <class T>
void multiply_columns(const Profile& profile, Factor<T> alpha, Views<T> xs, const ConstView<T>& v, Factor<T> beta,
                      View<T> y) {
    queue_multiples<T>(profile, alpha, xs, beta, y, [&](MultiplesLoop<T>& loop, Offset first) {
        loop.own = v.data() + first * v.stride();
        loop.a_stride = v.stride();
    });
}

template <class T>
void dot_columns(const Profile& profile, bool conjugated, Factor<T> alpha, Views<T> xs, const ConstView<T>& y,
                 Factor<T> beta, View<T> v) {
    queue_dots<T>(profile, {nullptr, v.data(), v.stride(), alpha, beta, conjugated}, xs, y);
}

#define INSTANTIATE(T)                                                                       \
    template std::vector<Wide<T>> dots<T>(Views<T>, const ConstView<T>&, Now);               \
    template Pending<std::vector<Wide<T>>> dots<T>(Views<T>, const ConstView<T>&, Later);    \
    template void dots<T>(Views<T>, const ConstView<T>&, Into<Wide<T>>);                     \
    template void add_multiples<T>(std::span<const T>, Views<T>, View<T>, Factor<T>);        \
    template void add_multiples<T>(const ConstView<Wide<T>>&, Views<T>, View<T>, Factor<T>); \
    template decltype(multiply_columns<T>) multiply_columns<T>;                              \
    template decltype(dot_columns<T>) dot_columns<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
