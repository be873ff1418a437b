#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <halosolve/distribution/partition.hpp>
#include <halosolve/halo/route.hpp>
#include <halosolve/halo/transport.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {

class Partition::Runs final : public Team {
public:
    Runs(Context owner, std::vector<GlobalIndex> run_starts)
        : context(std::move(owner)), starts(std::move(run_starts)) {}

    int ranks() const override { return context.ranks(); }
    GlobalIndex first() const override { return starts[context.rank()]; }
    const GlobalIndex* indices() const override { return order ? order->indices.data() : nullptr; }
    bool matches(const Team& other) const override {
        const auto* runs = dynamic_cast<const Runs*>(&other);
        return runs == this ||
               (runs && context == runs->context && starts == runs->starts && fingerprint() == runs->fingerprint());
    }
    void sum(void* values, int count, SumType type) const override { context.communicator().sum(values, count, type); }
    bool sums_on_device() const override { return context.communicator().transport().on_device(); }
    const void* gather_on_device(const void* mine, std::size_t bytes) const override {
        return context.communicator().transport().gather(mine, static_cast<Offset>(bytes));
    }
    std::uint64_t fingerprint() const { return order ? order->fingerprint : 0; }

    Context context;
    std::vector<GlobalIndex> starts;  // one for each rank, then the size
    std::shared_ptr<const Order> order;
};

namespace {

void require_same_size(const Context& context, GlobalIndex size, const char* name) {
    const std::vector<GlobalIndex> sizes = context.communicator().all_gather(size);
    const auto [least, most] = std::minmax_element(sizes.begin(), sizes.end());
    if (*least != *most) bad_input_everywhere("the ranks give different {}s: {} and {}", name, *least, *most);
    if (size < 0) bad_input_everywhere("a size cannot be {}", size);
}

}  // namespace

Partition Partition::equal(const Context& context, GlobalIndex size) {
    require_same_size(context, size, "global size");
    return from_local_size(context, size / context.ranks() + (context.rank() < size % context.ranks() ? 1 : 0));
}

Partition Partition::from_local_size(const Context& context, GlobalIndex local_size) {
    std::vector<GlobalIndex> starts{0};
    for (const GlobalIndex length : context.communicator().all_gather(local_size)) {
        if (length < 0 || length > max_local_size) {
            bad_input_everywhere("rank {} would own {} rows or columns, and a rank can own 0 to {}", starts.size() - 1,
                                 length, max_local_size);
        }
        starts.push_back(starts.back() + length);
    }
    return Partition(std::make_shared<Runs>(context, std::move(starts)));
}

Partition Partition::block_cyclic(const Context& context, GlobalIndex size, GlobalIndex block) {
    equal(context, size);  // refuses a size that no partition can have
    require_same_size(context, block, "block size");
    if (block == 0) bad_input_everywhere("a block cannot have 0 indices");
    block = std::clamp<GlobalIndex>(size, 1, block);
    return from_indices(context, context.communicator().agree([&] {
        std::vector<GlobalIndex> mine;
        for (GlobalIndex start = context.rank() * block; start < size; start += context.ranks() * block) {
            for (GlobalIndex index = start; index < std::min(size, start + block); ++index) mine.push_back(index);
        }
        return mine;
    }));
}

Partition Partition::from_owners(const Partition& now, std::span<const int> owners) {
    const Context& context = now.context();
    std::vector<GlobalIndex> leaving;
    std::vector<Neighbor> targets;
    context.communicator().agree([&] {
        if (std::ssize(owners) != now.local_size())
            bad_input("{} owners were given for {} entries", owners.size(), now.local_size());
        const std::vector<GlobalIndex> indices = now.indices().to_host();
        std::map<int, std::vector<GlobalIndex>> by_owner;
        for (std::size_t i = 0; i < owners.size(); ++i) {
            if (owners[i] < 0 || owners[i] >= context.ranks())
                bad_input("index {} is given to rank {}, but there are {} ranks", indices[i], owners[i],
                          context.ranks());
            by_owner[owners[i]].push_back(indices[i]);
        }
        for (const auto& [owner, theirs] : by_owner) {
            targets.push_back({owner, std::ssize(theirs)});
            leaving.insert(leaving.end(), theirs.begin(), theirs.end());
        }
    });
    const Route route(context.communicator(), std::move(targets));
    auto mine = context.communicator().agree([&] { return std::vector<GlobalIndex>(route.received()); });
    route.move(leaving.data(), mine.data());
    if (!std::is_sorted(mine.begin(), mine.end())) std::sort(mine.begin(), mine.end());
    return from_indices(context, mine);
}

Partition Partition::replicated(const Context& context, GlobalIndex size) {
    require_same_size(context, size, "global size");
    return from_local_size(context.alone(), size);
}

Partition Partition::with(std::shared_ptr<const Order> order) const {
    const auto runs = std::make_shared<Runs>(*runs_);
    runs->order = std::move(order);
    return Partition(runs);
}

Partition Partition::runs() const { return in_order() ? *this : with(nullptr); }
const Partition::Order* Partition::order() const { return runs_->order.get(); }
bool Partition::in_order() const { return !order(); }
const Context& Partition::context() const { return runs_->context; }
GlobalIndex Partition::first(int rank) const { return runs_->starts[rank]; }
const Team& Partition::team() const { return *runs_; }

void Partition::require(const Partition& other, const char* name, const char* mine) const {
    if (*this == other) return;
    if (context() != other.context()) bad_input_everywhere("{} and the {} belong to different contexts", name, mine);
    if (size() != other.size())
        bad_input_everywhere("{} has size {}, but there are {} {}", name, other.size(), size(), mine);
    bad_input_everywhere("{} and the {} are spread over the ranks in different ways", name, mine);
}

int Partition::owner(GlobalIndex position) const {
    const std::vector<GlobalIndex>& starts = runs_->starts;
    return static_cast<int>(std::upper_bound(starts.begin(), starts.end(), position) - starts.begin()) - 1;
}

}  // namespace halosolve
