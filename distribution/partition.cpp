#include <algorithm>
#include <utility>
#include <vector>

#include <halosolve/distribution/partition.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {

class Partition::Runs final : public Team {
public:
    Runs(Context owner, std::vector<GlobalIndex> run_starts)
        : context(std::move(owner)), starts(std::move(run_starts)) {}

    int ranks() const override { return context.ranks(); }
    GlobalIndex first() const override { return starts[context.rank()]; }
    bool matches(const Team& other) const override {
        const auto* runs = dynamic_cast<const Runs*>(&other);
        return runs == this || (runs && context == runs->context && starts == runs->starts);
    }
    void sum(void* values, int count, SumType type) const override { context.communicator().sum(values, count, type); }

    Context context;
    std::vector<GlobalIndex> starts;  // one for each rank, then the size
};

Partition Partition::equal(const Context& context, GlobalIndex size) {
    const std::vector<GlobalIndex> sizes = context.communicator().all_gather(size);
    const auto [least, most] = std::minmax_element(sizes.begin(), sizes.end());
    if (*least != *most) {
        bad_input_everywhere("the ranks give different global sizes: {} and {}", *least, *most);
    }
    if (size < 0) bad_input_everywhere("a size cannot be {}", size);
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

int Partition::owner(GlobalIndex index) const {
    const std::vector<GlobalIndex>& starts = runs_->starts;
    return static_cast<int>(std::upper_bound(starts.begin(), starts.end(), index) - starts.begin()) - 1;
}

}  // namespace halosolve
