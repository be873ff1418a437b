#include <algorithm>
#include <limits>
#include <memory>

#include <fmt/core.h>

#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/distribution/timing.hpp>
#include <halosolve/io/write.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/solvers/option_list.hpp>
#include <halosolve/solvers/solver.hpp>

#include "command.hpp"
#include "known_solution.hpp"
#include "page/report_page.hpp"
#include "progress_line.hpp"
#include "report_text.hpp"
#include "source.hpp"

namespace halosolve::cli {
namespace {

struct SolveFlags {
    SourceFlags source;
    Options options;
    std::vector<const OptionInfo*> given;  // as flags, which override those of a dump
    Format format = Format::automatic;
    std::string output, page;
    std::vector<std::string> words;  // of the command line
    int repeat = 0;                  // 0 if not given: one run, and no refresh
};

// The fastest of the runs.
struct Times {
    static constexpr double never = std::numeric_limits<double>::infinity();
    double read = 0, setup = never, solve = never, refresh = never;
};

template <class T>
double error_against_known(const Vector<T>& x) {
    Vector<T> difference = known_solution<T>(x.partition());
    const double size = nrm2(difference);
    axpy(T{-1}, x, difference);
    return size > 0 ? nrm2(difference) / size : 0;
}

template <class T>
bool all_finite(const Vector<T>& x) {
    const std::vector<T> values = x.to_host();
    const bool finite = std::all_of(values.begin(), values.end(), [](T value) { return is_finite(value); });
    return x.partition().context().communicator().sum(finite ? 0 : 1) == 0;
}

Options options_for(const SolveFlags& flags, const Source& source) {
    Options options = source.dump() ? source.dump()->options() : flags.options;
    for (const OptionInfo* option : flags.given) option->set(options, option->get(flags.options));
    return flags.repeat == 0 ? for_one_solve(options) : options;
}

// Sets up and solves from scratch, as often as asked. Returns x, and gives the outcome its heading.
template <class T>
Vector<T> run_solves(const SolveFlags& flags, const Source& source, System<T> system, Report& report, Times& times,
                     Sparsity& picture, Outcome& outcome) {
    const Context context = system.entries.rows().context();
    std::optional<Vector<T>> x;
    Options options = options_for(flags, source);
    const ProgressLine progress(context, options);
    for (int run = 0;; ++run) {
        std::optional<Matrix<T>> A;
        std::optional<Solver<T>> solver;
        const double assembly = time_seconds(context, [&] { A.emplace(system.entries.assemble(flags.format)); });
        if (flags.repeat == 0) system.entries.clear();
        solver.emplace(*A, options, system.extras);

        context.communicator().agree([&] {
            x.reset();
            x.emplace(A->columns());
        });
        if (system.x0) copy(*system.x0, *x);
        if (!system.b) multiply(*A, known_solution<T>(A->columns()), system.b.emplace(A->rows()));
        report = solver->solve(*system.b, *x);
        times.setup = std::min(times.setup, assembly + report.setup_seconds);
        times.solve = std::min(times.solve, report.solve_seconds);

        if (flags.repeat > 0) {
            const auto refresh = [&] {
                A->update_values(system.entries.values());
                solver->refresh();
            };
            times.refresh = std::min(times.refresh, time_seconds(context, refresh));
        }
        if (run + 1 >= flags.repeat) {
            outcome.text = source.describe(*A, outcome.record);
            if (!flags.page.empty()) picture = sparsity(*A, sparsity_cells);
            return std::move(*x);
        }
    }
}

void add_times(const Times& times, int repeat, Outcome& outcome) {
    outcome.record.add({{"read_seconds", times.read}, {"setup_seconds", times.setup}, {"solve_seconds", times.solve}});
    std::string text = fmt::format("read {}, set-up {}, solve {}", describe_seconds(times.read),
                                   describe_seconds(times.setup), describe_seconds(times.solve));
    if (repeat > 0) {
        outcome.record.add({{"refresh_seconds", times.refresh}, {"repeat", repeat}});
        text += fmt::format(", refresh {} (fastest of {})", describe_seconds(times.refresh), repeat);
    }
    outcome.text += line("time", text);
}

template <class T>
void write_solution(const std::string& path, const Vector<T>& x, Outcome& outcome) {
    if (path.empty()) return;
    const bool written = all_finite(x);
    if (written) write_vector(path, x, outcome.record.json());
    outcome.record.add({{"output", written ? Record::Value(path) : nullptr}});
    outcome.text += line("x", written ? "written to " + path : "not written, since it is not finite");
}

template <class T>
Outcome solve_as(const Context& context, const SolveFlags& flags, const Source& source, Times times) {
    std::optional<System<T>> system;
    times.read += time_seconds(context, [&] {
        system.emplace(source.load<T>());
        about(source.label(), [&] { system->entries.upload(); });
    });
    const bool square = system->entries.rows().size() == system->entries.columns().size();
    Outcome outcome;
    Report report;
    Sparsity picture{};
    const Vector<T> x = about(
        source.label(), [&] { return run_solves(flags, source, std::move(*system), report, times, picture, outcome); });

    if (source.dump()) {
        outcome.record.add({{"replay", source.dump()->summary()}});
        outcome.text += line("replay", source.dump()->summary());
    }
    add_report(report, square, outcome);
    if (source.rhs_origin().empty()) {
        const double error = error_against_known(x);
        outcome.record.add({{"rhs", "generated"}, {"error", error}});
        outcome.text +=
            line("error", fmt::format("{:.2e} against x*; no b was given, so b = A x* for a pseudo-random x*", error));
    } else {
        outcome.record.add({{"rhs", source.rhs_origin()}});
    }
    outcome.record.add_device(context);
    outcome.text += line("device", describe_device(context));
    add_ranks(report, outcome);
    add_times(times, flags.repeat, outcome);
    add_timeline(report.timeline, outcome);

    write_solution(flags.output, x, outcome);
    if (!flags.page.empty()) {
        const Options options = agreed_options(context.communicator(), options_for(flags, source));
        write_page(context, flags.page,
                   {source.label(), flags.words, options, report, picture, times.read, times.setup, times.solve},
                   outcome);
    }
    outcome.record.add({{"history", report.history}});  // too long for the file's metadata
    return outcome;
}

Outcome solve(const Context& context, const SolveFlags& flags) {
    context.communicator().agree([&] { validate(flags.options); });
    std::optional<Source> source;
    Times times;
    times.read = time_seconds(context, [&] { source.emplace(context, flags.source); });
    if (!flags.output.empty()) check_output(context, flags.output, source->files());
    if (!flags.page.empty()) check_page(context, flags.page, flags.output, source->files());
    return source->with_scalar([&]<class T>(T) { return solve_as<T>(context, flags, *source, times); });
}

}  // namespace

Command solve_command(const std::vector<std::string>& words) {
    const auto flags = std::make_shared<SolveFlags>();
    flags->words = words;
    flags->source.with_vectors = true;
    flags->source.read.triangle = Triangle::ask;
    Command command{"solve", "Solve A x = b", {}, [flags](const Context& context) { return solve(context, *flags); }};
    add_source_flags(command.flags, flags->source);
    command.flags.push_back(text_flag("-o,--output", "FILE", "Where to write x, with the report", flags->output));
    command.flags.push_back(text_flag("--report", "FILE", "Where to write an HTML page about the solve", flags->page));
    add_solver_flags(command.flags, flags->options, &flags->given);
    command.flags.push_back(format_flag(flags->format));
    command.flags.push_back(
        count_flag("--repeat", "Set up and solve N times, report the fastest, and time a refresh", flags->repeat));
    return command;
}

}  // namespace halosolve::cli
