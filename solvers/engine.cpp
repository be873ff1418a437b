// Keeps the attempt that is set up, and moves on to the next recipe when one fails.
#include <cmath>
#include <numeric>
#include <optional>

#include <fmt/core.h>

#include <halosolve/distribution/timing.hpp>
#include <halosolve/halo/transport.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/solvers/advice.hpp>
#include <halosolve/solvers/driver.hpp>
#include <halosolve/solvers/option_list.hpp>
#include <halosolve/solvers/refinement.hpp>
#include <halosolve/solvers/reuse.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

template <class T>
std::unique_ptr<SolverState<T>> make_state(const LinearMap<T>& A, const Options& options) {
    return A.context().communicator().agree([&] { return std::make_unique<SolverState<T>>(A, options); });
}

template <class T>
Facts analyze(SolverState<T>& state, const Operator<T>* preconditioner) {
    const LinearMap<T>& A = state.A;
    Analysis<T>& analysis = state.analysis;
    analysis.update(A);
    return {.rows = A.rows().size(),
            .columns = A.columns().size(),
            .nonzeros = A.matrix() ? A.matrix()->nonzeros() : 0,
            .ranks = A.context().ranks(),
            .scalar_bytes = sizeof(T),
            .stored = A.matrix() != nullptr,
            .is_double = sizeof(Real<T>) == sizeof(double),
            .is_complex = is_complex<T>,
            .hermitian = analysis.hermitian,
            .one_sign = analysis.one_sign,
            .damped = analysis.damped,
            .spread = analysis.spread,
            .zero_diagonal_row = analysis.zero_diagonal_row,
            .own_preconditioner = preconditioner != nullptr,
            .preconditioner_varies = preconditioner && preconditioner->varies()};
}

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

template <class T>
class Engine final : public Driver<T> {
public:
    Engine(const LinearMap<T>& A, const Options& options, CheckedExtras<T> extras, bool or_fail)
        : context_(A.context()), preconditioner_(extras.preconditioner) {
        run_phase(context_, "set-up", if_wanted(options, setup_timeline_), [&] {
            state_ = make_state(A, options);
            state_->null_space.set(extras.null_space, extras.left_null_space);
            state_->near_null_space = std::move(extras.near_null_space);
            set_up(Reuse::rebuild, or_fail);
        });
        rebuilt_ = false;
    }

    void refresh(std::optional<Reuse> reuse) override {
        forced_ = reuse || state_->options.reuse != "auto";
        setup_timeline_.clear();
        run_phase(context_, "set-up", if_wanted(state_->options, setup_timeline_),
                  [&] { set_up(reuse.value_or(choose_reuse()), false); });
    }

    const Plan& plan() const override { return recipes_[current_]; }
    void set_stopping(const Options& options) override { copy_stopping(options, state_->options); }

    Report solve(const Vector<T>& b, Vector<T>& x, bool keep_last, const Observer& observer) override {
        Report report;
        static_cast<Plan&>(report) = plan();
        report.device = context_.device_kind();
        report.device_name = context_.stream().device().name;
        report.solving_ranks = context_.ranks();
        report.transport = context_.communicator().transport().name();
        report.timeline = setup_timeline_;
        run_phase(context_, "solve", if_wanted(state_->options, report.timeline),
                  [&] { solve_in_range(b, x, report, keep_last, observer); });
        report.rebuilt = rebuilt_;
        report.kept = kept_;
        if (attempt_ && report.attempts.empty()) attempt_->describe(report);
        return report;
    }

private:
    bool uses_multigrid() const { return attempt_ && plan().precond == "amg"; }

    Reuse choose_reuse() const {
        const std::string& wanted = state_->options.reuse;
        if (!uses_multigrid() || wanted == "refresh") return Reuse::refresh;
        return wanted == "auto" ? policy_.choose() : wanted == "keep" ? Reuse::keep : Reuse::rebuild;
    }

