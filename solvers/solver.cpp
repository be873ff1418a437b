// Drives a method, and decides the status from the true residual alone.
#include <cmath>
#include <limits>
#include <optional>

#include <fmt/core.h>

#include <halosolve/distribution/timing.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/solvers/residual.hpp>
#include <halosolve/solvers/runner.hpp>
#include <halosolve/solvers/solver.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
constexpr double rounding_level = 32 * epsilon;  // a backward error that rounding explains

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
class Solver<T>::Engine {
public:
    Engine(const Matrix<T>& A, const Options& options)
        : A_(A),
          options_(options),
          analysis_(prepare_analysis(A, options)),
          magnitudes_(A.context().communicator().agree([&] { return Vector<double>(A.rows()); })) {}

    void refresh() {
        version_.reset();
        Plan chosen = choose_plan(A_, analysis_, options_);
        if (chosen.method != plan.method) runner_.reset();
        plan = std::move(chosen);
        try {
            A_.context().communicator().agree([&] {
                if (!runner_) runner_.emplace(A_, analysis_, options_, plan);
                runner_->refresh();
            });
        } catch (const Error&) {
            runner_.reset();  // on every rank
            throw;
        }
        version_ = A_.version();
    }

    void timed_refresh() {
        setup_seconds = time_seconds(A_.context(), [&] { refresh(); });
    }

    Report solve(const Vector<T>& b, Vector<T>& x) {
        A_.rows().require(b.partition(), "b", "rows of the matrix");
        A_.columns().require(x.partition(), "x", "columns of the matrix");
        const Context& context = A_.context();
        if (context.communicator().sum(!x.empty() && b.data() == x.data() ? 1 : 0) > 0)
            bad_input_everywhere("b and x are the same vector");
        if (version_ != A_.version()) timed_refresh();

        Report report;
        report.solve_seconds = time_seconds(context, [&] { solve_and_judge(b, x, report); });
        report.setup_seconds = setup_seconds;
        report.method = plan.method;
        report.precond = plan.precond;
        report.device = context.stream().on_gpu() ? "gpu" : "cpu";
        report.device_name = context.stream().device().name;
        report.ranks = context.ranks();
        return report;
    }

    Plan plan;
    double setup_seconds = 0;

private:
    Vector<T>& iterate() { return analysis_.scratch[0]; }
    Vector<T>& residual() { return analysis_.scratch[1]; }
    Norms measure(const Vector<T>& b, const Vector<T>& x) {
        return true_residual(A_, b, x, analysis_.largest, residual());
    }
    Norms rounding(const Vector<T>& b, const Vector<T>& x) {
        return rounding_scale(A_, b, x, analysis_.largest, magnitudes_);
    }

    void solve_and_judge(const Vector<T>& b, Vector<T>& x, Report& report) {
        const Norms rhs = norms_of(b, analysis_.largest);
        const double guess = nrm2(x);
        if (const auto fault = find_non_finite(rhs.plain, guess)) {
            std::tie(report.status, report.message) = *fault;
            report.residual = report.scaled_residual = report.backward_error = NAN;
            return;
        }
        if (rhs.plain == 0) {
            fill(x, T{});
            report.status = Status::converged;
            return;
        }

        const Norms first = measure(b, x), required = tolerances(options_, rhs, first);
        // A warm start must also cut its first residual, or a slow transient on a large offset would never move.
        Norms wanted = required;
        if (const double cut = first.plain / options_.warm_start_gain; guess > 0 && cut < wanted.plain) {
            wanted.plain = std::min(wanted.plain, std::max(cut, 4 * epsilon * rounding(b, x).plain));
        }

        Norms best = first;
        report.status = improve(b, x, wanted, best, report.iterations);
        report.residual = ratio(best.plain, rhs.plain);
        report.scaled_residual = ratio(best.scaled, rhs.scaled);
        if (report.converged()) return;

        report.backward_error = ratio(best.scaled, rounding(b, x).scaled);
        if (report.backward_error <= rounding_level) {
            const bool only_the_cut_fails = best.excess_over(required) <= 1;
            report.status = only_the_cut_fails ? Status::converged : Status::rounding_floor;
        }
        if (!report.converged()) report.message = explain(report, best.plain <= required.plain);
    }

    std::optional<std::pair<Status, std::string>> find_non_finite(double rhs, double guess) const {
        if (const auto row = analysis_.non_finite_row) {
            return {{Status::non_finite_matrix,
                     fmt::format("row {} of the matrix (counting from 0) has a NaN or Inf", *row)}};
        }
        if (!std::isfinite(rhs)) return {{Status::non_finite_rhs, "b has a NaN or Inf"}};
        if (!std::isfinite(guess)) return {{Status::non_finite_guess, "the initial x has a NaN or Inf"}};
        return std::nullopt;
    }

