// Kahn's topological sort, a level at a time. The order within the queue varies; the levels and colours do not.
#include <halosolve/kernels/atomics.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/kernels/level_schedule.hpp>

namespace halosolve {
namespace {

constexpr Index longest_coloring_chain = 8192;

struct Neighbors {
    CsrView<char> out, in;
    GlobalIndex first;
    bool hashed;

    HALOSOLVE_HD bool precedes(Index i, Index j) const { return hashed ? hash(first + i) < hash(first + j) : i < j; }

    // Σ f(j) over the neighbours j of i. One that is joined both ways comes twice, and i itself may come.
    template <class F>
    HALOSOLVE_HD auto sum(Index i, F f) const {
        const Offset outs = out.offsets[i + 1] - out.offsets[i], ins = in.offsets[i + 1] - in.offsets[i];
        const Index *after = out.indices + out.offsets[i], *before = in.indices + in.offsets[i];
        return warp::sum(outs + ins, [&](Offset k) { return f(k < outs ? after[k] : before[k - outs]); });
    }
};

// Rows whose earlier neighbours have all been visited.
struct Queue {
    Index *rows, *length;
    Index* waiting;  // for each row, the earlier neighbours still to come

    HALOSOLVE_HD void push(Index i) const { rows[atomic_add(*length, 1)] = i; }
};

struct CountEarlier {
    Neighbors graph;
    Queue queue;

    HALOSOLVE_HD Index operator()(Offset row) const {
        const auto i = static_cast<Index>(row);
        const Index earlier = graph.sum(i, [&](Index j) { return graph.precedes(j, i) ? 1 : 0; });
        warp::once([&] {
            queue.waiting[i] = earlier;
            if (earlier == 0) queue.push(i);
        });
        return earlier == 0 ? 1 : 0;
    }
};

// Which of 32 consecutive colours are taken.
struct Taken {
    Mask colors = 0;
    HALOSOLVE_HD Taken operator+(Taken other) const { return {colors | other.colors}; }
};

struct Progress {
    Index queued = 0, colors = 0;
    HALOSOLVE_HD Progress operator+(Progress o) const { return {queued + o.queued, greater(colors, o.colors)}; }
};

// The level to visit next, which is a stretch of the queue.
struct Front {
    Index head = 0, ready = 0, level = 0, colors = 0;
};

// The front stays on the device, so that the host can queue many levels without waiting.
struct VisitLevel {
    Neighbors graph;
    Queue queue;
    Index *level, *color;
    Front* front;
    Index warps;
    Front now{};

    HALOSOLVE_HD bool init() {
        now = *front;
        return now.ready > 0;
    }
    HALOSOLVE_HD Progress operator()(Offset first) const {
        Progress progress;
        for (Offset k = first; k < now.ready; k += warps) progress = progress + visit(queue.rows[now.head + k]);
        return progress;
    }
    HALOSOLVE_HD void finish(Progress progress) const {
        *front = {now.head + now.ready, progress.queued, now.level + 1, greater(now.colors, progress.colors)};
    }

    HALOSOLVE_HD Index first_free_color(Index i) const {
        for (Index base = 0;; base += warp_size) {
            const Mask taken = graph
                                   .sum(i,
                                        [&](Index j) {
                                            const Index bit = graph.precedes(j, i) ? color[j] - base : -1;
                                            return Taken{bit >= 0 && bit < warp_size ? Mask{1} << bit : 0};
                                        })
                                   .colors;
            if (taken != all_lanes) return base + count_lanes(taken & ~(taken + 1));
        }
    }

    HALOSOLVE_HD Progress visit(Index i) const {
        const Index own = first_free_color(i);
        warp::once([&] {
            level[i] = now.level;
            color[i] = own;
        });
        const Index queued = graph.sum(i, [&](Index j) {
            const bool ready = graph.precedes(i, j) && atomic_add(queue.waiting[j], -1) == 1;
            if (ready) queue.push(j);
            return ready ? 1 : 0;
        });
        return {queued, own + 1};
    }
};

LevelSchedule schedule_by(const Buffer<Index>& level, Index levels) {
    Groups groups = group_by(level, levels, nullptr);
    return {std::move(groups.indices), groups.offsets.to_host(), std::move(groups.offsets)};
}

}  // namespace

RowGraph::RowGraph(const Coordinates& pattern, GlobalIndex first) : first_(first) {
    out_ = group_by(pattern.rows, pattern.size, pattern.columns.data());
    in_ = group_by(pattern.columns, pattern.size, pattern.rows.data());
}

std::optional<RowGraph::Visit> RowGraph::visit(bool hashed, Index most) const {
    const Stream& stream = out_.offsets.stream();
    const Offset size = out_.offsets.size() - 1;
    Visit found{{stream, size}, {stream, size}};
    Buffer<Index> rows(stream, size), waiting(stream, size), length = Buffer<Index>::zeros(stream, 1);
    const Neighbors graph{
        {out_.offsets.data(), out_.indices.data()}, {in_.offsets.data(), in_.indices.data()}, first_, hashed};
    const Queue queue{rows.data(), length.data(), waiting.data()};

    Front now{.ready = for_each_warp(stream, size, CountEarlier{graph, queue})};
    Buffer<Front> front(stream, {&now, 1});
    for (int batch = 1; now.ready > 0; batch = stream.on_gpu() ? lesser(2 * batch, 64) : 1) {
        if (now.level >= most) return std::nullopt;
        const Index warps = stream.on_gpu() ? 2 * std::clamp(now.ready, 256, 1 << 20) : now.ready;  // it may grow
        const VisitLevel step{graph, queue, found.level.data(), found.color.data(), front.data(), warps};
        for (int k = 0; k < lesser(batch, most - now.level); ++k) for_each_warp(stream, warps, step);
        now = front.at(0);
    }
    found.levels = now.level;
    found.colors = now.colors;
    return found;
}

std::optional<LevelSchedule> RowGraph::natural(Index most) const {
    const std::optional<Visit> found = visit(false, most);
    if (!found) return std::nullopt;
    return schedule_by(found->level, found->levels);
}

LevelSchedule RowGraph::colors() const {
    std::optional<Visit> found = visit(false, longest_coloring_chain);
    if (!found) found = visit(true, max_local_size);
    return schedule_by(found->color, found->colors);
}

}  // namespace halosolve
