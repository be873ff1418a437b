#include <array>

#include <halosolve/kernels/for_each.hpp>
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

// As many tasks as a GPU holds warps: more would only lengthen the join.
template <class T, int Ys>
void queue_dots(const JoinDots<T>& target, Views<T> xs, const std::array<ConstView<T>, Ys>& ys) {
    using Task = ChunkDots<T, Ys>;
    const Stream& stream = ys[0].stream();
    const Offset n = ys[0].size();
    for_each_group<T>(xs, Task::capacity, [&](Offset first, int count) {
        Task task{{}, {}, ys[0].stride(), target.conjugated};
        set_group(task.group, xs.subspan(first, count));
        for (int k = 0; k < Ys; ++k) task.y[k] = ys[k].data();
        const Offset tasks = std::min<Offset>(stream.on_gpu() ? 32 * stream.device().units : 1024,
                                              Workspace::partial_bytes / sizeof(typename Task::Sum));
        const Offset most_chunks = std::max<Offset>(1, tasks / task.tasks_in_chunk());
        task.chunk_rows =
            round_up(std::max<Offset>(stream.on_gpu() ? 1 : 2048, ceil_div(n, most_chunks)), 4 * warp_size);
        task.chunks = ceil_div(n, task.chunk_rows);
        task.partials = static_cast<Wide<T>*>(stream.workspace().partials);
        for_each_warp(stream, task.chunks * task.tasks_in_chunk(), task, task.chunk_rows * Task::few);

        JoinDots<T> join = target;
        if (join.wide) join.wide += first * Ys * join.stride;
        if (join.v) join.v += first * join.stride;
        join.partials = task.partials;
        join.chunks = task.chunks;
        for_each_warp(stream, count * Ys, join);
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
        launch(y.stream(), {y.size(), y.size() * count, ceil_div(y.size(), loop.rows), profile}, loop, nullptr);
    });
}

template <class T, class SetWeights>
void add_checked(Offset weights, Views<T> xs, View<T> y, Factor<T> factor, SetWeights set_weights) {
    if (weights != std::ssize(xs)) bad_input("there are {} coefficients for {} vectors", weights, xs.size());
    factor.check(y.stream(), {footprint(y, true)});
    for (const ConstView<T>& x : xs) {
        y.require_like(x);
        if (overlap(footprint(x), footprint(y))) bad_input("y overlaps one of the vectors that are added to it");
    }
    const Profile profile = launch_profile(y.stream(), Family::update, scalar_kind<T>, y.size() * std::ssize(xs));
    queue_multiples<T>(profile, factor, xs, 1, y, set_weights);
}

template <class W>
struct AddRanks {
    const W* all;
    Offset count;
    int ranks;
    W* totals;

    HALOSOLVE_HD void operator()(Offset k) const {
        W total{};
        for (int rank = 0; rank < ranks; ++rank) total += all[rank * count + k];
        totals[k] = total;
    }
};

template <class W>
void sum_over_ranks(const Team* team, const View<W>& values) {
    if (team == nullptr || team->ranks() == 1) return;
    if (!team->sums_on_device()) {
        std::vector<W> totals = values.to_host();
        team->sum(totals.data(), static_cast<int>(totals.size()), SumType::of<W>());
        return values.upload(totals);
    }
    constexpr Offset most = Workspace::mailbox_bytes / sizeof(W);
    for (Offset first = 0; first < values.size(); first += most) {
        const Offset count = lesser(most, values.size() - first);
        const auto* all = static_cast<const W*>(team->gather_on_device(values.data() + first, count * sizeof(W)));
        for_each(values.stream(), count, AddRanks<W>{all, count, team->ranks(), values.data() + first});
    }
}

}  // namespace

template <class T, class To>
Answer<To, std::vector<Wide<T>>, Wide<T>> dots(Views<T> xs, const ConstView<T>& y, To to) {
    using Dots = std::vector<Wide<T>>;
    for (const ConstView<T>& x : xs) y.require_like(x);
    const Stream& stream = y.stream();
    const Team* team = y.team();
    const auto count = static_cast<int>(xs.size());

    if constexpr (std::is_same_v<To, Into<Wide<T>>>) {
        to.place.require_contiguous(stream, count, "the place for the dots");
        const auto holds_place = [&](const ConstView<T>& x) { return overlap(footprint(x), footprint(to.place)); };
        if (holds_place(y) || std::any_of(xs.begin(), xs.end(), holds_place)) {
            bad_input("the place for the dots overlaps a vector");
        }
        queue_dots<T, 1>({to.place.data()}, xs, {y});
        sum_over_ranks(team, to.place);
    } else {
        const Mailbox mailbox(stream, count * sizeof(Wide<T>));
        queue_dots<T, 1>({mailbox.as<Wide<T>>()}, xs, {y});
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
void dots_with_two(Views<T> xs, const ConstView<T>& y, const ConstView<T>& z, View<Wide<T>> place) {
    for (const ConstView<T>& x : xs) y.require_like(x);
    y.require_like(z);
    if (y.stride() != z.stride()) bad_input("y and z have different strides: {} and {}", y.stride(), z.stride());
    place.require_contiguous(y.stream(), 2 * std::ssize(xs), "the place for the dots");
    queue_dots<T, 2>({place.data()}, xs, {y, z});
    sum_over_ranks(y.team(), place);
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
void dot_columns(bool conjugated, Factor<T> alpha, Views<T> xs, const ConstView<T>& y, Factor<T> beta, View<T> v) {
    queue_dots<T, 1>({nullptr, v.data(), v.stride(), alpha, beta, conjugated}, xs, {y});
}

#define INSTANTIATE(T)                                                                       \
    template std::vector<Wide<T>> dots<T>(Views<T>, const ConstView<T>&, Now);               \
    template Pending<std::vector<Wide<T>>> dots<T>(Views<T>, const ConstView<T>&, Later);    \
    template void dots<T>(Views<T>, const ConstView<T>&, Into<Wide<T>>);                     \
    template void add_multiples<T>(std::span<const T>, Views<T>, View<T>, Factor<T>);        \
    template void add_multiples<T>(const ConstView<Wide<T>>&, Views<T>, View<T>, Factor<T>); \
    template decltype(dots_with_two<T>) dots_with_two<T>;                                    \
    template decltype(multiply_columns<T>) multiply_columns<T>;                              \
    template decltype(dot_columns<T>) dot_columns<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
