// Each rank merges its rows and halo columns on its device. The pieces that meet across ranks are then merged by their
// labels. Node 0 is the ground, to which unmarked rows are joined; node 1 + i is row i; the halo's nodes follow.
#include <algorithm>

#include <halosolve/distribution/label_merging.hpp>
#include <halosolve/distribution/regions.hpp>
#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/coordinates.hpp>
#include <halosolve/kernels/disjoint_sets.hpp>
#include <halosolve/kernels/rows.hpp>
#include <halosolve/kernels/select.hpp>

namespace halosolve {
namespace {

struct PlantNode {
    const std::uint8_t* marks;
    std::uint8_t bit;
    Index rows;
    Index* parents;

    HALOSOLVE_HD void operator()(Offset node) const {
        const bool unmarked = node >= 1 && node <= rows && (marks[node - 1] & bit) == 0;
        parents[node] = unmarked ? 0 : static_cast<Index>(node);
    }
};

template <class T>
struct MergeEnds {
    DisjointSets sets;
    const Index* rows;  // of the halo part
    Index first_column_node;

    HALOSOLVE_HD void operator()(Index row, Index /*k*/, Index column, const T& value) const {
        if (value != T{0}) sets.merge(1 + (rows ? rows[row] : row), first_column_node + column);
    }
};

struct FindRoot {
    DisjointSets sets;
    Index* roots;
    HALOSOLVE_HD void operator()(Offset node) const { roots[node] = sets.root(static_cast<Index>(node)); }
};

// A root whose region begins elsewhere, and the node that stands for that region.
struct Redirection {
    Index root, head;
};

struct Redirect {
    const Redirection* list;
    Index* parents;
    HALOSOLVE_HD void operator()(Offset k) const { parents[list[k].root] = list[k].head; }
};

struct BeginsRegion {
    const Index* parents;
    HALOSOLVE_HD bool operator()(Offset row) const { return parents[1 + row] == 1 + row; }
};

struct NumberRow {
    const Index *roots, *parents;
    SubsetView first_rows;
    Index rows, owned, count;
    Index *of_row, *keys;
    Origin* origins;

    HALOSOLVE_HD void operator()(Offset row) const {
        const Index head = parents[roots[1 + row]] - 1;
        Index region = count;
        if (head >= 0) region = head < rows ? static_cast<Index>(first_rows.position(head)) : owned + (head - rows);
        of_row[row] = keys[row] = region;
        origins[row] = static_cast<Origin>(row);
    }
};

struct CountPieces {
    const Offset* offsets;
    Index count;
    Offset* pieces;

