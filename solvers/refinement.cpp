#include <cmath>
#include <limits>

#include <halosolve/kernels/blas.hpp>
#include <halosolve/solvers/refinement.hpp>

namespace halosolve {
namespace {

template <class T>
constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

// The tests on ‖r‖ and ‖S r‖.
Norms tolerances(const Options& options, Norms rhs, Norms first) {
    const Norms base = options.relative_to == "first" ? first : rhs;
    const double rtol = std::max(options.rtol, 1e-100);  // so that iterates can still be compared with 0 asked for
    return {std::max(rtol * base.plain, options.atol),
            10 * std::max(rtol * base.scaled, options.atol / rhs.plain * rhs.scaled)};
}

// The power of two that brings a norm near 1. Scaling by it is exact, and keeps the methods' squares in range.
double normalizer(double norm) { return std::ldexp(1.0, std::clamp(-std::ilogb(norm), -1000, 1000)); }

double ratio(double a, double b) { return a == 0 ? 0 : a / b; }

}  // namespace

template <class T>
Refinement<T>::Refinement(SolverState<T>& state, const Vector<T>& b, Norms rhs, Vector<T>& x, Report& report,
                          bool keep_last, const Observer& observer)
    : state_(state),
      b_(b),
      x_(x),
      iterate_(state.analysis.x),
      report_(report),
      keep_last_(keep_last),
      watcher_(state.A.context(), state.options, observer, report.history),
      rhs_(rhs),
      first_(state.residual.update(b, x)),
      best_(first_),
      required_(tolerances(state.options, rhs, first_)),
      wanted_(required_) {
    report.history = {first_.plain / rhs.plain};
    // A warm start must also cut its first residual, or a slow transient on a large offset would never move.
    // The scaled cut has the slack of the second test, unless the rounding of huge rows leaves it to act alone.
    const Norms cut{first_.plain / state.options.warm_start_gain, first_.scaled / state.options.warm_start_gain};
    if (state.options.warm_start_gain == 1 || wanted_.within(cut) || nrm2(x) == 0) return;
    const Norms scale = state.residual.rounding_scale(b, x);
    const Norms floor{4 * epsilon<T> * scale.plain, 4 * epsilon<T> * scale.scaled};
    const double slack = cut.plain < floor.plain ? 1 : 10;
    wanted_ = {std::min(wanted_.plain, std::max(cut.plain, floor.plain)),
               std::min(wanted_.scaled, std::max(slack * cut.scaled, floor.scaled))};
}

template <class T>
Status Refinement<T>::run(Attempt<T>& attempt, const Recipe& recipe) {
    const Offset budget = state_.options.max_iters, left = budget - report_.iterations;
    if (!residual_is_of_x_) state_.residual.update(b_, x_);
    copy(x_, iterate_);
    watcher_.begin_attempt(recipe, report_.iterations, best_.excess_over(wanted_));
    const Status status = run_passes(attempt, recipe, report_.iterations + std::min(left, recipe.limit.value_or(left)));

    // Where float has stalled, double can still do better.
    const bool ran_out = status == Status::stagnated || status == Status::breakdown || report_.iterations >= budget;
    if (status == Status::converged || status == Status::least_squares || !ran_out || recipe.precision == "mixed")
        return status;
    if (!judge_rounding().explains_it) return status;
    return best_.within(required_) ? Status::converged
                                   : Status::rounding_floor;  // the cut goes as far as rounding allows
}

// Each pass aims at the reduction that is still missing. The method then goes on from the true residual if its own was
// right about that one, and otherwise starts afresh. Two fresh starts in a row that gain nothing end the attempt.
template <class T>
Status Refinement<T>::run_passes(Attempt<T>& attempt, const Recipe& recipe, Offset limit) {
    const Vector<Wide<T>>& r = state_.residual.r();
    Offset& iterations = report_.iterations;
    Norms now = best_;
    Progress end;
    double factor = 0, least_excess = now.excess_over(wanted_), excess_at_start = INFINITY;
    for (int pass = 0, fruitless = 0; !converged(); ++pass) {
        const double excess = now.excess_over(wanted_);
        if (!now.finite() || end.stop == Stop::overflow) return Status::diverged;
        if (end.stop == Stop::least_squares && is_least_squares_solution()) return Status::least_squares;
        if (watcher_.verdict()) return *watcher_.verdict();
        if (end.stop == Stop::indefinite) {
            // Rounding to float alone can make it so, and so can a smoother that overshoots.
            found_indefinite_ = recipe.precision != "mixed" && recipe.precond != "amg";
            return Status::breakdown;
        }
        if (iterations >= limit) {
            return now.plain > 1e5 * first_.plain && now.scaled > 1e5 * first_.scaled ? Status::diverged
                                                                                      : Status::max_iterations;
        }
        if (recipe.until_plain_test && now.plain <= wanted_.plain && excess > 10) return Status::stagnated;

        const double norm = attempt.norm_of(r, now.plain);
        const bool went_well =
            end.stop == Stop::reached || (end.stop == Stop::cycle_ended && end.squared < (1 - 1e-9) * end.peak);
        const bool trusted = went_well && norm * factor <= 2 * std::sqrt(end.squared);
        if (pass > 0 && !trusted) {
            fruitless = least_excess > excess_at_start / 2 ? fruitless + 1 : 0;
            const bool double_is_better = recipe.precision == "mixed" && attempt.resumes();
            if (fruitless == 2 || double_is_better)
                return end.stop == Stop::breakdown ? Status::breakdown : Status::stagnated;
        }
        const bool resume = trusted && attempt.resumes();
        if (!resume) {
            excess_at_start = least_excess;
            factor = normalizer(norm);
        }
        attempt.begin(r, factor, resume);
        watcher_.calibrate(now.plain / rhs_.plain / (norm * factor), excess / (norm * factor));

        // A pass that only makes up for a near miss aims a little further.
        const double drop = attempt.drop_between_updates(), aim = (excess < 2 && pass > 0 ? 0.5 : 1) / excess;
        Progress from{.iterations = iterations, .limit = limit, .needs_definite = recipe.needs_definite};
        from.squared = from.peak = squared(norm * factor);
        from.target = from.squared * squared(std::max(aim, drop));
        from.drop = attempt.resumes() && drop > 1e-10 ? drop * drop : 0;
        // Below rounding, LSQR would go on to amplify the null space.
        from.gradient_target = std::max(tolerance() * state_.residual.smallest_column() / 2,
                                        8 * epsilon<T> * state_.analysis.largest_entry);
        end = attempt.run(from, [&](const Progress& progress) { return watcher_.look(progress); });

        attempt.add_correction(end.iterations - iterations, factor, iterate_);
        iterations = end.iterations;
        now = measure_iterate(recipe);
        least_excess = std::min(least_excess, now.excess_over(wanted_));
    }
    return Status::converged;
}

// An iterate that passes the plain test beats one that does not. LSQR goes by the plain residual, which it minimises.
template <class T>
Norms Refinement<T>::measure_iterate(const Recipe& recipe) {
    if (state_.null_space.dimension() > 0) state_.null_space.remove_from(iterate_);
    const Norms now = state_.residual.update(b_, iterate_);
    const auto rank = [&](Norms norms) { return std::pair(norms.plain > required_.plain, norms.excess_over(wanted_)); };
    const bool lower =
        recipe.method == "lsqr" ? now.plain <= best_.plain * (1 + 16 * epsilon<T>) : rank(now) < rank(best_);
    // The residual does not show an entry whose column is empty.
    residual_is_of_x_ = now.finite() && (lower || keep_last_ || now.within(wanted_)) && std::isfinite(nrm2(iterate_));
    if (residual_is_of_x_) {
        best_ = now;
        copy(iterate_, x_);
    }
    return now;
}

template <class T>
bool Refinement<T>::is_least_squares_solution() {
    if (!residual_is_of_x_) return false;
    const double gradient = state_.residual.gradient();
    copy(x_, iterate_);
    return gradient <= tolerance();
}

// The backward error in each norm whose test fails.
template <class T>
typename Refinement<T>::Rounding Refinement<T>::judge_rounding() {
    const Norms scale = state_.residual.rounding_scale(b_, x_);
    const double plain = best_.plain > wanted_.plain ? ratio(best_.plain, scale.plain) : 0;
    const double scaled = best_.scaled > wanted_.scaled ? ratio(best_.scaled, scale.scaled) : 0;
    // An x that has blown up along a null vector has a tiny backward error too, whatever its residual.
    const bool some_digits = best_.plain <= 1e-2 * rhs_.plain || best_.scaled <= 1e-2 * rhs_.scaled;
    return {std::max(plain, scaled), some_digits && std::max(plain, scaled) <= 32 * epsilon<T>};
}

template <class T>
void Refinement<T>::conclude(Status last) {
    report_.status = last;
    report_.residual = ratio(best_.plain, rhs_.plain);
    report_.scaled_residual = ratio(best_.scaled, rhs_.scaled);
    if (report_.converged()) return;
    report_.backward_error = judge_rounding().backward_error;
    state_.residual.update(b_, x_);
    report_.worst_row = state_.residual.worst_row(best_.scaled * wanted_.plain > best_.plain * wanted_.scaled);
}

#define INSTANTIATE(T) template class Refinement<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