    // The attempt that worked last time is kept, as long as the new values lead to the same recipes up to it.
    void set_up(Reuse reuse, bool or_fail) {
        facts_ = analyze(*state_, preconditioner_);
        std::vector<Recipe> chosen = choose_recipes(facts_, state_->options);
        const auto same = std::mismatch(chosen.begin(), chosen.end(), recipes_.begin(), recipes_.end(),
                                        std::mem_fn(&Recipe::same_work));
        const bool changed = std::cmp_less_equal(same.first - chosen.begin(), current_);
        const bool cannot_refresh = uses_multigrid() && reuse == Reuse::refresh && !keeps_refresh_data(state_->options);
        rebuilt_ = changed || cannot_refresh || reuse == Reuse::rebuild;
        kept_ = !rebuilt_ && reuse == Reuse::keep && uses_multigrid();
        policy_.did(rebuilt_ ? Reuse::rebuild : kept_ ? Reuse::keep : Reuse::refresh);
        if (rebuilt_) {
            attempt_.reset();
            current_ = 0;
        }
        recipes_ = std::move(chosen);
        not_set_up_.clear();
        if (!state_->analysis.non_finite_row) {
            find_null_space();
            if (recipes_[0].method == "lsqr") state_->residual.measure_columns();
            std::optional<Error> first_error = prepare(current_, true, not_set_up_);
            if (or_fail && first_error && first_error->cause() == Cause::system) throw Error(*first_error);
            for (std::size_t k = 0; k < recipes_.size() && !attempt_; ++k) {
                if (k != current_) prepare(k, false, not_set_up_);
            }
            if (!attempt_) throw Error(*first_error);
        }
    }

    void find_null_space() {
        const LinearMap<T>& A = state_->A;
        if (state_->options.null_space == "auto" && A.matrix() && A.square() && state_->options.method != "lsqr") {
            state_->null_space.find_constants(*A.matrix(), facts_.hermitian);
        }
        if (state_->null_space.dimension() == 0) return;
        context_.communicator().agree([&] {
            if (!projected_) projected_.emplace(A.rows());
        });
    }

