#include <algorithm>
#include <numeric>
#include <utility>

#include <metis.h>

#include <halosolve/distribution/partitioners.hpp>
#include <halosolve/halo/gather.hpp>
#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

void require_nodes(const Partition& rows, int block) {
    if (block < 1 || rows.size() % block != 0)
        bad_input_everywhere("{} rows are not whole nodes of {}", rows.size(), block);
}

// Rank k starts at the node with the entry k · total / ranks. Whoever has that entry says which it is.
Partition cut_by_entries(const Partition& rows, const ConstView<Offset>& device_offsets, Offset total, int block) {
    const Context& context = rows.context();
    const Communicator& communicator = context.communicator();
    if (total == 0) return rows;
    const std::vector<Offset> offsets = communicator.agree([&] { return device_offsets.to_host(); });
    const Offset before = communicator.sum_below(offsets.back());
    std::vector<GlobalIndex> starts(context.ranks() + 1);
    for (int k = 1; k < context.ranks(); ++k) {
        const Offset entry = total / context.ranks() * k + total % context.ranks() * k / context.ranks() - before;
        if (entry < 0 || entry >= offsets.back()) continue;
        const Offset row = std::lower_bound(offsets.begin(), offsets.end(), entry) - offsets.begin();
        starts[k] = (rows.first() + row + block / 2) / block * block;
    }
    communicator.sum(starts.data(), context.ranks(), SumType::of<GlobalIndex>());
    starts.back() = rows.size();
    return rows.recut(starts[context.rank() + 1] - starts[context.rank()]);
}

struct Coupling {
    idx_t from, to;
};

// Of this rank's rows, each once for a node that lies here whole.
std::vector<Coupling> list_couplings(GlobalIndex first_row, const std::vector<Offset>& offsets,
                                     std::vector<GlobalIndex> columns, int block) {
    std::vector<Coupling> couplings;
    for (GlobalIndex& column : columns) column /= block;
    const Offset rows = std::ssize(offsets) - 1;
    for (Offset row = 0, next = 0; row < rows; row = next) {
        const GlobalIndex node = (first_row + row) / block;
        next = std::min(rows, (node + 1) * block - first_row);
        const auto begin = columns.begin() + offsets[row], end = columns.begin() + offsets[next];
        if (block > 1) std::sort(begin, end);
        std::for_each(begin, std::unique(begin, end), [&](GlobalIndex other) {
            if (other != node) couplings.push_back({static_cast<idx_t>(node), static_cast<idx_t>(other)});
        });
    }
    return couplings;
}

// METIS wants each edge once in each direction.
struct Graph {
    std::vector<idx_t> offsets, neighbors, weights;

    Graph(idx_t nodes, const std::vector<Coupling>& couplings)
        : offsets(nodes + 2), neighbors(2 * couplings.size()), weights(nodes, 1) {
        for (const Coupling coupling : couplings) {
            ++weights[coupling.from];
            ++offsets[coupling.from + 2];
            ++offsets[coupling.to + 2];
        }
        std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
        for (const Coupling coupling : couplings) {
            neighbors[offsets[coupling.from + 1]++] = coupling.to;
            neighbors[offsets[coupling.to + 1]++] = coupling.from;
        }
        idx_t kept = 0;
        for (idx_t node = 0; node < nodes; ++node) {
            const auto begin = neighbors.begin() + offsets[node], end = neighbors.begin() + offsets[node + 1];
            std::sort(begin, end);
            offsets[node] = kept;
            std::for_each(begin, std::unique(begin, end), [&](idx_t other) { neighbors[kept++] = other; });
        }
        offsets[nodes] = kept;
    }
};

