// Partitions whose indices are not their positions. No rank has the whole map: each knows the indices of its
// positions, and the positions of a run of indices, and the others ask it.
#include <algorithm>

#include <halosolve/distribution/assembly.hpp>
#include <halosolve/distribution/fetch.hpp>
#include <halosolve/distribution/given_array.hpp>
#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

struct Findings {
    First outside, moved;
    std::uint64_t fingerprint = 0;

    HALOSOLVE_HD Findings operator+(const Findings& other) const {
        return {outside + other.outside, moved + other.moved, fingerprint + other.fingerprint};
    }
};

struct Inspect {
    const GlobalIndex* indices;
    GlobalIndex first, size;

    HALOSOLVE_HD Findings operator()(Offset i) const {
        const GlobalIndex index = indices[i];
        return {First::where(index < 0 || index >= size, i), First::where(index != first + i, i),
                hash(hash(first + i) + index)};
    }
};

// One more than the position, so that 0 is left where an index has none.
struct Enter {
    const Index* codes;
    Ghosted<GlobalIndex> directory;
    GlobalIndex first;
    HALOSOLVE_HD void operator()(Offset i) const { *const_cast<GlobalIndex*>(directory.at(codes[i])) = first + i + 1; }
};

struct FindMissing {
    GlobalIndex* positions;
    HALOSOLVE_HD First operator()(Offset i) const { return First::where(--positions[i] < 0, i); }
};

struct CountStrays {
    const GlobalIndex* indices;
    int size;
    HALOSOLVE_HD Offset operator()(Offset i) const {
        return indices[i] == indices[i / size * size] / size * size + i % size ? 0 : 1;
    }
};

void look_up(const Partition& partition, const ConstView<GlobalIndex>& table, const View<GlobalIndex>& keys) {
    Fetch<GlobalIndex>(partition, keys).apply(table, keys);
}

}  // namespace

Partition Partition::from_indices(const Context& context, const Indices& owned) {
    const Communicator& communicator = context.communicator();
    const Stream& stream = context.stream();
    Partition runs = from_local_size(context, owned.size());
    const Index n = runs.local_size();
    Buffer<GlobalIndex> indices;
    const Findings found = communicator.sum(communicator.agree([&] {
        indices = read_indices(stream, owned);
        const Findings mine = for_each(stream, n, Inspect{indices.data(), runs.first(), runs.size()});
        if (!mine.outside.found()) return mine;
        bad_input("a rank lists the index {}, but the ranks list {} in all, numbered from {}",
                  halosolve::index_at(stream, {&owned, 1}, mine.outside.index), runs.size(), owned.base());
    }));
    if (!found.moved.found()) return runs;

    const Numbering numbering = communicator.agree([&] { return Numbering::of(runs, indices); });
    const HaloPlan& plan = *numbering.plan();
    Buffer<GlobalIndex> positions;
    ReverseExchange<GlobalIndex> exchange = communicator.agree([&] {
        ReverseExchange<GlobalIndex> made(plan);
        positions = Buffer<GlobalIndex>::zeros(stream, n);
        const Buffer<Index> codes = numbering.encode(indices);
        for_each(stream, n,
                 Enter{codes.data(), {positions.data(), made.halo().data(), n, -numbering.first()}, runs.first()});
        return made;
    });
    exchange.start();
    exchange.finish(positions);
    return communicator.agree([&] {
        if (const First missing = for_each(stream, n, FindMissing{positions.data()}); missing.found())
            bad_input("no rank lists the index {}, so another is listed twice",
                      runs.first() + missing.index + owned.base());
        return runs.with(std::make_shared<Order>(Order{std::move(indices), std::move(positions), found.fingerprint}));
    });
}

Buffer<GlobalIndex> Partition::indices() const {
    const Stream& stream = context().stream();
    Buffer<GlobalIndex> owned(stream, local_size());
    set_order(View<GlobalIndex>(stream, owned.data(), owned.size(), 1, &team()));
    return owned;
}

GlobalIndex Partition::index(Index local) const { return in_order() ? first() + local : order()->indices.at(local); }

GlobalIndex Partition::index_at(GlobalIndex position) const {
    if (in_order() || position < 0 || position >= size()) return position;
    const bool mine = position >= first() && position < last();
    return context().communicator().sum(mine ? index(static_cast<Index>(position - first())) : 0);
}

void Partition::to_indices(const View<GlobalIndex>& positions) const {
    if (!in_order()) look_up(*this, order()->indices, positions);
}

void Partition::to_positions(const View<GlobalIndex>& indices) const {
    if (!in_order()) look_up(*this, order()->positions, indices);
}

bool Partition::keeps_nodes(int size) const {
    const Offset strays =
        in_order() ? 0 : for_each(context().stream(), local_size(), CountStrays{order()->indices.data(), size});
    return context().communicator().sum(strays + local_size() % size) == 0;
}

Partition Partition::recut(GlobalIndex local_size) const {
    Partition cut = from_local_size(context(), local_size);
    if (cut.size() != size()) bad_input_everywhere("the new lengths add up to {}, not {}", cut.size(), size());
    if (in_order()) return cut;
    Buffer<GlobalIndex> mine = context().communicator().agree([&] { return cut.indices(); });
    to_indices(mine);
    return from_indices(context(), mine);
}

}  // namespace halosolve
