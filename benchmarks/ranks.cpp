// What several ranks cost. docs/scaling.md has the results.
//
//   mpirun -n N bench_ranks solve [--apart TRANSPORT...] [--problems PROBLEM...]
//   mpirun -n N bench_ranks overlap [--apart TRANSPORT...] [--problems PROBLEM...]
//   mpirun -n N bench_ranks flat [--side CELLS]
#include <CLI/CLI.hpp>
#include <sys/resource.h>

#include <halosolve/halo/transport.hpp>

#include "multigrid.hpp"
#include "suite.hpp"

namespace halosolve::bench {
namespace {

using Names = std::vector<std::string>;

template <class... Args>
void say(const Context& context, fmt::format_string<Args...> format, Args&&... args) {
    if (context.rank() == 0) fmt::print(format, std::forward<Args>(args)...);
    std::fflush(stdout);
}

Communication forcing(const std::string& transport) {
    return {.transport =
                static_cast<TransportKind>(std::ranges::find(transport_names, transport) - transport_names.begin())};
}

// The same rows in a context with other settings.
void rehouse(GalleryProblem& problem, const Communication& settings) {
    problem.rows = Partition::from_local_size(Context(MPI_COMM_WORLD, DeviceChoice::automatic, settings),
                                              problem.rows.local_size());
}

// With default options, and then unmerged on each transport.
void time_solves(const Context& context, const Names& problems, const Names& transports) {
    say(context, "{:16}{:>8}{:>10}{:>6}{:>10}{:>10}{:>10}  (ms)\n", "problem", "solving", "transport", "iter", "set-up",
        "solve", "refresh");
    for (const std::string& name : problems) {
        GalleryProblem problem = gallery_problem(context, name);
        const auto time = [&](const char* merge, int runs) {
            const SolverTimes t = TimedSystem(problem).measure({.merge = merge}, true, runs);
            problem.rows.context().stream().trim();
            say(context, "{:16}{:8}{:>10}{:6}{:10.2f}{:10.2f}{:10.2f}\n", name, t.report.solving_ranks,
                t.report.transport, t.report.iterations, t.setup, t.solve, t.refresh);
        };
        time("auto", 3);
        for (const std::string& transport : transports) {
            rehouse(problem, forcing(transport));
            time("off", 2);
        }
    }
}

struct StepTimes {
    double local, whole;  // µs: the kernel of the local part alone, and with the exchange and the halo part
};

// Of a product, and of a Jacobi step.
std::array<StepTimes, 2> time_steps(GalleryProblem& problem, const Communication& settings) {
    rehouse(problem, settings);
    const Context& context = problem.rows.context();
    const Matrix<double> A(problem.rows, CsrRows<double>(problem.entries));
    const Vector<double> x(problem.rows, problem.b);
    Vector<double> d(problem.rows), y(problem.rows);
    get_diagonal(A, d);
    const auto time = [&](auto work) { return microseconds(context, work, 0.02); };
    return {{{time([&] { gemv<double>(1, A.local(), x, 0, y, y); }), time([&] { multiply(A, x, y); })},
             {time([&] { jacobi(A.local(), d, d, x, 1.0, y); }), time([&] { jacobi_step(A, d, d, x, 1.0, y); })}}};
}

// What overlap saves, as a share of the most that it can: the shorter of the delay and the local kernel.
void time_overlap(const Context& context, const Names& problems, const Names& transports) {
    say(context, "{:16}{:>10}{:>9}{:>9}{:>9}{:>9}{:>9}{:>8}  (us)\n", "problem", "transport", "step", "delay", "local",
        "off", "on", "hidden");
    for (const std::string& name : problems) {
        GalleryProblem problem = gallery_problem(context, name);
        const auto compare = [&](const std::string& transport, double delay) {
            Communication settings = forcing(transport);
            settings.delay_seconds = 1e-6 * delay;
            const auto on = time_steps(problem, settings);
            settings.overlap = false;
            const auto off = time_steps(problem, settings);
            for (const int k : {0, 1}) {
                const double hidden = (off[k].whole - on[k].whole) / std::min(delay, on[k].local);
                say(context, "{:16}{:>10}{:>9}{:9.0f}{:9.0f}{:9.0f}{:9.0f}{:>8}\n", name, transport,
                    k == 0 ? "product" : "jacobi", delay, on[k].local, off[k].whole, on[k].whole,
                    delay > 0 ? fmt::format("{:.0f}%", 100 * hidden) : "");
            }
            return on[0].local;
        };
        double local = 0;
        for (const std::string& transport : transports) local = compare(transport, 0);
        for (const double share : {0.5, 1.0, 2.0}) compare(transports.at(0), share * local);
    }
}

// Poisson's equation on a cube for each rank, in a line, so that an inner rank's share never changes.
GalleryProblem cubes_in_a_line(const Context& context, GlobalIndex side) {
    GalleryProblem problem{Partition::from_local_size(context, side * side * side), {}, {}, 1, {}};
    for (GlobalIndex i = problem.rows.first(); i < problem.rows.last(); ++i) {
        const GlobalIndex x = i % side, y = i / side % side, plane = side * side;
        const std::pair<bool, GlobalIndex> steps[] = {{i >= plane, -plane},
                                                      {y > 0, -side},
                                                      {x > 0, -1},
                                                      {true, 0},
                                                      {x + 1 < side, 1},
                                                      {y + 1 < side, side},
                                                      {i + plane < problem.rows.size(), plane}};
        for (const auto& [inside, step] : steps) {
            if (!inside) continue;
            problem.entries.columns.push_back(i + step);
            problem.entries.values.push_back(step == 0 ? 6 : -1);
        }
        problem.entries.offsets.push_back(std::ssize(problem.entries.values));
        problem.b.push_back(hashed_uniform(i, 0));
    }
    return problem;
}

double resident_megabytes() {
    rusage use{};
    getrusage(RUSAGE_SELF, &use);
    return 1.024e-3 * static_cast<double>(use.ru_maxrss);
}

// Of the rank with most.
void count_set_up(const Context& context, int side) {
    const Communicator& communicator = context.communicator();
    const GalleryProblem problem = cubes_in_a_line(context, side);
    const double resident = resident_megabytes();
    const Matrix<double> A(problem.rows, CsrRows<double>(problem.entries));
    const double assembly = communicator.max(static_cast<double>(communicator.traffic().messages));
    Solver solver(A, {.precond = "amg", .merge = "off", .timeline = "on"});
    const double peak = communicator.max(1e-6 * static_cast<double>(context.stream().memory_use().peak_bytes));
    const double grown = communicator.max(resident_megabytes() - resident);
    Vector<double> x(problem.rows);
    const Report report = solver.solve(Vector<double>(problem.rows, problem.b), x);
    const TimelinePhase &setup = report.timeline[0], &solve = report.timeline[1];
    const auto each = [&](Offset count) { return static_cast<double>(count) / static_cast<double>(report.iterations); };
    say(context,
        "{} ranks, {} levels: peak {:.1f} MB, resident +{:.1f} MB; messages: assembly {}, set-up {} ({:.2f} MB, {} "
        "reductions); "
        "each of {} iterations {:.1f} ({:.1f} kB, {:.1f} reductions)\n",
        context.ranks(), report.levels.size(), peak, grown, assembly, setup.messages,
        1e-6 * static_cast<double>(setup.bytes), setup.reductions, report.iterations, each(solve.messages),
        1e-3 * each(solve.bytes), each(solve.reductions));
}

}  // namespace
}  // namespace halosolve::bench

int main(int argc, char** argv) try {
    using namespace halosolve::bench;
    std::string what;
    Names problems = large_problems, transports;
    int side = 48;
    CLI::App app("Measures what several ranks cost");
    app.add_option("what", what)->required()->check(CLI::IsMember({"solve", "overlap", "flat"}));
    app.add_option("--problems", problems, "Such as diffusion:200; by default the large ones");
    app.add_option("--apart", transports, "The transports to time unmerged")
        ->check(CLI::IsMember(Names(halosolve::transport_names.begin(), halosolve::transport_names.end())));
    app.add_option("--side", side, "The cells along a rank's cube");
    CLI11_PARSE(app, argc, argv);
    const halosolve::Context context;
    if (what == "solve") time_solves(context, problems, transports);
    if (what == "overlap") time_overlap(context, problems, transports.empty() ? Names{"auto"} : transports);
    if (what == "flat") count_set_up(context, side);
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
