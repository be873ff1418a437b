#include <halosolve/kernels/sums.hpp>
#include <halosolve/solvers/amg/coarsening.hpp>
#include <halosolve/solvers/amg/coarsest.hpp>
#include <halosolve/solvers/amg/row_weights.hpp>

namespace halosolve::amg {
namespace {

// For a spectrum that ends at 2. Theory gives 2/3. More suits large aggregates, but not lines, nor a strong flow.
double choose_omega(bool symmetric, GlobalIndex nodes, GlobalIndex aggregates) {
    return symmetric && nodes > 6 * aggregates ? 0.85 : 2.0 / 3;
}

// Where ranks would have too few rows to be worth their messages, the first of each group of ranks takes the group's.
// The numbering stays, and R A P is then simply computed there.
Partition gathered(const Partition& nodes, int size) {
    const Context& context = nodes.context();
    const GlobalIndex rows = nodes.size() * size, least = context.any_on_gpu() ? 10000 : 500;
    const GlobalIndex wanted = rows <= largest_coarsest ? 1 : std::max<GlobalIndex>(1, rows / least);
    const auto group = static_cast<int>(ceil_div(context.ranks(), wanted));
    if (group == 1) return nodes;
    const GlobalIndex end = nodes.first(std::min(context.rank() + group, context.ranks()));
    return Partition::from_local_size(context, context.rank() % group == 0 ? end - nodes.first() : 0);
}

}  // namespace

std::unique_ptr<Coarsening> Coarsening::make(const Blocks& A, const Scaling& scaling,
                                             const Modes& modes,  // NOLINT(misc-no-recursion)
                                             CoarseningRules rules, Phases& phases) {
    std::optional<BlockTranspose<double>> transpose;
    Buffer<double> weights;
    if (!rules.symmetric) {
        transpose.emplace(A).refresh();
        transpose->freeze();
        if (rules.finest && rules.coupling.size == 0) weights = weigh_rows(transpose->result(), scaling);
        rules.coupling.weights = weights.data();
        phases.end(Phase::transposes);
    }
    Aggregates aggregates = aggregate(A, transpose ? &transpose->result() : nullptr, rules.coupling, rules.strength);
    phases.end(Phase::aggregation);
    const GlobalIndex count = aggregates.coarse.size();
    if (count == 0 || 10 * count > 9 * A.rows.size()) return nullptr;
    aggregates.coarse = gathered(aggregates.coarse, modes.count);

    auto made = std::make_unique<Coarsening>();
    made->symmetric_ = rules.symmetric;
    made->omega_ = choose_omega(rules.symmetric, A.rows.size(), count);
    if (transpose) {
        Interpolation Q(transpose->result(), aggregates, modes, rules.coupling, rules.widest);
        Q.refresh(scaling, made->omega_, weights.data());
        weights = {};
        transpose.reset();
        phases.end(Phase::interpolation);
        made->R_.emplace(Q.result()).refresh();
        made->R_->freeze();
        phases.end(Phase::transposes);
    }
    made->P_.emplace(A, aggregates, modes, rules.coupling, rules.widest).refresh(scaling, made->omega_);
    aggregates.of_node = {};
    phases.end(Phase::interpolation);
    if (rules.symmetric) {
        made->R_.emplace(made->P()).refresh();
        if (!rules.refreshes) made->R_->freeze();
        phases.end(Phase::transposes);
    }
    made->RAP_.emplace(made->R(), A, made->P());
    phases.end(Phase::product_patterns);

    // Hubs can make a smoothed P fill the coarse matrix. One block in each row of P cannot.
    const auto entries = A.context().communicator().sum(Sums<Offset, 2>{{A.entries(), made->coarse().entries()}});
    if (rules.widest > 1 && 2 * entries[1] > 3 * entries[0]) {
        made.reset();
        rules.widest = 1;
        return make(A, scaling, modes, rules, phases);
    }
    made->RAP_->refresh();
    if (!rules.refreshes) made->RAP_->freeze();
    phases.end(Phase::product_values);
    return made;
}

std::vector<Lodger<double>*> Coarsening::scratch() {
    std::vector<Lodger<double>*> arrays{&P().values, &RAP_->window()};
    if (symmetric_) arrays.push_back(&R().values);
    return arrays;
}

void Coarsening::refresh(const Scaling& scaling, Phases& phases) {
    P_->refresh(scaling, omega_);
    phases.end(Phase::interpolation);
    if (symmetric_) {
        R_->refresh();
        phases.end(Phase::transposes);
    }
    RAP_->refresh();
    phases.end(Phase::product_values);
}

}  // namespace halosolve::amg
