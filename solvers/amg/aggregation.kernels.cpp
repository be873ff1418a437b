// Roots are a maximal set of nodes at least three strong couplings apart (Bell, Dalton and Olson). Each takes its
// neighbours, and the remaining nodes join the aggregate that they are coupled to most.
#include <bit>

#include <halosolve/kernels/select.hpp>
#include <halosolve/solvers/amg/aggregation.hpp>

namespace halosolve::amg {
namespace {

// The rows of A and of any transpose, with the columns of both in one numbering.
struct Neighbors {
    BlockRows<double> A, transpose;
    Ghosted<Index> codes, transpose_codes;  // of their ghosts, where there is a transpose
    Coupling coupling;

    HALOSOLVE_HD bool is_hub(Index i) const {
        return A.is_longer(i, coupling.longest_row) ||
               (transpose.rows > 0 && transpose.is_longer(i, coupling.longest_row));
    }

    // Calls visit(j, coupling) for the entries of node i, its diagonal too, unless it is a hub.
    template <class Visit>
    HALOSOLVE_HD void for_node(Index i, Visit visit) const {
        if (is_hub(i)) return;
        for (int side = 0; side < (transpose.rows > 0 ? 2 : 1); ++side) {
            const double sign = coupling.sign(i) * (side == 0 && coupling.weights ? coupling.weights[i] : 1);
            const Ghosted<Index>& known = side == 0 ? codes : transpose_codes;
            (side == 0 ? A : transpose).for_row(i, [&](Index j, const double* block) {
                visit(known.ghosts && (j < 0 || j >= A.rows) ? known[j] : j, coupling(sign, block, A.width));
            });
        }
    }
};

// Where the diagonal is this many times the couplings, smoothing is enough.
constexpr double dominant = 4;
constexpr double left_out = std::numeric_limits<double>::infinity();

struct FindLargest {
    Neighbors neighbors;
    double* largest;

    HALOSOLVE_HD void operator()(Offset i) const {
        double most = 0, sum = 0, diagonal = 0;
        neighbors.for_node(static_cast<Index>(i), [&](Index j, double coupling) {
            if (j == i) {
                diagonal += std::fabs(coupling);
            } else if (coupling > 0) {
                most = greater(most, coupling);
                sum += coupling;
            }
        });
        largest[i] = dominant * sum > diagonal ? most : left_out;
    }
};

// A node's key in the contest for roots, until it has won or lost.
constexpr Index root = std::numeric_limits<Index>::max(), new_root = root - 1, no_root = 0;

struct Strong {
    Neighbors neighbors;
    Ghosted<double> largest;
    double strength;

    HALOSOLVE_HD bool operator()(Index i, Index j, double coupling) const {
        return (j != i) & (coupling > 0) & (coupling >= strength * greater(largest.owned[i], largest[j]));
    }
};

// The key is the sum of the strong couplings times a random 1 to 2, so that roots tend to lie where A is stiff.
struct CountStrong {
    Strong strong;
    GlobalIndex first;
    Offset* counts;
    Index* keys;

    HALOSOLVE_HD Offset operator()(Offset i) const {
        Index count = 0;
        double sum = 0;
        strong.neighbors.for_node(static_cast<Index>(i), [&](Index j, double coupling) {
            const bool is_strong = strong(static_cast<Index>(i), j, coupling);
            count += is_strong ? 1 : 0;
            sum += Norm::only_if(is_strong, coupling);
        });
        const auto upper_half = std::bit_cast<std::int64_t>(sum * (1.5 + signed_uniform(first + i) / 2)) >> 32;
        const Index uncontested = count == 0 && strong.neighbors.is_hub(static_cast<Index>(i)) ? root : no_root;
        keys[i] = count > 0 ? greater(static_cast<Index>(upper_half), 1) : uncontested;
        return counts[i] = count;
    }
};

struct ListStrong {
    Strong strong;
    const Offset* offsets;
    Index* indices;

    HALOSOLVE_HD void operator()(Offset i) const {
        Index* next = indices + offsets[i];
        strong.neighbors.for_node(static_cast<Index>(i), [&](Index j, double coupling) {
            if (strong(static_cast<Index>(i), j, coupling)) *next++ = j;
        });
    }
};

template <class T>
HALOSOLVE_HD T highest_around(PatternRows graph, Ghosted<T> values, Offset i) {
    T highest = values.owned[i];
    // In fours, with the last repeated: a GPU then has four loads under way, and a CPU mispredicts fewer ends of rows.
    for (Offset e = graph.offsets[i], last = graph.offsets[i + 1] - 1; e <= last; e += 4) {
        for (int k = 0; k < 4; ++k) highest = greater(highest, values[graph.indices[lesser(e + k, last)]]);
    }
    return highest;
}

// nearby <- the highest key within one step. It only changes when the node that has it wins or loses.
struct SpreadKeys {
    PatternRows graph;
    Ghosted<Index> keys;
    bool first_round;
    Index* nearby;

