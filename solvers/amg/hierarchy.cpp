#include <algorithm>

#include <halosolve/solvers/amg/hierarchy.hpp>
#include <halosolve/solvers/amg/near_null_space.hpp>
#include <halosolve/solvers/spectrum.hpp>

namespace halosolve::amg {
namespace {

constexpr std::size_t most_levels = 25;
constexpr int lanczos_steps = 8;

// By the time that a refresh gets to the second coarsening, the first one's scratch is idle. The later ones move in.
void share_memory(const std::vector<std::unique_ptr<Coarsening>>& coarsenings) {
    std::vector<std::span<double>> room;
    for (Lodger<double>* array : coarsenings[0]->scratch()) room.emplace_back(array->data(), array->size());
    for (std::size_t l = 1; l < coarsenings.size(); ++l) {
        std::vector<Lodger<double>*> arrays = coarsenings[l]->scratch();
        arrays.insert(arrays.begin(), &coarsenings[l]->coarse().values);
        for (Lodger<double>* array : arrays) {
            const auto fits = std::ranges::find_if(room, [&](auto span) { return std::ssize(span) >= array->size(); });
            if (fits == room.end()) continue;
            array->lodge_in(fits->data());
            *fits = fits->subspan(array->size());
        }
    }
}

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

    // A level's Â is packed as late as can be, since the products before it set the peak of memory.
    for (std::size_t l = 0; l <= coarsenings_.size(); ++l) {
        add_level(given ? count : 0);
        phases.end(Phase::packing);
        scale_level(l, phases);
        if (!refreshes && l >= 1) coarsenings_[l - 1]->free_transfers();
        if (l >= 1 && !levels_[l - 1].A) pack_level(l - 1, phases);
        if (!refreshes && l >= 2) coarsenings_[l - 2].reset();
        if (levels_[l].exact) break;
        if (l + 1 < most_levels) coarsen(l, {count, modes_, given && l == 0}, phases);
        if (l >= 1 && l == coarsenings_.size() && !levels_[l].A) pack_level(l, phases);
    }
    if (levels_.size() == 1) {
        levels_.clear();
        cycle_.reset();
        jacobi_ = make_preconditioner<T>("jacobi", {A, settings_.options, settings_.symmetric});
    }
    if (!refreshes || jacobi_) {
        coarsenings_.clear();
        finest_.reset();
        modes_ = {};
    } else {
        share_memory(coarsenings_);
    }
    times_ = phases.times();
    bytes_ = context.communicator().sum(context.stream().memory_use().bytes - bytes_before);
}

// Adds a coarsening, unless it stalls.
template <class T>
void Hierarchy<T>::coarsen(std::size_t l, const Modes& modes, Phases& phases) {
    const Blocks& A = matrix(l);
    const bool constant = modes.count == 1 && settings_.block_size == 1 && !modes.given;
    const Offset mean_row = sizes_[l].nonzeros / std::max<Offset>(1, sizes_[l].rows * A.height);
    const Coupling coupling{.size = constant ? 0 : std::min(settings_.block_size, A.height),
                            .scales = levels_[l].scaling.values().data(),
                            .longest_row = std::max<Offset>(128, 8 * mean_row)};
    // Smaller aggregates keep the coarse levels of a flow closer to an upwind scheme.
    const double strength = std::min(1.0, settings_.options.strength * (l > 0 && !settings_.symmetric ? 1.3 : 1));
    const CoarseningRules rules{settings_.symmetric, l == 0, keeps_refresh_data(settings_.options), coupling, strength};
    if (auto made = Coarsening::make(A, levels_[l].scaling, modes, rules, phases))
        coarsenings_.push_back(std::move(made));
}

// One sweep on the finest level, whose bytes count most, and two below. Two are no better on a nonsymmetric matrix,
// whose spectrum leaves the real axis.
template <class T>
void Hierarchy<T>::add_level(int modes) {
    const std::size_t l = levels_.size();
    const Blocks& A = matrix(l);
    const Communicator& communicator = A.context().communicator();
    const ScalingKind kind = l > 0 && modes > 1                    ? ScalingKind::triangular
                             : settings_.symmetric && A.height > 1 ? ScalingKind::diagonal
                                                                   : ScalingKind::bounded;
    const int sweeps = settings_.options.sweeps > 0 ? settings_.options.sweeps : l > 0 && settings_.symmetric ? 2 : 1;
    const Partition rows =
        l == 0 ? A_.rows() : Partition::from_local_size(A.context(), Offset{A.rows.local_size()} * A.height);
    const bool exact = l > 0 && rows.size() <= largest_coarsest;
    communicator.agree([&] {
        levels_.emplace_back(rows, A, kind, l > 0, smoother_weights(sweeps, settings_.symmetric));
        if (exact) levels_[l].exact.emplace(A);
    });
    const auto totals = communicator.sum(Sums<Offset, 2>{{A.entries() * A.area(), rows.local_size() > 0 ? 1 : 0}});
    sizes_.push_back({rows.size(), l == 0 ? A_.nonzeros() : totals[0], static_cast<int>(totals[1])});

    if (l == 0) return;
    Level& level = levels_[l];
    Level& finer = levels_[l - 1];
    finer.P.emplace(coarsenings_[l - 1]->P(), Role::interpolation, level.scaling);
    finer.R.emplace(coarsenings_[l - 1]->R(), Role::restriction, finer.scaling);
    if (l > 1) finer.loss_exchange.emplace(coarsenings_[l - 1]->R().columns, coarsenings_[l - 1]->R().width);
}

// Gershgorin's bound on the spectrum is close for short rows, and on coarse levels of scalars it costs no iterations.
template <class T>
bool Hierarchy<T>::estimates(std::size_t l) const {
    if (levels_[l].exact) return false;
    return levels_[l].scaling.kind() != ScalingKind::bounded ||
           (settings_.symmetric && l == 0 && A_.nonzeros() > 12 * A_.rows().size());
}

template <class T>
void Hierarchy<T>::pack_level(std::size_t l, Phases& phases) {
    Level& level = levels_[l];
    if (l == 0) {
        if (!level.A) level.A.emplace(A_.pattern());
        level.A->refresh(A_, level.scaling);
    } else {
        if (!level.A) level.A.emplace(matrix(l), Role::level, level.scaling);
        level.A->refresh(matrix(l), level.scaling, level.scaling);
    }
    phases.end(Phase::packing);
}

// The scaling of level l, and with it the transfers to the level above. Where it estimates the spectrum, also Â.
template <class T>
void Hierarchy<T>::scale_level(std::size_t l, Phases& phases) {
    Level& level = levels_[l];
    const Blocks& A = matrix(l);
    Level* finer = l > 0 ? &levels_[l - 1] : nullptr;
    const Ghosted<double> losses =
        l > 1 ? finer->loss_exchange->fetch(finer->scaling.losses()) : Ghosted<double>{.width = 0};
    level.scaling.refresh(A, finer ? &coarsenings_[l - 1]->R() : nullptr,
                          finer ? finer->R->fetch(finer->scaling) : ScalingView{}, losses);
    phases.end(Phase::smoothers);
    if (estimates(l)) {
        pack_level(l, phases);
        const double far =
            estimate_spectrum<float>(level.A->matrix(), nullptr, lanczos_steps, {&level.b, &level.x, &level.t}).far;
        const bool usable = far > 1 && (far < 2 || level.scaling.kind() != ScalingKind::bounded);
        if (usable) {
            level.scaling.multiply(std::sqrt(2 / far));
            level.A->multiply(static_cast<float>(2 / far));
        }
        phases.end(Phase::smoothers);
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
        scale_level(l, phases);
        if (!estimates(l) && !levels_[l].exact) pack_level(l, phases);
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
        report.operator_complexity +=
            static_cast<double>(level.nonzeros) / static_cast<double>(std::max<Offset>(1, A_.nonzeros()));
    report.preconditioner_bytes = bytes_;
    report.phases = times_;
}

#define INSTANTIATE(T) template class Hierarchy<T>;
HALOSOLVE_FOR_REALS(INSTANTIATE)

}  // namespace halosolve::amg
