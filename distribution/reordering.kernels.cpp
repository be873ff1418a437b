// Nodes are grouped twice by their nearest seed: into small cells, which share cache lines, and those into large ones,
// which share pages of the sliced format. Unlike Cuthill and McKee's order, that takes few steps one after another.
#include <halosolve/distribution/assembly.hpp>
#include <halosolve/distribution/reordering.hpp>
#include <halosolve/kernels/atomics.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

constexpr int small_cell = 32, large_cell = 4096;

// A node's first row stands for it.
struct NodeGraph {
    const Offset* offsets;
    const GlobalIndex* columns;
    GlobalIndex first;
    Index nodes;
    int block;

    template <class Visit>
    HALOSOLVE_HD void for_neighbors(Offset node, Visit visit) const {
        for (Offset e = offsets[node * block], end = offsets[node * block + 1]; e < end; ++e) {
            const GlobalIndex row = columns[e] - first;
            if (row >= 0 && row < Offset{nodes} * block) visit(static_cast<Index>(row) / block);
        }
    }
};

// The distance from the seed in the upper half, and the seed in the lower. The least wins, whichever thread is first.
using Claim = AtomicWord;
constexpr Claim unclaimed = ~Claim{0}, one_step = Claim{1} << 32;

struct Sow {
    unsigned cell;
    Claim* claims;
    HALOSOLVE_HD void operator()(Offset node) const {
        claims[node] = node == 0 || hash(node) % cell == 0 ? node : unclaimed;
    }
};

// Counts the nodes at that distance.
struct Grow {
    NodeGraph graph;
    Claim distance;
    Claim* claims;

    HALOSOLVE_HD Offset operator()(Offset node) const {
        const Claim claim = atomic_read(claims[node]);
        if (claim / one_step != distance) return 0;
        graph.for_neighbors(node, [&](Index other) { atomic_lower(claims[other], claim + one_step); });
        return 1;
    }
};

// A node that no seed has reached is a cell by itself.
struct TakeSeed {
    const Claim* claims;
    Index* seeds;
    HALOSOLVE_HD void operator()(Offset node) const {
        seeds[node] = static_cast<Index>(claims[node] == unclaimed ? node : claims[node] % one_step);
    }
};

Buffer<Index> nearest_seeds(const Stream& stream, const NodeGraph& graph, int cell, int farthest) {
    Buffer<Claim> claims(stream, graph.nodes);
    for_each(stream, graph.nodes, Sow{static_cast<unsigned>(cell), claims.data()});
    for (Claim distance = 0; std::cmp_less(distance, farthest); ++distance) {
        if (for_each(stream, graph.nodes, Grow{graph, distance, claims.data()}) == 0) break;
    }
    Buffer<Index> seeds(stream, graph.nodes);
    for_each(stream, graph.nodes, TakeSeed{claims.data(), seeds.data()});
    return seeds;
}

// The couplings of every 16th node, and those of them within one cell.
struct CountCouplings {
    NodeGraph graph;
    const Index* seeds;

    HALOSOLVE_HD Sums<Offset, 2> operator()(Offset k) const {
        Sums<Offset, 2> counts{};
        graph.for_neighbors(16 * k, [&](Index other) {
            if (other == 16 * k) return;
            ++counts[0];
            counts[1] += seeds[other] == seeds[16 * k] ? 1 : 0;
        });
        return counts;
    }
};

struct LargeCellOf {
    const Index* large;
    Index* keys;
    HALOSOLVE_HD void operator()(Offset k) const { keys[k] = large[keys[k]]; }
};

struct ListRow {
    const Origin* nodes;
    const GlobalIndex* before;
    int block;
    GlobalIndex* after;
    HALOSOLVE_HD void operator()(Offset row) const {
        after[row] = before[Offset{nodes[row / block]} * block + row % block];
    }
};

// Empty where half of the couplings would still leave their cell, as in a random graph.
Buffer<GlobalIndex> order_rows(const Partition& rows, const NodeGraph& graph, bool anyway) {
    const Stream& stream = rows.context().stream();
    const Buffer<Index> large = nearest_seeds(stream, graph, large_cell, 200);
    const auto couplings = for_each(stream, ceil_div(graph.nodes, 16), CountCouplings{graph, large.data()});
    if (!anyway && 2 * couplings[1] <= couplings[0]) return {};

    Buffer<Index> keys = nearest_seeds(stream, graph, small_cell, 20);
    Buffer<Origin> nodes = number_entries(stream, graph.nodes);
    sort_pairs(keys, nodes, graph.nodes);
    for_each(stream, graph.nodes, LargeCellOf{large.data(), keys.data()});
    sort_pairs(keys, nodes, graph.nodes);
    const Buffer<GlobalIndex> before = rows.indices();
    Buffer<GlobalIndex> after(stream, before.size());
    for_each(stream, after.size(), ListRow{nodes.data(), before.data(), graph.block, after.data()});
    return after;
}

}  // namespace

template <class T>
bool is_scattered(const Matrix<T>& A) {
    return A.context().communicator().sum(A.local().pattern()->scattered ? 1 : 0) > 0;
}

template <class T>
std::optional<Partition> order_for_locality(const Matrix<T>& A, int block, bool anyway) {
    const Partition& rows = A.rows();
    const Communicator& communicator = A.context().communicator();
    if (communicator.sum(rows.local_size() % block) > 0) return std::nullopt;
    Buffer<GlobalIndex> order = communicator.agree([&] {
        const DeviceRows<T> own = A.unpack(Columns::positions);
        return order_rows(
            rows, {own.offsets.data(), own.columns.data(), rows.first(), rows.local_size() / block, block}, anyway);
    });
    if (communicator.sum(order.size()) == 0) return std::nullopt;
    communicator.agree([&] {
        if (order.empty()) order = rows.indices();
    });
    return Partition::from_indices(A.context(), order);
}

#define INSTANTIATE(T)                            \
    template bool is_scattered(const Matrix<T>&); \
    template std::optional<Partition> order_for_locality(const Matrix<T>&, int, bool);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
