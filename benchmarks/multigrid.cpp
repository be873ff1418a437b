// Set-up, solve and refresh with default options, beside the times that hypre and AmgX took on an H100.
//
//   bench_multigrid [--peers peers.tsv] [--phases] [PROBLEM...]
#include "multigrid.hpp"

#include <CLI/CLI.hpp>

#include "suite.hpp"

namespace halosolve::bench {
namespace {

struct Comparison {
    Ratios total, solve, step, small;
};

void print_phases(const char* label, const Report& report) {
    fmt::print("    {}:", label);
    for (const PhaseTime& phase : report.phases) fmt::print(" {} {:.2f};", phase.name, 1e3 * phase.seconds);
    fmt::print("\n");
}

void run(const std::vector<std::string>& problems, const Peers& peers, bool phases) {
    const Context context;
    const bool speaks = context.rank() == 0;
    if (speaks) {
        fmt::print("{}, {} ranks; times in ms; memory over the size of CSR, with the data for refreshes and without\n",
                   context.stream().device().name, context.ranks());
        fmt::print("{:30}{:>6}{:>9}{:>9}{:>9}{:>7}{:>7}{:>7}{:>7}{:>6}{:>6}\n", "problem", "iter", "set-up", "solve",
                   "refresh", "total", "solve", "step", "compl", "mem", "mem");
    }
    Comparison all;
    for (const std::string& name : problems) {
        TimedSystem system(gallery_problem(context, name));
        for (const bool coordinates : {true, false}) {
            if (!coordinates && !system.has_coordinates()) continue;
            const SolverTimes t = system.measure({}, coordinates, 4);
            const double lean = system.measure({.reuse = "rebuild"}, coordinates, 1).peak;
            const double total = peers.best(name, {"hypre_total_ms", "amgx_total_ms"}) / (t.setup + t.solve);
            const double solve = peers.best(name, {"hypre_solve_ms", "amgx_solve_ms"}) / t.solve;
            const double step = peers.best(name, {"hypre_total_ms", "amgx_step_ms"}) / (t.refresh + t.solve);
            if (!speaks) continue;
            fmt::print("{:30}{:6}{:9.2f}{:9.2f}{:9.2f}{:7.2f}{:7.2f}{:7.2f}{:7.2f}{:6.2f}{:6.2f}\n",
                       name + (coordinates ? "" : ", no coordinates"), t.report.iterations, t.setup, t.solve, t.refresh,
                       total, solve, step, t.report.operator_complexity, t.peak, lean);
            if (phases) print_phases("set-up", t.report), print_phases("refresh", t.after_refresh);
            if (!coordinates) continue;
            const bool small = std::count(small_problems.begin(), small_problems.end(), name) > 0;
            (small ? all.small : all.total).add(name, total);
            if (!small) all.solve.add(name, solve), all.step.add(name, step);
        }
    }
    all.total.print("set-up + solve, large");
    all.solve.print("solve, large");
    all.step.print("refresh + solve, large");
    all.small.print("set-up + solve, small");
}

}  // namespace
}  // namespace halosolve::bench

int main(int argc, char** argv) try {
    using namespace halosolve::bench;
    std::vector<std::string> problems = all_problems();
    std::string peers;
    bool phases = false;
    CLI::App app("Times the default solver beside multigrid's peers");
    app.add_option("--peers", peers, "The peers' times")->check(CLI::ExistingFile);
    app.add_flag("--phases", phases, "Also print where the time of set-up and refresh goes");
    app.add_option("problems", problems, "Such as diffusion:200; by default the whole suite");
    CLI11_PARSE(app, argc, argv);
    run(problems, Peers(peers), phases);
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
