// Which rank owns which indices: consecutive runs, in rank order. A rank may own none.
#pragma once

#include <memory>

#include <halosolve/distribution/context.hpp>

namespace halosolve {

// Copies are cheap. Making one is collective; an error is then thrown on every rank.
class Partition {
public:
    // `size` indices in runs whose lengths differ by at most one.
    static Partition equal(const Context& context, GlobalIndex size);
    // Each rank gives the length of its own run.
    static Partition from_local_size(const Context& context, GlobalIndex local_size);

    const Context& context() const;
    GlobalIndex size() const { return first(context().ranks()); }
    // This rank owns first() <= i < last().
    GlobalIndex first() const { return first(context().rank()); }
    GlobalIndex last() const { return first(context().rank() + 1); }
    Index local_size() const { return static_cast<Index>(last() - first()); }

    GlobalIndex first(int rank) const;
    int owner(GlobalIndex index) const;
    const Team& team() const;
    bool operator==(const Partition& other) const { return team().matches(other.team()); }

    // Throws, on every rank, unless `other` is this partition. `name` is what has it, and `mine` what has this.
    void require(const Partition& other, const char* name, const char* mine) const;

private:
    class Runs;
    explicit Partition(std::shared_ptr<const Runs> runs) : runs_(std::move(runs)) {}

    std::shared_ptr<const Runs> runs_;
};

}  // namespace halosolve
