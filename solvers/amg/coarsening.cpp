#include <halosolve/kernels/sums.hpp>
#include <halosolve/solvers/amg/coarsening.hpp>
#include <halosolve/solvers/amg/coarsest.hpp>
#include <halosolve/solvers/amg/knob.hpp>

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

std::unique_ptr<Coarsening> Coarsening::make(const Blocks& A, const Scaling& scaling, const Modes& modes,
                                             const CoarseningRules& rules, Phases& phases) {
    auto made = std::make_unique<Coarsening>();
    if (!rules.symmetric) made->transpose_.emplace(A).refresh();
    phases.end(Phase::transposes);
    Aggregates aggregates = aggregate(A, rules.symmetric ? nullptr : &made->transpose_->result(), rules.coupling, rules.strength);
    phases.end(Phase::aggregation);
    const GlobalIndex count = aggregates.coarse.size();
    if (count == 0 || 10 * count > 9 * A.rows.size()) return nullptr;
    aggregates.coarse = gathered(aggregates.coarse, modes.count);

    // Hubs can make a smoothed P fill the coarse matrix. One block in each row of P cannot.
    const int widest = static_cast<int>(modes.count == 1 ? knob("PM", 4) : knob("PMB", 4));
    made->find_patterns(A, aggregates, modes, rules.coupling, widest, phases);
    const auto entries = A.context().communicator().sum(Sums<Offset, 2>{{A.entries(), made->coarse().entries()}});
    if (2 * entries[1] > 3 * entries[0]) made->find_patterns(A, aggregates, modes, rules.coupling, 1, phases);
    made->find_values(scaling, phases);
    return made;
}

void Coarsening::find_patterns(const Blocks& A, const Aggregates& aggregates, const Modes& modes, Coupling coupling,
                               int widest, Phases& phases) {
    RAP_.reset();
    AP_.reset();
    P_.emplace(A, aggregates, modes, coupling, widest);
    if (transpose_) Q_.emplace(transpose_->result(), aggregates, modes, coupling, widest);
    phases.end(Phase::interpolation);
    R_.emplace(Q_ ? Q_->result() : P());
    phases.end(Phase::transposes);
    RAP_.emplace(R(), AP_.emplace(A, P()).result());
    phases.end(Phase::product_patterns);
}

void Coarsening::find_values(const Scaling& scaling, Phases& phases) {
    P_->refresh(scaling);
    if (Q_) Q_->refresh(scaling);
    phases.end(Phase::interpolation);
    R_->refresh();
    phases.end(Phase::transposes);
    AP_->refresh();
    RAP_->refresh();
    phases.end(Phase::product_values);
}

void Coarsening::refresh(const Scaling& scaling, Phases& phases) {
    if (transpose_) transpose_->refresh();
    phases.end(Phase::transposes);
    find_values(scaling, phases);
}

void Coarsening::give_up_refreshing() {
    AP_.reset();
    Q_.reset();
    transpose_.reset();
}

}  // namespace halosolve::amg