    HALOSOLVE_HD Offset operator()(Offset region) const {
        const Offset length = region < count ? offsets[region + 1] - offsets[region] : 0;
        return pieces[region] = length > Regions::short_length ? ceil_div(length, Regions::piece_length) : 0;
    }
};

std::vector<Index> pick(const ConstView<Index>& array, const ConstView<Index>& positions) {
    if (positions.empty()) return {};
    Buffer<Index> picked(positions.stream(), positions.size());
    gather(array, positions, picked);
    return picked.to_host();
}

struct Nodes {
    Buffer<Index> parents, roots;
};

template <class T>
Nodes merge_on_rank(const Matrix<T>& A, const ConstView<std::uint8_t>& marks, std::uint8_t bit) {
    const Stream& stream = A.context().stream();
    const Index rows = A.rows().local_size();
    const Offset count = 1 + rows + A.halo_columns().size();
    Nodes nodes{Buffer<Index>(stream, count), Buffer<Index>(stream, count)};
    const DisjointSets sets(nodes.parents.data());
    for_each(stream, count, PlantNode{marks.data(), bit, rows, nodes.parents.data()});
    for_each_entry(A.local().view(), MergeEnds<T>{sets, nullptr, 1});
    for_each_entry(A.halo().view(), MergeEnds<T>{sets, A.halo_rows().list.data(), 1 + rows});
    for_each(stream, count, FindRoot{sets, nodes.roots.data()});
    return nodes;
}

// The edges between this rank's pieces and those of its neighbours. A piece's label is its first row.
std::vector<LabelPair> edges_across(const Partition& partition, const HaloPlan& plan, const Buffer<Index>& roots) {
    const Index rows = partition.local_size();
    const auto label = [&](Index root) { return root == 0 ? ground : partition.first() + root - 1; };
    Labels sent, received;
    std::vector<Index> halo_roots;
    partition.context().communicator().agree([&] {
        for (const Index root : pick(roots.slice(1, rows), plan.boundary())) sent.push_back(label(root));
        halo_roots = roots.slice(1 + rows, roots.size() - 1 - rows).to_host();
        received.resize(halo_roots.size());
    });
    plan.route().move(sent.data(), received.data());
    std::vector<LabelPair> edges;
    for (std::size_t k = 0; k < received.size(); ++k) {
        if (halo_roots[k] > rows) continue;  // a column of explicit zeros
        const LabelPair edge{label(halo_roots[k]), received[k]};
        if (edges.empty() || edges.back() != edge) edges.push_back(edge);
    }
    return edges;
}

// Makes the parent of each root the head of its region: the ground, the region's first row, or for the k-th region of
// other ranks the k-th node after the rows. Returns the labels of those regions.
Labels redirect_roots(const Partition& partition, const std::vector<LabelPair>& merged, Buffer<Index>& parents) {
    if (merged.empty()) return {};
    Labels foreign;
    for (const auto& [label, lowest] : merged) {
        if (lowest < partition.first()) foreign.push_back(lowest);
    }
    make_distinct(foreign);
    const auto node = [&](GlobalIndex label) -> Index {
        if (label == ground) return 0;
        if (label >= partition.first()) return 1 + label - partition.first();
        return 1 + partition.local_size() + (std::lower_bound(foreign.begin(), foreign.end(), label) - foreign.begin());
    };
    std::vector<Redirection> list;
    list.reserve(merged.size());
    for (const auto& [label, lowest] : merged) list.push_back({node(label), node(lowest)});
    const Buffer<Redirection> on_device(parents.stream(), list);
    for_each(parents.stream(), on_device.size(), Redirect{on_device.data(), parents.data()});
    return foreign;
}

void list_rows(Regions& regions, Nodes nodes, const Subset& first_rows, Index rows) {
    const Stream stream = nodes.roots.stream();
    Buffer<Index> keys(stream, rows);
    regions.of_row = Buffer<Index>(stream, rows);
    regions.rows = Buffer<Origin>(stream, rows);
    for_each(stream, rows,
             NumberRow{nodes.roots.data(), nodes.parents.data(), first_rows.view(), rows, regions.owned, regions.count,
                       regions.of_row.data(), keys.data(), regions.rows.data()});
    nodes = {};
    sort_pairs(keys, regions.rows, regions.count);
    regions.offsets = Buffer<Offset>(stream, regions.count + 1);
    regions.first_piece = Buffer<Offset>(stream, regions.count + 1);
    find_group_starts(keys, regions.offsets);
    regions.pieces = for_each(stream, regions.count + 1,
                              CountPieces{regions.offsets.data(), regions.count, regions.first_piece.data()});
    counts_to_offsets(regions.first_piece);
}

std::shared_ptr<const HaloPlan> plan_sums(const Partition& partition, const Labels& foreign, const Regions& regions) {
    const Context& context = partition.context();
    const Labels numbers = ask_owners(partition, foreign, [&](Labels& asked) {
        if (asked.empty()) return;
        std::vector<Index> rows;
        for (const GlobalIndex label : asked) rows.push_back(static_cast<Index>(label - partition.first()));
        const std::vector<Index> found = pick(regions.of_row, Buffer<Index>(context.stream(), rows));
        asked.assign(found.begin(), found.end());
    });
    return std::make_shared<HaloPlan>(context.communicator(), context.stream(), owners_of(partition, foreign),
                                      std::vector<Index>(numbers.begin(), numbers.end()));
}

std::optional<Regions> merge_across_ranks(const Partition& partition, const HaloPlan& plan, Nodes nodes) {
    const Communicator& communicator = partition.context().communicator();
    const std::vector<LabelPair> merged = merge_labels(partition, edges_across(partition, plan, nodes.roots));
    Labels foreign;
    const Subset first_rows = communicator.agree([&] {
        foreign = redirect_roots(partition, merged, nodes.parents);
        return select(partition.context().stream(), partition.local_size(), BeginsRegion{nodes.parents.data()});
    });
    Regions regions;
    regions.total = communicator.sum(first_rows.size);
    if (regions.total == 0) return std::nullopt;
    regions.owned = static_cast<Index>(first_rows.size);
    regions.count = regions.owned + static_cast<Index>(foreign.size());
    communicator.agree([&] { list_rows(regions, std::move(nodes), first_rows, partition.local_size()); });
    regions.plan = plan_sums(partition, foreign, regions);
    return regions;
}

}  // namespace

template <class T>
std::optional<Regions> find_regions(const Matrix<T>& A, const ConstView<std::uint8_t>& marks, std::uint8_t bit) {
    require_square(A);
    Nodes nodes = A.context().communicator().agree([&] { return merge_on_rank(A, marks, bit); });
    return merge_across_ranks(A.rows(), *A.exchange().plan(), std::move(nodes));
}

#define INSTANTIATE(T) \
    template std::optional<Regions> find_regions(const Matrix<T>&, const ConstView<std::uint8_t>&, std::uint8_t);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