    // Makes attempt_ that of recipe k. One that cannot be set up, say for want of memory, is noted and left empty.
    std::optional<Error> prepare(std::size_t k, bool new_values, std::vector<AttemptReport>& notes) {
        if (k != current_) attempt_.reset();
        try {
            if (!attempt_) {
                attempt_ = Attempt<T>::make(recipes_[k], state_->A, state_->analysis, state_->near_null_space,
                                            preconditioner_, state_->options);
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

    std::optional<Error> renew_multigrid(std::vector<AttemptReport>& notes) {
        const Reuse renewal = kept_ ? Reuse::refresh : Reuse::rebuild;
        policy_.did(renewal);
        kept_ = false;
        rebuilt_ = renewal == Reuse::rebuild;
        if (rebuilt_) attempt_.reset();
        return prepare(current_, true, notes);
    }

    void solve_in_range(const Vector<T>& given, Vector<T>& x, Report& report, bool keep_last,
                        const Observer& observer) {
        Norms rhs = state_->residual.norms_of(given);
        if (find_non_finite(rhs.plain, nrm2(x), report)) return;

        NullSpace<T>& null_space = state_->null_space;
        report.null_space_dimension = null_space.dimension();
        Inconsistency removed;
        if (null_space.dimension() > 0 && rhs.plain > 0) {
            copy(given, *projected_);
            removed = null_space.project_onto_range(*projected_);
            report.inconsistency = removed.norm / rhs.plain;
            // Penalty rows elsewhere can make any source look like nothing; the row-scaled share then counts.
            add(1, given, -1, *projected_, state_->analysis.y);
            const double scaled_share = state_->residual.norms_of(state_->analysis.y).scaled / rhs.scaled;
            if (scaled_share > 1e6 * report.inconsistency) report.inconsistency = scaled_share;
            // What is left of a b that lay wholly outside the range is rounding noise.
            const Norms left = state_->residual.norms_of(*projected_);
            rhs = left.plain > 4 * std::numeric_limits<Real<T>>::epsilon() * rhs.plain ? left : Norms{};
            null_space.remove_from(x);
        }
        if (rhs.plain == 0) {
            fill(x, T{});
            report.status = Status::converged;
            report.history = {0};
        } else {
            Refinement<T> refinement(*state_, null_space.dimension() > 0 ? *projected_ : given, rhs, x, report,
                                     keep_last, observer);
            refinement.conclude(refinement.converged() ? Status::converged : try_recipes(refinement, report));
            if (!report.converged()) report.message = explain_failure(report, facts_, state_->options);
        }
        if (report.inconsistency > state_->options.max_inconsistency) {
            report.status = Status::inconsistent;
            report.message = fmt::format(
                "the matrix is singular, and {:.2e} of b lies outside its range, most of it in {}; balance the "
                "sources there, or raise max-inconsistency",
                report.inconsistency, removed.region);
        }
    }

    bool find_non_finite(double rhs, double guess, Report& report) const {
        if (const auto row = state_->analysis.non_finite_row) {
            report.status = Status::non_finite_matrix;
            report.message = fmt::format("row {} of the matrix (counting from 0) has a NaN or Inf", *row);
            report.worst_row = *row;
        } else if (!std::isfinite(rhs) || !std::isfinite(guess)) {
            report.status = std::isfinite(rhs) ? Status::non_finite_guess : Status::non_finite_rhs;
            report.message = std::isfinite(rhs) ? "the initial x has a NaN or Inf" : "b has a NaN or Inf";
        } else {
            return false;
        }
        report.residual = report.scaled_residual = report.backward_error = NAN;
        return true;
    }

    // All but the time of the last attempt that ran counts as set-up.
    Status try_recipes(Refinement<T>& refinement, Report& report) {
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
                report.setup_seconds += time_seconds(context_, [&] { error = prepare(k, false, report.attempts); });
            while (attempt_) {
                // A multigrid from earlier values gets only so long, and is then renewed.
                const std::optional<Offset> patience =
                    uses_multigrid() && !forced_ ? policy_.patience(refinement.decades_left()) : std::nullopt;
                Recipe limited = recipe;
                if (patience) limited.limit = patience;
                const Offset before = report.iterations;
                const double gained = refinement.decades_gained();
                report.setup_seconds += std::exchange(
                    running, time_seconds(context_, [&] { status = refinement.run(*attempt_, limited); }));
                report.attempts.push_back({recipe, report.iterations - before, to_string(*status)});
                const bool fell_short = worth_going_on(*status) || *status == Status::max_seconds;
                fell_short ? policy_.fell_short()
                           : policy_.observe(report.iterations - before, refinement.decades_gained() - gained);
                if (!patience || !worth_going_on(*status) || report.iterations >= state_->options.max_iters) break;
                report.attempts.back().outcome = "out of date";
                report.setup_seconds += time_seconds(context_, [&] { error = renew_multigrid(report.attempts); });
            }
            if (!attempt_) continue;
            factorized |= recipe.precond == "direct" && recipe.precision != "mixed";
            static_cast<Plan&>(report) = recipe;
            forget_multigrid(report);
            attempt_->describe(report);
            if (*status == Status::converged || *status == Status::rounding_floor) return *status;
            if (!worth_going_on(*status) || report.iterations >= state_->options.max_iters) break;
        }
        // A recipe that has failed is no better a start for the next solve than the first.
        if (current_ != 0) attempt_.reset();
        current_ = 0;
        if (!status) throw Error(*error);
        const bool only_its_own_limit =
            *status == Status::max_iterations && report.iterations < state_->options.max_iters;
        return only_its_own_limit ? Status::stagnated : *status;
    }

    Context context_;
    Operator<T>* preconditioner_;
    std::unique_ptr<SolverState<T>> state_;
    std::optional<Vector<T>> projected_;  // b, where there is a null space
    Facts facts_{};
    std::vector<Recipe> recipes_;
    std::size_t current_ = 0;
    ReusePolicy policy_;
    bool rebuilt_ = false, kept_ = false;
    bool forced_ = false;                  // the caller chose what became of the preconditioner
    std::unique_ptr<Attempt<T>> attempt_;  // of the current recipe, if it is set up
    std::vector<AttemptReport> not_set_up_;
    std::vector<TimelinePhase> setup_timeline_;
};

}  // namespace

template <class T>
std::unique_ptr<Driver<T>> make_engine(const LinearMap<T>& A, const Options& options, CheckedExtras<T> extras,
                                       bool or_fail) {
    return std::make_unique<Engine<T>>(A, options, std::move(extras), or_fail);
}

template <class T>
std::vector<Plan> plan_solver(const Matrix<T>& A, const Options& given) {
    const Context& context = A.context();
    const Options options = agreed_options(context.communicator(), given);
    require_aligned<T>(A);
    Facts facts = analyze<T>(*make_state<T>(A, options), nullptr);
    if (context.merging() && options.merge != "off")
        facts.ranks = context.communicator().sum(context.merging()->leaders ? 1 : 0);
    const std::vector<Recipe> recipes = choose_recipes(facts, options);
    return {recipes.begin(), recipes.end()};
}

#define INSTANTIATE(T)                                                                                            \
    template std::unique_ptr<Driver<T>> make_engine(const LinearMap<T>&, const Options&, CheckedExtras<T>, bool); \
    template std::vector<Plan> plan_solver(const Matrix<T>&, const Options&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
