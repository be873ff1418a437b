#include <halosolve/kernels/sums.hpp>
#include <halosolve/solvers/amg/coarsening.hpp>
#include <halosolve/solvers/amg/coarsest.hpp>

namespace halosolve::amg {
namespace {

// Where ranks would have too few rows to be worth their messages, the first of each group of ranks takes the group's.
// The numbering stays, and R A P is then simply computed there.
Partition gathered(const Partition& nodes, int size) {
    const Context& context = nodes.context();
    const GlobalIndex rows = nodes.size() * size, least = context.stream().on_gpu() ? 10000 : 500;
    const GlobalIndex wanted = rows <= largest_coarsest ? 1 : std::max<GlobalIndex>(1, rows / least);
    const auto group = static_cast<int>(ceil_div(context.ranks(), wanted));
    if (group == 1) return nodes;
    const GlobalIndex end = nodes.first(std::min(context.rank() + group, context.ranks()));
    return Partition::from_local_size(context, context.rank() % group == 0 ? end - nodes.first() : 0);
}

}  // namespace

std::unique_ptr<Coarsening> Coarsening::make(const Blocks& A, const Scaling& scaling, const Modes& modes,  // NOLINT(misc-no-recursion)
                                             CoarseningRules rules, Phases& phases) {
    std::optional<BlockTranspose<double>> transpose;
    if (!rules.symmetric) {
        transpose.emplace(A).refresh();
        transpose->freeze();
        phases.end(Phase::transposes);
    }
    Aggregates aggregates = aggregate(A, transpose ? &transpose->result() : nullptr, rules.coupling, rules.strength);
    phases.end(Phase::aggregation);
    const GlobalIndex count = aggregates.coarse.size();
    if (count == 0 || 10 * count > 9 * A.rows.size()) return nullptr;
    aggregates.coarse = gathered(aggregates.coarse, modes.count);

    auto made = std::make_unique<Coarsening>();
    made->symmetric_ = rules.symmetric;
    if (transpose) {
        Interpolation Q(transpose->result(), aggregates, modes, rules.coupling, rules.widest);
        Q.refresh(scaling);
        transpose.reset();
        phases.end(Phase::interpolation);
        made->R_.emplace(Q.result()).refresh();
        made->R_->freeze();
        phases.end(Phase::transposes);
    }
    made->P_.emplace(A, aggregates, modes, rules.coupling, rules.widest).refresh(scaling);
    aggregates.of_node = {};
    phases.end(Phase::interpolation);
    if (rules.symmetric) {
        made->R_.emplace(made->P()).refresh();
        if (!rules.refreshes) made->R_->freeze();
        phases.end(Phase::transposes);
    }
    made->RAP_.emplace(made->R(), made->AP_.emplace(A, made->P()).result());
    phases.end(Phase::product_patterns);

    // Hubs can make a smoothed P fill the coarse matrix. One block in each row of P cannot.
    const auto entries = A.context().communicator().sum(Sums<Offset, 2>{{A.entries(), made->coarse().entries()}});
    if (rules.widest > 1 && 2 * entries[1] > 3 * entries[0]) {
        made.reset();
        rules.widest = 1;
        return make(A, scaling, modes, rules, phases);
    }
    made->AP_->refresh();
    made->RAP_->refresh();
    if (!rules.refreshes) made->AP_.reset();
    phases.end(Phase::product_values);
    return made;
}

void Coarsening::refresh(const Scaling& scaling, Phases& phases) {
    P_->refresh(scaling);
    phases.end(Phase::interpolation);
    if (symmetric_) {
        R_->refresh();
        phases.end(Phase::transposes);
    }
    AP_->refresh();
    RAP_->refresh();
    phases.end(Phase::product_values);
}

}  // namespace halosolve::amg
