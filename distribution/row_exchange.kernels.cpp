// Only the list of wanted rows passes through the host. The owners work out from it which entries to send.
#include <halosolve/distribution/assembly.hpp>
#include <halosolve/distribution/row_exchange.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

struct MeasureRow {
    const Offset* offsets;
    const Index* rows;
    Offset *lengths, *outgoing;
    HALOSOLVE_HD void operator()(Offset k) const { outgoing[k] = lengths[k] = offsets[rows[k] + 1] - offsets[rows[k]]; }
};

struct ListEntries {
    const Offset *offsets, *starts;
    const Index* rows;
    Index* entries;

    HALOSOLVE_HD void operator()(Offset k) const {
        warp::sum(starts[k + 1] - starts[k],
                  [&](Offset e) { entries[starts[k] + e] = static_cast<Index>(offsets[rows[k]] + e); });
    }
};

// From each neighbour's count of rows to its count of entries. `lengths` become the rows' offsets.
std::vector<Neighbor> count_entries(const std::vector<Neighbor>& neighbors, Buffer<Offset>& lengths) {
    counts_to_offsets(lengths);
    std::vector<Neighbor> counted;
    Offset rows = 0, entries = 0;
    for (const Neighbor& neighbor : neighbors) {
        const Offset before = std::exchange(entries, lengths.at(rows += neighbor.count));
        if (entries > before) counted.push_back({neighbor.rank, entries - before});
    }
    return counted;
}

}  // namespace

RowExchange::RowExchange(const Partition& partition, const GlobalPattern& mine,
                         const std::vector<GlobalIndex>& wanted) {
    const Context& context = partition.context();
    const Communicator& communicator = context.communicator();
    const Stream& stream = context.stream();
    row_plan = plan_halo(partition, ConstView<GlobalIndex>(context.host(), wanted.data(), std::ssize(wanted)));
    const ConstView<Index>& rows = row_plan->boundary();
    Buffer<Offset> starts;
    Shipment<Offset> lengths = communicator.agree([&] {
        const Offset most = lesser<Offset>(stream.entry_limit(), max_local_size);
        if (mine.columns.size() > most)
            bad_input("a rank has {} entries, and can send rows only with up to {}", mine.columns.size(), most);
        starts = Buffer<Offset>(stream, rows.size() + 1);
        offsets = Buffer<Offset>(stream, std::ssize(wanted) + 1);
        return Shipment<Offset>(stream, row_plan->route());
    });
    for_each(stream, rows.size(),
             MeasureRow{mine.offsets.data(), rows.data(), starts.data(), lengths.outgoing().data()});
    lengths.start();
    stream.copy(offsets.data(), lengths.finish().data(), std::ssize(wanted) * Offset{sizeof(Offset)});

    HaloExchange<GlobalIndex> exchange = communicator.agree([&] {
        Route route(communicator, count_entries(row_plan->route().targets(), starts),
                    count_entries(row_plan->route().sources(), offsets));
        Buffer<Index> entries(stream, route.sent());
        for_each_warp(stream, rows.size(),
                      ListEntries{mine.offsets.data(), starts.data(), rows.data(), entries.data()});
        columns = Buffer<GlobalIndex>(stream, route.received());
        entry_plan = std::make_shared<HaloPlan>(std::move(route), std::move(entries));
        return HaloExchange<GlobalIndex>(entry_plan);
    });
    exchange.start(mine.columns);
    stream.copy(columns.data(), exchange.finish().data(), columns.bytes());
}

}  // namespace halosolve
