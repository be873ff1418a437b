#include "solver_race.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include <halosolve/distribution/block_size.hpp>
#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/solvers/solver.hpp>

#include "known_solution.hpp"
#include "progress_line.hpp"

namespace halosolve::cli {
namespace {

using Names = std::vector<std::string>;

// What differs from the defaults, as flags of `solve`.
std::string flags_of(const Options& options) {
    Names flags;
    for (const OptionInfo& option : option_table()) {
        const std::string value = option.get(options);
        if (value != option.get({}) || option.name == "method") flags.push_back("--" + option.name + " " + value);
    }
    return fmt::format("{}", fmt::join(flags, " "));
}

// What `auto` would try says which family of methods suits the matrix. The options as given come first.
template <class T>
std::vector<Options> choose_entrants(const Matrix<T>& A, const Options& given) {
    std::vector<Options> entrants{given};
    const auto add = [&](const Names& methods, const Names& preconditioners, const char* precision = "double") {
        for (const std::string& precond : preconditioners) {
            for (const std::string& method : methods) {
                Options options = given;
                if (given.method == "auto") options.method = method;
                if (given.precond == "auto") options.precond = precond;
                if (given.precision == "auto") options.precision = precision;
                const auto same = [&](const Options& other) { return flags_of(other) == flags_of(options); };
                if (std::ranges::none_of(entrants, same)) entrants.push_back(options);
            }
        }
    };
    if (A.rows().size() != A.columns().size()) return entrants;
    Options open = given;
    open.method = open.precond = "auto";
    const std::vector<Plan> plans = plan_solver(A, open);
    const auto planned = [&](std::string Plan::*field, const char* name) {
        return std::ranges::find(plans, name, field) != plans.end();
    };

    const bool definite = planned(&Plan::method, "cg");
    const Names krylov = definite ? Names{"cg"} : Names{"bicgstab", "gmres", "idr"};
    add(krylov, {"amg", "jacobi", definite ? "ic" : "ilu"});
    add({krylov[0]}, {"jacobi"}, "mixed");
    add({krylov[0]}, definite ? Names{"gs", "chebyshev", "none"} : Names{"gs", "none"});
    if (given.block_size > 1 || find_block_size(A) > 1) add({krylov[0]}, {"block-jacobi"});
    if (planned(&Plan::method, "minres")) add({"minres"}, {"jacobi"});
    if (planned(&Plan::precond, "direct")) add({"gmres"}, {"direct"});
    return entrants;
}

struct Trial {
    Options options;
    Report report;
    std::string refusal;  // why it could not be set up
    bool solved = false;

