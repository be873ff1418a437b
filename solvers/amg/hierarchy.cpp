#include <algorithm>

#include <halosolve/solvers/amg/hierarchy.hpp>
#include <halosolve/solvers/amg/knob.hpp>
#include <halosolve/solvers/amg/near_null_space.hpp>
#include <halosolve/solvers/spectrum.hpp>

namespace halosolve::amg {
namespace {

constexpr std::size_t most_levels = 25;

}  // namespace

template <class T>
Hierarchy<T>::Hierarchy(const Matrix<T>& A, const std::vector<Vector<T>>& near_null_space, Settings settings)
    : A_(A), settings_(std::move(settings)) {
    const Context& context = A.context();
    const Offset bytes_before = context.stream().memory_use().bytes;
    const int size = settings_.block_size;
    const bool given = !near_null_space.empty(), refreshes = keeps_refresh_data(settings_.options);
    const int count = given ? static_cast<int>(near_null_space.size()) : size;
    Phases phases(context);
    finest_.emplace(A, size, true).refresh();
    context.communicator().agree([&] {
        if (given) modes_ = interleave(near_null_space);
        cycle_.emplace(A.rows());
    });

    for (std::size_t l = 0;; ++l) {
        add_level(given ? count : 0);
        phases.end(Phase::packing);
        refresh_level(l, phases);
        if (!refreshes && l >= 2) coarsenings_[l - 2].reset();
        if (levels_[l].exact || l + 1 == most_levels) break;

        const bool constant = count == 1 && size == 1 && (!given || l > 0);
        const CoarseningRules rules{settings_.symmetric,
                                    {constant ? 0 : std::min(size, matrix(l).height), levels_[l].scaling.values().data()},
                                    l > 0 ? knob("TH1", settings_.options.strength) : settings_.options.strength};
        auto next = Coarsening::make(matrix(l), levels_[l].scaling, {count, modes_, given && l == 0}, rules, phases);
        if (!next) break;
        if (!refreshes) next->give_up_refreshing();
        coarsenings_.push_back(std::move(next));
    }
    if (levels_.size() == 1) {
        levels_.clear();
        jacobi_ = make_preconditioner<T>("jacobi", {A, settings_.options, settings_.symmetric});
    }
    if (!refreshes || jacobi_) {
        coarsenings_.clear();
        finest_.reset();
        modes_ = {};
    }
    times_ = phases.times();
    bytes_ = context.communicator().sum(context.stream().memory_use().bytes - bytes_before);
}

// One sweep on the finest level, whose bytes count most, and two below. Two are no better on a nonsymmetric matrix,
// whose spectrum leaves the real axis.
template <class T>
void Hierarchy<T>::add_level(int modes) {
    const std::size_t l = levels_.size();
    const Blocks& A = matrix(l);
    const Communicator& communicator = A.context().communicator();
    const ScalingKind kind = l > 0 && modes > 1                     ? ScalingKind::triangular
                             : settings_.symmetric && A.height > 1 ? ScalingKind::diagonal
                                                                   : ScalingKind::bounded;
    const int chosen = static_cast<int>(l == 0 ? knob("G0", 1) : l == 1 ? knob("G1", settings_.symmetric ? 2 : 1) : knob("G2", settings_.symmetric ? 2 : 1));
    const int sweeps = settings_.options.sweeps > 0 ? settings_.options.sweeps : chosen;
    const Partition rows = l == 0 ? A_.rows() : Partition::from_local_size(A.context(), Offset{A.rows.local_size()} * A.height);
    const bool exact = l > 0 && rows.size() <= largest_coarsest;
    communicator.agree([&] {
        levels_.emplace_back(rows, A, kind, sweeps);
        if (exact) levels_[l].exact.emplace(A);
    });
    const auto totals = communicator.sum(Sums<Offset, 2>{{A.entries() * A.area(), rows.local_size() > 0 ? 1 : 0}});
    sizes_.push_back({rows.size(), l == 0 ? A_.nonzeros() : totals[0], static_cast<int>(totals[1])});

    Level& level = levels_[l];
    if (l == 0) {
        level.A.emplace(A_.pattern());
        return;
    }
    if (!exact) level.A.emplace(A, Role::level, level.scaling);
    Level& finer = levels_[l - 1];
    finer.P.emplace(coarsenings_[l - 1]->P(), Role::interpolation, level.scaling);
    finer.R.emplace(coarsenings_[l - 1]->R(), Role::restriction, finer.scaling);
}

// The scaling and Â of level l, and then the transfers between it and the one above.
template <class T>
void Hierarchy<T>::refresh_level(std::size_t l, Phases& phases) {
    Level& level = levels_[l];
    const Blocks& A = matrix(l);
    Level* finer = l > 0 ? &levels_[l - 1] : nullptr;
    level.scaling.refresh(A, finer ? &coarsenings_[l - 1]->R() : nullptr, finer ? finer->R->fetch(finer->scaling) : ScalingView{});
    const auto pack = [&] {
        phases.end(Phase::smoothers);
        finer ? level.A->refresh(A, level.scaling, level.scaling) : level.A->refresh(A_, level.scaling);
        phases.end(Phase::packing);
    };
    if (level.A) pack();

    // Gershgorin's bound is close for short rows, and for coarse levels of scalars it costs no iterations.
    const bool bounded = level.scaling.kind() == ScalingKind::bounded;
    if (level.A && (!bounded || (settings_.symmetric && l == 0 && A_.nonzeros() > knob("EST", 12) * A_.rows().size()))) {
        const double far = estimate_spectrum<float>(level.A->matrix(), nullptr, static_cast<int>(knob("LS", 8)), {&level.b, &level.x, &level.t}).far;
        if (far > 1 && (!bounded || far < 2)) {
            level.scaling.multiply(std::sqrt(2 / far));
            pack();
        }
    }
    if (level.exact) {
        level.exact->refresh(A, level.scaling);
        phases.end(Phase::coarsest);
    }
    if (finer) {
        finer->P->refresh(coarsenings_[l - 1]->P(), finer->scaling, level.scaling);
        finer->R->refresh(coarsenings_[l - 1]->R(), level.scaling, finer->scaling);
    } else {
        cycle_->refresh(level.scaling);
    }
    phases.end(Phase::packing);
}

template <class T>
void Hierarchy<T>::refresh() {
    if (std::exchange(fresh_, false)) return;
    if (jacobi_) return jacobi_->refresh();
    Phases phases(A_.context());
    finest_->refresh();
    phases.end(Phase::packing);
    for (std::size_t l = 0; l < levels_.size(); ++l) {
        refresh_level(l, phases);
        if (l < coarsenings_.size()) coarsenings_[l]->refresh(levels_[l].scaling, phases);
    }
    times_ = phases.times();
}

template <class T>
void Hierarchy<T>::apply_while(const Progress* running, const Vector<T>& r, Vector<T>& z) {
    jacobi_ ? jacobi_->apply(r, z) : cycle_->apply(levels_, running, r, z);
}

template <class T>
void Hierarchy<T>::describe(Report& report) const {
    report.levels = sizes_;
    report.operator_complexity = 0;
    for (const LevelReport& level : sizes_)
        report.operator_complexity += static_cast<double>(level.nonzeros) / static_cast<double>(std::max<Offset>(1, A_.nonzeros()));
    report.preconditioner_bytes = bytes_;
    report.phases = times_;
}

#define INSTANTIATE(T) template class Hierarchy<T>;
HALOSOLVE_FOR_REALS(INSTANTIATE)

}  // namespace halosolve::amg