    // Runs the method until the true residual is within `wanted`. x is always the best iterate that has been measured,
    // and `best` its residual's norms; residual() holds x's residual on entry.
    Status improve(const Vector<T>& b, Vector<T>& x, Norms wanted, Norms& best, Offset& iterations) {
        Method<T>& method = runner_->method();
        const Norms first = best;
        Norms now = best;
        double factor = 0, own = 0;  // the method's scaling, and its own account of ‖r‖
        double at_start = INFINITY;  // the best excess when it last started
        copy(x, iterate());
        for (int pass = 0, fruitless = 0; best.excess_over(wanted) > 1; ++pass) {
            if (!now.finite()) return Status::diverged;
            if (iterations >= options_.max_iters) {
                const bool grew = now.plain > 1e5 * first.plain && now.scaled > 1e5 * first.scaled;
                return grew ? Status::diverged : Status::max_iterations;
            }
            // Go on from where the method stopped while its residual is still true. Otherwise start it from the true
            // one.
            const bool trusted = pass > 0 && now.plain <= 2 * own && own * factor > method.deepest_reduction();
            if (!trusted || !method.resumes()) {
                const double excess = best.excess_over(wanted);
                if (!trusted && excess > at_start / 2 && ++fruitless == 2) return Status::stagnated;
                at_start = excess;
                factor = normalizer(own = now.plain);
                method.start(residual(), factor);
            }
            const double reduction = (pass == 0 ? 1 : 0.5) / now.excess_over(wanted);
            const double target = std::max(own * factor * reduction, method.deepest_reduction());
            const Progress end =
                runner_->run({iterations, options_.max_iters, std::pow(own * factor, 2), target * target});

            method.add_correction(end.iterations - iterations, factor, iterate());
            iterations = end.iterations;
            own = std::sqrt(end.squared_residual) / factor;
            now = measure(b, iterate());
            if (now.excess_over(wanted) < best.excess_over(wanted)) {
                best = now;
                copy(iterate(), x);
            }
            if (best.excess_over(wanted) <= 1) break;
            if (end.stop == Stop::breakdown) return Status::breakdown;
            if (end.stop == Stop::overflow) return Status::diverged;
        }
        return Status::converged;
    }

    std::string explain(const Report& report, bool plain_test_passes) {
        if (report.status == Status::rounding_floor) {
            return fmt::format("rounding keeps the residual at {:.1e}, where the backward error is {:.1e}; raise rtol",
                               report.residual, report.backward_error);
        }
        std::string message = fmt::format("{} {} after {} iterations", plan.method,
                                          report.status == Status::max_iterations ? "reached max-iters"
                                          : report.status == Status::breakdown    ? "broke down"
                                                                                  : to_string(report.status),
                                          report.iterations);
        if (plain_test_passes) message += ", with the residual within rtol but not yet through the other tests";
        if (plan.method == "jacobi") {
            return message +
                   (report.status == Status::diverged ? "; it needs a dominant diagonal, or a smaller omega" : "");
        }
        if (!analysis_.is_hermitian(A_))
            return message + "; it needs a symmetric or Hermitian matrix, and this is not one";
        return message + (report.status == Status::max_iterations ? "" : "; the matrix may be indefinite or singular");
    }

    const Matrix<T>& A_;
    Options options_;
    Analysis<T> analysis_;
    Vector<double> magnitudes_;
    std::optional<Runner<T>> runner_;
    std::optional<Offset> version_;  // of the values that everything was set up for
};

template <class T>
Solver<T>::Solver(const Matrix<T>& A, const Options& options) {
    const double seconds = time_seconds(A.context(), [&] {
        engine_ = std::make_unique<Engine>(A, options);
        engine_->refresh();
    });
    engine_->setup_seconds = seconds;
}

template <class T>
Solver<T>::Solver(Solver&&) noexcept = default;
template <class T>
Solver<T>& Solver<T>::operator=(Solver&&) noexcept = default;
template <class T>
Solver<T>::~Solver() = default;

template <class T>
Report Solver<T>::solve(const Vector<T>& b, Vector<T>& x) {
    return engine_->solve(b, x);
}

template <class T>
void Solver<T>::refresh() {
    engine_->timed_refresh();
}

template <class T>
const Plan& Solver<T>::plan() const {
    return engine_->plan;
}

#define INSTANTIATE(T) template class Solver<T>;
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