    HALOSOLVE_HD void operator()(Offset i) const {
        if (first_round || (nearby[i] != root && nearby[i] != no_root)) nearby[i] = highest_around(graph, keys, i);
    }
};

// A node wins if no key within two steps is higher, and loses if a root is there. Returns 1 if it is still undecided.
struct Contest {
    PatternRows graph;
    Ghosted<Index> nearby;
    Index* keys;

    HALOSOLVE_HD Offset operator()(Offset i) const {
        const Index key = keys[i];
        if (key == root || key == no_root) return 0;
        const Index highest = nearby.owned[i] == root ? root : highest_around(graph, nearby, i);
        if (highest != key && highest != root) return 1;
        keys[i] = highest == key ? new_root : no_root;
        return 0;
    }
};

// A new root tells the nodes within two steps at once, which halves the rounds. Those across a rank's border find out
// in the next round. Threads that write to one place write the same.
struct Announce {
    PatternRows graph;
    Index nodes;
    Index *keys, *nearby;

    HALOSOLVE_HD void operator()(Offset i) const {
        if (keys[i] != new_root) return;
        keys[i] = nearby[i] = root;
        for_owned_neighbors(i, [&](Index j) {
            nearby[j] = root;
            lose(j);
            for_owned_neighbors(j, [&](Index k) { lose(k); });
        });
    }
    HALOSOLVE_HD void lose(Index j) const {
        if (const Index key = keys[j]; key != no_root && key < new_root) keys[j] = no_root;
    }
    template <class Visit>
    HALOSOLVE_HD void for_owned_neighbors(Offset i, Visit visit) const {
        for (Offset e = graph.offsets[i], end = graph.offsets[i + 1]; e < end; ++e) {
            if (const Index j = graph.indices[e]; j >= 0 && j < nodes) visit(j);
        }
    }
};

// Until the aggregates are counted, each goes by its root's global index.
constexpr GlobalIndex unlabeled = -1;

struct LabelRoot {
    const Index* keys;
    GlobalIndex first;
    GlobalIndex* labels;
    HALOSOLVE_HD void operator()(Offset i) const { labels[i] = keys[i] == root ? first + i : unlabeled; }
};

struct JoinRoot {
    PatternRows graph;
    Ghosted<GlobalIndex> labels;
    GlobalIndex* joined;

    HALOSOLVE_HD void operator()(Offset i) const {
        joined[i] = labels.owned[i] != unlabeled ? labels.owned[i] : highest_around(graph, labels, i);
    }
};

// A node with no strong coupling goes by those that are large in its own row. In the last round it may become an
// aggregate by itself. Returns 1 if it is still unlabelled.
struct JoinNeighbor {
    Strong strong;
    const Offset* offsets;
    Ghosted<GlobalIndex> labels;
    GlobalIndex first;
    bool last_round;
    GlobalIndex* joined;

