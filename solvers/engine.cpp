// Solves where the matrix lies: analyses A, screens b and x, takes the null space out, and lets the recipes run.
#include <cmath>
#include <optional>

#include <fmt/core.h>

#include <halosolve/distribution/timing.hpp>
#include <halosolve/halo/transport.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/solvers/advice.hpp>
#include <halosolve/solvers/driver.hpp>
#include <halosolve/solvers/fallbacks.hpp>
#include <halosolve/solvers/option_list.hpp>
#include <halosolve/solvers/refinement.hpp>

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

template <class T>
class Engine final : public Driver<T> {
public:
    Engine(const LinearMap<T>& A, const Options& options, CheckedExtras<T> extras, bool or_fail)
        : context_(A.context()), preconditioner_(extras.preconditioner) {
        run_phase(context_, "set-up", if_wanted(options, setup_timeline_), [&] {
            state_ = make_state(A, options);
            state_->null_space.set(extras.null_space, extras.left_null_space);
            state_->near_null_space = std::move(extras.near_null_space);
            fallbacks_.emplace(*state_, preconditioner_);
            set_up(std::nullopt, or_fail);
        });
    }

    void refresh(std::optional<Reuse> reuse) override {
        setup_timeline_.clear();
        run_phase(context_, "set-up", if_wanted(state_->options, setup_timeline_), [&] { set_up(reuse, false); });
    }

    const Plan& plan() const override { return fallbacks_->current(); }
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
        fallbacks_->describe(report);
        return report;
    }

private:
    void set_up(std::optional<Reuse> reuse, bool or_fail) {
        facts_ = analyze(*state_, preconditioner_);
        fallbacks_->choose(facts_, reuse);
        if (state_->analysis.non_finite_row) return;
        find_null_space();
        if (fallbacks_->first().method == "lsqr") state_->residual.measure_columns();
        fallbacks_->set_up(or_fail);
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
            refinement.conclude(refinement.converged() ? Status::converged : fallbacks_->run(refinement, report));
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

    Context context_;
    Operator<T>* preconditioner_;
    std::unique_ptr<SolverState<T>> state_;
    std::optional<Vector<T>> projected_;  // b, where there is a null space
    Facts facts_{};
    std::optional<Fallbacks<T>> fallbacks_;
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
