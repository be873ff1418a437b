#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include <halosolve/distribution/timing.hpp>
#include <halosolve/solvers/fallbacks.hpp>

namespace halosolve {
namespace {

void forget_multigrid(Report& report) {
    report.levels.clear();
    report.phases.clear();
    report.operator_complexity = 0;
    report.preconditioner_bytes = 0;
}

// Whether another method could do better.
bool worth_going_on(Status status) {
    return status == Status::max_iterations || status == Status::stagnated || status == Status::diverged ||
           status == Status::breakdown;
}

}  // namespace

template <class T>
Reuse Fallbacks<T>::choose_reuse() const {
    const std::string& wanted = state_.options.reuse;
    if (!uses_multigrid() || wanted == "refresh") return Reuse::refresh;
    return wanted == "auto" ? policy_.choose() : wanted == "keep" ? Reuse::keep : Reuse::rebuild;
}

// The attempt that worked last time is kept, as long as the new values lead to the same recipes up to it.
template <class T>
void Fallbacks<T>::choose(const Facts& facts, std::optional<Reuse> wanted) {
    const bool is_new = recipes_.empty();
    const Reuse reuse = is_new ? Reuse::rebuild : wanted.value_or(choose_reuse());
    forced_ = !is_new && (wanted || state_.options.reuse != "auto");
    std::vector<Recipe> chosen = choose_recipes(facts, state_.options);
    const auto same =
        std::mismatch(chosen.begin(), chosen.end(), recipes_.begin(), recipes_.end(), std::mem_fn(&Recipe::same_work));
    const bool changed = std::cmp_less_equal(same.first - chosen.begin(), current_);
    const bool cannot_refresh = uses_multigrid() && reuse == Reuse::refresh && !keeps_refresh_data(state_.options);
    const bool rebuild = changed || cannot_refresh || reuse == Reuse::rebuild;
    rebuilt_ = rebuild && !is_new;
    kept_ = !rebuild && reuse == Reuse::keep && uses_multigrid();
    policy_.did(rebuild ? Reuse::rebuild : kept_ ? Reuse::keep : Reuse::refresh);
    if (rebuild) {
        attempt_.reset();
        current_ = 0;
    }
    recipes_ = std::move(chosen);
    not_set_up_.clear();
}

template <class T>
void Fallbacks<T>::set_up(bool or_fail) {
    std::optional<Error> first_error = prepare(current_, true, not_set_up_);
    if (or_fail && first_error && first_error->cause() == Cause::system) throw Error(*first_error);
    for (std::size_t k = 0; k < recipes_.size() && !attempt_; ++k) {
        if (k != current_) prepare(k, false, not_set_up_);
    }
    if (!attempt_) throw Error(*first_error);
}

// Makes attempt_ that of recipe k. One that cannot be set up, say for want of memory, is noted and left empty.
template <class T>
std::optional<Error> Fallbacks<T>::prepare(std::size_t k, bool new_values, std::vector<AttemptReport>& notes) {
    if (k != current_) attempt_.reset();
    try {
        if (!attempt_) {
            attempt_ = Attempt<T>::make(recipes_[k], state_.A, state_.analysis, state_.near_null_space, preconditioner_,
                                        state_.options);
            policy_.did(Reuse::rebuild);
            kept_ = false;
        } else if (new_values) {
            attempt_->refresh(kept_);
        }
        current_ = k;
        return std::nullopt;
    } catch (const Error& error) {
        attempt_.reset();
        if (!error.collective()) throw;
        notes.push_back({recipes_[k], 0, error.what()});
        return error;
    }
}

template <class T>
std::optional<Error> Fallbacks<T>::renew_multigrid(std::vector<AttemptReport>& notes) {
    const Reuse renewal = kept_ ? Reuse::refresh : Reuse::rebuild;
    policy_.did(renewal);
    kept_ = false;
    rebuilt_ = renewal == Reuse::rebuild;
    if (rebuilt_) attempt_.reset();
    return prepare(current_, true, notes);
}

template <class T>
Status Fallbacks<T>::run(Refinement<T>& refinement, Report& report) {
    const Context& context = state_.A.context();
    report.attempts = not_set_up_;
    std::optional<Status> status;
    std::optional<Error> error;
    double running = 0;
    bool factorized = false;
    // The kept recipe, then the others in their order.
    std::vector<std::size_t> order(recipes_.size());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin(), order.begin() + current_, order.begin() + current_ + 1);
    for (const std::size_t k : order) {
        Recipe recipe = recipes_[k];
        // Where a factorisation has failed, A is singular or nearly so, and the rest get only a short try.
        if (factorized) recipe.limit = 200;
        if (recipe.needs_definite && refinement.found_indefinite()) continue;
        if (k != current_ || !attempt_)
            report.setup_seconds += time_seconds(context, [&] { error = prepare(k, false, report.attempts); });
        while (attempt_) {
            // A multigrid from earlier values gets only so long, and is then renewed.
            const std::optional<Offset> patience =
                uses_multigrid() && !forced_ ? policy_.patience(refinement.decades_left()) : std::nullopt;
            Recipe limited = recipe;
            if (patience) limited.limit = patience;
            const Offset before = report.iterations;
            const double gained = refinement.decades_gained();
            report.setup_seconds +=
                std::exchange(running, time_seconds(context, [&] { status = refinement.run(*attempt_, limited); }));
            report.attempts.push_back({recipe, report.iterations - before, to_string(*status)});
            const bool fell_short = worth_going_on(*status) || *status == Status::max_seconds;
            fell_short ? policy_.fell_short()
                       : policy_.observe(report.iterations - before, refinement.decades_gained() - gained);
            if (!patience || !worth_going_on(*status) || report.iterations >= state_.options.max_iters) break;
            report.attempts.back().outcome = "out of date";
            report.setup_seconds += time_seconds(context, [&] { error = renew_multigrid(report.attempts); });
        }
        if (!attempt_) continue;
        factorized |= recipe.precond == "direct" && recipe.precision != "mixed";
        static_cast<Plan&>(report) = recipe;
        forget_multigrid(report);
        attempt_->describe(report);
        if (*status == Status::converged || *status == Status::rounding_floor || *status == Status::stopped)
            return *status;
        if (!worth_going_on(*status) || report.iterations >= state_.options.max_iters) break;
    }
    // A recipe that has failed is no better a start for the next solve than the first.
    if (current_ != 0) attempt_.reset();
    current_ = 0;
    if (!status) throw Error(*error);
    const bool only_its_own_limit = *status == Status::max_iterations && report.iterations < state_.options.max_iters;
    return only_its_own_limit ? Status::stagnated : *status;
}

template <class T>
void Fallbacks<T>::describe(Report& report) const {
    report.rebuilt = rebuilt_;
    report.kept = kept_;
    if (attempt_ && report.attempts.empty()) attempt_->describe(report);
}

#define INSTANTIATE(T) template class Fallbacks<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