    HALOSOLVE_HD Offset operator()(Offset node) const {
        const auto i = static_cast<Index>(node);
        const double largest = strong.largest.owned[i];
        GlobalIndex label = labels.owned[i];
        if (label == unlabeled && largest != left_out) {
            const bool has_strong = offsets[i + 1] > offsets[i];
            Tally<GlobalIndex> tally;
            strong.neighbors.for_node(i, [&](Index j, double coupling) {
                if (!(has_strong ? strong(i, j, coupling) : coupling >= largest / 2) || labels[j] == unlabeled) return;
                tally.add(labels[j], coupling);
            });
            tally.break_ties(first + i);
            const int best = tally.strongest(0);
            label = best >= 0 ? tally.keys[best] : last_round ? first + i : unlabeled;
        }
        joined[i] = label;
        return label == unlabeled && largest != left_out ? 1 : 0;
    }
};

struct IsRoot {
    const GlobalIndex* labels;
    GlobalIndex first;
    HALOSOLVE_HD bool operator()(Offset i) const { return labels[i] == first + i; }
};

struct NumberRoot {
    SubsetView roots;
    GlobalIndex first_aggregate;
    GlobalIndex* numbers;
    HALOSOLVE_HD void operator()(Offset i) const { numbers[i] = first_aggregate + roots.position(i); }
};

struct TakeNumber {
    const Index* roots;
    Ghosted<GlobalIndex> numbers;
    GlobalIndex* of_node;
    HALOSOLVE_HD void operator()(Offset i) const {
        of_node[i] = roots[i] == Numbering::no_code ? -1 : numbers[roots[i]];
    }
};

Buffer<Index> ghost_codes(const Numbering& from, const Numbering& to) {
    if (from.ghosts().empty()) return {};
    return to.encode(Buffer<GlobalIndex>(from.owners().context().stream(), from.ghosts()));
}

// Counts the aggregates, and turns each node's root into its aggregate's number. `spare` is as long as `labels`.
Aggregates number_aggregates(const Partition& nodes, Buffer<GlobalIndex> labels, Buffer<GlobalIndex> spare) {
    const Context& context = nodes.context();
    const Stream& stream = context.stream();
    Subset roots;
    const Numbering known = context.communicator().agree([&] {
        roots = select(stream, labels.size(), IsRoot{labels.data(), nodes.first()});
        return Numbering::of(nodes, labels);
    });
    Partition coarse = Partition::from_local_size(context, roots.size);
    const Buffer<Index> codes = context.communicator().agree([&] { return known.encode(labels); });
    for_each(stream, spare.size(), NumberRoot{roots.view(), coarse.first(), spare.data()});
    GhostExchange<GlobalIndex> exchange(known);
    for_each(stream, labels.size(), TakeNumber{codes.data(), exchange.fetch(spare), labels.data()});
    return {std::move(coarse), std::move(labels)};
}

}  // namespace

Aggregates aggregate(const Blocks& A, const Blocks* transpose, Coupling coupling, double strength) {
    const Communicator& communicator = A.context().communicator();
    const Stream& stream = A.context().stream();
    const Index n = A.rows.local_size();
    const GlobalIndex first = A.rows.first();
    Neighbors neighbors{A.view(), {}, {}, {}, coupling};
    Numbering columns = A.columns;
    Buffer<Index> codes, transpose_codes, keys, nearby;
    Buffer<double> largest;
    Buffer<GlobalIndex> labels, joined;
    CsrPattern strong_graph;
    communicator.agree([&] {
        if (transpose) {
            std::vector<GlobalIndex> ghosts = A.columns.ghosts();
            ghosts.insert(ghosts.end(), transpose->columns.ghosts().begin(), transpose->columns.ghosts().end());
            columns = Numbering(A.rows, std::move(ghosts));
            codes = ghost_codes(A.columns, columns);
            transpose_codes = ghost_codes(transpose->columns, columns);
            neighbors.transpose = transpose->view();
            neighbors.codes = {nullptr, codes.data(), n, -A.columns.first()};
            neighbors.transpose_codes = {nullptr, transpose_codes.data(), n, -transpose->columns.first()};
        }
        largest = {stream, n}, keys = {stream, n}, nearby = {stream, n};
        strong_graph.offsets = {stream, Offset{n} + 1};
    });

    GhostExchange<double> largest_exchange(columns);
    for_each(stream, n, FindLargest{neighbors, largest.data()});
    const Strong strong{neighbors, largest_exchange.fetch(largest), strength};
    communicator.agree([&] {
        strong_graph.indices = {
            stream, for_each(stream, n, CountStrong{strong, first, strong_graph.offsets.data(), keys.data()})};
        counts_to_offsets(strong_graph.offsets);
        for_each(stream, n, ListStrong{strong, strong_graph.offsets.data(), strong_graph.indices.data()});
    });
    const PatternRows graph{strong_graph.offsets.data(), strong_graph.indices.data()};

    GhostExchange<Index> key_exchange(columns);
    for (Offset round = 0, undecided = 1; undecided > 0; ++round) {
        for_each(stream, n, SpreadKeys{graph, key_exchange.fetch(keys), round == 0, nearby.data()});
        undecided = communicator.sum(for_each(stream, n, Contest{graph, key_exchange.fetch(nearby), keys.data()}));
        for_each(stream, n, Announce{graph, n, keys.data(), nearby.data()});
    }

    nearby = {};
    communicator.agree([&] { labels = {stream, n}, joined = {stream, n}; });
    GhostExchange<GlobalIndex> label_exchange(columns);
    for_each(stream, n, LabelRoot{keys.data(), first, joined.data()});
    for_each(stream, n, JoinRoot{graph, label_exchange.fetch(joined), labels.data()});
    for (Offset round = 0, waiting = 1; waiting > 0; ++round) {
        const JoinNeighbor join{strong, graph.offsets, label_exchange.fetch(labels), first, round == 2, joined.data()};
        waiting = communicator.sum(for_each(stream, n, join));
        std::swap(labels, joined);
    }
    return number_aggregates(A.rows, std::move(labels), std::move(joined));
}

}  // namespace halosolve::amg
