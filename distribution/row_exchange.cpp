#include <halosolve/distribution/assembly.hpp>
#include <halosolve/distribution/row_exchange.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// What a halo exchange does, for indices, which are wanted on the host.
std::vector<GlobalIndex> fetch(const Context& context, const HaloPlan& plan, const GlobalIndex* owned) {
    std::vector<GlobalIndex> outgoing, arrived;
    context.communicator().agree([&] {
        const std::vector<Index> boundary = plan.boundary().to_host();
        if (!boundary.empty()) outgoing = pick_to_host(context, owned, {boundary.begin(), boundary.end()});
        arrived.resize(plan.route().received());
    });
    plan.route().move(outgoing.data(), arrived.data());
    return arrived;
}

}  // namespace

RowExchange::RowExchange(const Partition& partition, const GlobalPattern& mine,
                         const std::vector<GlobalIndex>& wanted) {
    const Context& context = partition.context();
    row_plan = plan_halo(partition, ConstView<GlobalIndex>(context.host(), wanted.data(), std::ssize(wanted)));
    const std::vector<Offset> begins = fetch(context, *row_plan, mine.offsets.data());
    const std::vector<Offset> ends = fetch(context, *row_plan, mine.offsets.data() + 1);

    std::vector<Neighbor> owners;
    std::vector<Index> entries;
    context.communicator().agree([&] {
        const Offset most = lesser<Offset>(context.stream().entry_limit(), max_local_size);
        if (mine.columns.size() > most)
            bad_input("a rank has {} entries, and can send rows only with up to {}", mine.columns.size(), most);
        std::size_t row = 0;
        for (const Neighbor& owner : row_plan->route().sources()) {
            const Offset before = std::ssize(entries);
            for (Offset k = 0; k < owner.count; ++k, ++row) {
                for (Offset e = begins[row]; e < ends[row]; ++e) entries.push_back(static_cast<Index>(e));
                offsets.push_back(std::ssize(entries));
            }
            if (offsets.back() > before) owners.push_back({owner.rank, offsets.back() - before});
        }
    });
    entry_plan = std::make_shared<HaloPlan>(context.communicator(), context.stream(), std::move(owners), entries);
    columns = fetch(context, *entry_plan, mine.columns.data());
}

}  // namespace halosolve