    double seconds() const { return report.setup_seconds + report.solve_seconds; }
    // The solved by time, then the others by how far they got.
    auto order() const {
        const bool ran = refusal.empty() && std::isfinite(report.residual);
        return std::tuple(!solved, !ran, solved ? seconds() : ran ? report.residual : 0);
    }
};

template <class T>
Trial run_once(const Matrix<T>& A, const System<T>& system, const Options& options, double max_seconds) {
    Trial trial{options, {}, {}};
    Options limited = for_one_solve(options);
    limited.max_seconds = max_seconds;
    try {
        Vector<T> x = A.context().communicator().agree([&] { return Vector<T>(A.columns()); });
        if (system.x0) copy(*system.x0, x);
        trial.report = Solver<T>(A, limited, system.extras).solve(*system.b, x);
        trial.solved = trial.report.solved(A.rows().size() == A.columns().size());
    } catch (const Error& error) {
        if (!error.collective()) throw;
        trial.refusal = error.what();
    }
    return trial;
}

// Times are the slowest rank's, so all ranks decide alike.
template <class T>
std::vector<Trial> run_all(const Matrix<T>& A, const System<T>& system, const Options& given) {
    constexpr double first_limit = 60, least_limit = 0.25, times_the_best = 4, brief = 0.1;
    constexpr int runs_if_brief = 3;
    const std::vector<Options> entrants = choose_entrants(A, given);
    ProgressLine progress(A.context());
    double limit = given.max_seconds > 0 ? given.max_seconds : first_limit;
    std::vector<Trial> trials;
    for (const Options& options : entrants) {
        progress.show_share("trying " + options.method + " with " + options.precond,
                            static_cast<double>(trials.size()) / static_cast<double>(entrants.size()));
        Trial best = run_once(A, system, options, limit);
        // The first of all also warms the device up.
        const auto worth_another = [&](int runs) {
            return best.seconds() < brief ? runs < runs_if_brief
                                          : trials.empty() && runs < 2 && best.seconds() < 10 * brief;
        };
        for (int runs = 1; best.solved && worth_another(runs); ++runs) {
            const Trial again = run_once(A, system, options, limit);
            if (again.order() < best.order()) best = again;
        }
        if (best.solved) limit = lesser(limit, greater(least_limit, times_the_best * best.seconds()));
        trials.push_back(best);
    }
    std::ranges::stable_sort(trials, {}, &Trial::order);
    return trials;
}

Record record_of(const Trial& trial) {
    const Report& report = trial.report;
    Record record;
    record.add({{"options", flags_of(trial.options)}});
    if (!trial.refusal.empty()) {
        record.add({{"status", "refused"}, {"message", trial.refusal}});
        return record;
    }
    record.add({{"method", report.method},
                {"precond", report.precond},
                {"precision", report.precision},
                {"status", to_string(report.status)},
                {"iterations", report.iterations},
                {"residual", report.residual},
                {"setup_seconds", report.setup_seconds},
                {"solve_seconds", report.solve_seconds}});
    return record;
}

constexpr auto columns = "  {:>2}  {:<28}{:>10}{:>10}{:>10}{:>12}{:>10}  {}";

std::string text_of(const Trial& trial, std::size_t place) {
    const Report& report = trial.report;
    const bool chosen = trial.options.method == "auto" && !report.method.empty();
    const Plan plan =
        chosen ? Plan(report) : Plan{trial.options.method, trial.options.precond, trial.options.precision, ""};
    const std::string name = fmt::format("{}{} + {}{}", chosen ? "auto: " : "", plan.method, plan.precond,
                                         plan.precision == "mixed" ? ", mixed" : "");
    if (!trial.refusal.empty()) return fmt::format("  {:>2}  {:<28}{}\n", "-", name, trial.refusal);
    return fmt::format(columns, trial.solved ? std::to_string(place) : "-", name, describe_seconds(trial.seconds()),
                       describe_seconds(report.setup_seconds), describe_seconds(report.solve_seconds),
                       report.iterations, fmt::format("{:.1e}", report.residual), to_string(report.status)) +
           "\n";
}

template <class T>
Outcome race(const Source& source, const Options& options, Format format) {
    System<T> system = source.load<T>();
    const Matrix<T> A = source.assemble(std::move(system.entries), format);
    if (!system.b) multiply(A, known_solution<T>(A.columns()), system.b.emplace(A.rows()));
    const std::vector<Trial> trials = about(source.label(), [&] { return run_all(A, system, options); });

    Outcome outcome;
    outcome.text = source.describe(A, outcome.record) + line("device", describe_device(A.context()));
    outcome.record.add_device(A.context());
    const bool generated = source.rhs_origin().empty();
    if (generated) outcome.text += line("b", "none was given, so b = A x* for a pseudo-random x*");
    outcome.text += "\n" +
                    fmt::format(columns, "", "solver", "total", "set-up", "solve", "iterations", "residual", "status") +
                    "\n";
    std::vector<Record> records;
    for (const Trial& trial : trials) {
        records.push_back(record_of(trial));
        outcome.text += text_of(trial, records.size());
    }
    const bool won = trials[0].solved;
    const std::string winner = flags_of(trials[0].options);
    outcome.record.add({{"rhs", generated ? "generated" : source.rhs_origin()},
                        {"solvers", records},
                        {"winner", won ? Record::Value(winner) : nullptr}});
    outcome.text += "\n" + line("fastest", won ? winner : "none converged");
    outcome.status = won ? done : not_converged;
    return outcome;
}

}  // namespace

Outcome race_solvers(const Source& source, const Options& options, Format format) {
    return source.with_scalar([&]<class T>(T) { return race<T>(source, options, format); });
}

}  // namespace halosolve::cli