std::vector<int> owners_by_metis(Graph graph, idx_t parts, int block) {
    auto nodes = static_cast<idx_t>(graph.weights.size());
    idx_t constraints = 1, cut = 0;
    std::vector<idx_t> part(nodes);
    const int status =
        METIS_PartGraphKway(&nodes, &constraints, graph.offsets.data(), graph.neighbors.data(), graph.weights.data(),
                            nullptr, nullptr, &parts, nullptr, nullptr, nullptr, &cut, part.data());
    if (status != METIS_OK) system_failure("METIS {}", status == METIS_ERROR_MEMORY ? "ran out of memory" : "failed");
    std::vector<int> owners;
    for (const idx_t owner : part) owners.insert(owners.end(), block, static_cast<int>(owner));
    return owners;
}

}  // namespace

template <class T>
Partition partition_by_nonzeros(const Matrix<T>& A, int block) {
    require_nodes(A.rows(), block);
    return cut_by_entries(A.rows(), A.row_offsets(), A.nonzeros(), block);
}

template <class T>
Partition partition_by_graph(const Matrix<T>& A, int block) {
    const Partition& rows = A.rows();
    const Communicator& communicator = A.context().communicator();
    require_nodes(rows, block);
    rows.require(A.columns(), "the set of columns", "rows of a matrix to partition as a graph");
    const GlobalIndex nodes = rows.size() / block;
    // With fewer nodes in a part, METIS may print complaints.
    const auto parts = static_cast<idx_t>(std::min<GlobalIndex>(communicator.size(), nodes / 64));
    if (parts < 2) return partition_by_nonzeros(A, block);
    const auto require_within_limit = [&](Offset count, const char* what) {
        if (count <= most_couplings_to_partition) return;
        bad_input_everywhere(
            "the graph has {} {}, and one rank can partition {}; use the partition nonzeros, or your own", count, what,
            most_couplings_to_partition);
    };
    require_within_limit(nodes, "nodes");

    std::vector<Coupling> mine = communicator.agree([&] {
        const DeviceRows<T> own = A.unpack(Columns::positions);
        return list_couplings(rows.first(), own.offsets.to_host(), own.columns.to_host(), block);
    });
    require_within_limit(communicator.sum(std::ssize(mine)), "couplings");
    const Gather couplings(communicator, std::ssize(mine), 0);
    std::vector<Coupling> all = communicator.agree([&] { return std::vector<Coupling>(couplings.whole_size()); });
    couplings.collect(mine.data(), all.data());

    std::vector<int> all_owners, owners;
    const auto divide = [&] {
        mine = std::vector<Coupling>();  // frees it, unlike clear()
        owners.resize(rows.local_size());
        if (communicator.rank() != 0) return;
        Graph graph(static_cast<idx_t>(nodes), std::exchange(all, {}));
        all_owners = owners_by_metis(std::move(graph), parts, block);
    };
    communicator.patiently([&] { communicator.agree(divide); });
    Gather(communicator, rows.local_size(), 0).spread(all_owners.data(), owners.data());
    return Partition::from_owners(rows, owners);
}

template <class T>
Partition partition_rows(const Matrix<T>& A, std::string_view kind, int block) {
    const Context& context = A.context();
    require_nodes(A.rows(), block);
    const GlobalIndex nodes = A.rows().size() / block;
    if (kind == "block")
        return Partition::from_local_size(context, GlobalIndex{Partition::equal(context, nodes).local_size()} * block);
    if (kind == "cyclic") {
        const GlobalIndex run = std::clamp<GlobalIndex>(nodes / context.ranks() / 4, 1, 4096);
        return Partition::block_cyclic(context, A.rows().size(), run * block);
    }
    if (kind == "nonzeros") return partition_by_nonzeros(A, block);
    if (kind == "graph") return partition_by_graph(A, block);
    bad_input_everywhere("a partition is block, nonzeros, cyclic or graph, not '{}'", kind);
}

#define INSTANTIATE(T)                                               \
    template Partition partition_by_nonzeros(const Matrix<T>&, int); \
    template Partition partition_by_graph(const Matrix<T>&, int);    \
    template Partition partition_rows(const Matrix<T>&, std::string_view, int);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
