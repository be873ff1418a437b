// The product, assembly and the Krylov methods on one GPU, beside cuSPARSE and cuBLAS in the same run.
//
//   bench_gpu [--peers peers.tsv] [PROBLEM...]
//
// peers.tsv adds the times that AmgX and hypre took on an H100.
#include <algorithm>

#include <CLI/CLI.hpp>

#include <halosolve/distribution/timing.hpp>
#include <halosolve/halosolve.hpp>
#include <halosolve/io/gallery.hpp>

#include "suite.hpp"
#include "vendor_solvers.hpp"

namespace halosolve::bench {
namespace {

struct Timings {
    double product = 0, csr = INFINITY, sell = 0;
    double cg = NAN, vendor_cg = NAN;
    Offset iterations = 0, mixed_iterations = 0;
    double mixed_solve = NAN, vendor_solve = NAN;  // whole solves
    double bicgstab = NAN, gmres = NAN, vendor_gmres = NAN;
    double packing = 0, update = 0, peak = 0;
};

double relative_difference(const Vector<double>& x, Vector<double>& y) {
    axpy(-1, x, y);
    return nrm2(y) / nrm2(x);
}

Timings measure(const Context& context, const std::string& name) {
    const Stream& stream = context.stream();
    const GalleryProblem problem = gallery_problem(context, name);
    const HostRows<double>& rows = problem.entries;
    const Index n = problem.rows.local_size();
    const PlainCsr<double> csr{
        n, n, {rows.offsets.begin(), rows.offsets.end()}, {rows.columns.begin(), rows.columns.end()}, rows.values};
    Timings t;

    const Offset before = stream.memory_use().bytes;
    stream.reset_peak();
    Matrix<double> A(problem.rows, rows);
    t.peak = static_cast<double>(stream.memory_use().peak_bytes - before) /
             static_cast<double>(12 * A.nonzeros() + Offset{8} * n);
    {
        const Buffer<Index> offsets(stream, csr.offsets), indices(stream, csr.indices);
        const Buffer<double> values(stream, csr.values);
        t.packing = microseconds(context, [&] {
            Matrix<double>(problem.rows, CsrRows<double>{offsets, indices, values});
        });
        t.update = microseconds(context, [&] { A.update_values(values); });
    }

    const Vector<double> b(problem.rows, problem.b);
    Vector<double> ours(problem.rows), theirs(problem.rows);
    t.product = microseconds(context, [&] { multiply(A, b, ours); });
    CusparseKernel best_csr{};
    for (const auto kernel :
         {CusparseKernel::csr_algorithm_1, CusparseKernel::csr_algorithm_2, CusparseKernel::sliced_ell}) {
        const double time = microseconds(context, CusparseProduct<double>(csr, kernel, b, theirs));
        if (!(relative_difference(ours, theirs) < 1e-13)) throw Error(Cause::system, name + ": the products differ");
        if (kernel == CusparseKernel::sliced_ell) {
            t.sell = time;
        } else if (time < t.csr) {
            t.csr = time;
            best_csr = kernel;
        }
    }

    // Ours are whole solves, with their start and their final check. The faster of two counts.
    const auto solve = [&](const Options& options) {
        Solver solver(A, options);
        std::pair<double, Offset> best{INFINITY, 0};
        for (int repeat = 0; repeat < 2; ++repeat) {
            fill(ours, 0);
            const Report report = solver.solve(b, ours);
            if (!report.converged() && report.iterations < options.max_iters)
                throw Error(Cause::system, name + ": " + report.message);
            const double given_up = report.attempts.size() > 1 ? report.setup_seconds : 0;
            best = std::min(best, {1e6 * (report.solve_seconds + given_up), report.iterations});
            if (given_up > 0) break;  // the solver would now start from its second attempt
        }
        return best;
    };
    const auto per_iteration = [](std::pair<double, Offset> run) {
        return run.first / static_cast<double>(run.second);
    };
    VendorSolvers vendor(stream, csr, best_csr, problem.b);
    if (plan_solver(A).front().method != "cg") {
        t.bicgstab = per_iteration(solve({.method = "bicgstab"}));
        t.gmres = per_iteration(solve({.method = "gmres", .max_iters = 150}));
        t.vendor_gmres = microseconds(context, [&] { vendor.gmres_cycle(30); }) / 30;
        return t;
    }
    const auto in_double = solve({.method = "cg"});
    t.cg = per_iteration(in_double);
    t.iterations = in_double.second;
    std::tie(t.mixed_solve, t.mixed_iterations) = solve({.method = "cg", .precision = "mixed"});
    vendor.cg(0.9);  // to warm up
    Offset iterations = 0;
    t.vendor_solve = 1e6 * time_seconds(context, [&] { iterations = vendor.cg(1e-8); });
    t.vendor_cg = per_iteration({t.vendor_solve, iterations});
    return t;
}

int run(int argc, char** argv) {
    std::vector<std::string> problems = all_problems();
    std::string peers_file;
    CLI::App app("The product, CG and assembly beside cuSPARSE and cuBLAS");
    app.add_option("problems", problems, "Gallery problems; the whole suite by default");
    app.add_option("--peers", peers_file, "A table of AmgX's and hypre's times")->check(CLI::ExistingFile);
    CLI11_PARSE(app, argc, argv);
    const Peers peers(peers_file);

    const Context context(MPI_COMM_SELF, DeviceChoice::gpu);
    fmt::print("{}; times in us; packing and update in cuSPARSE's faster products; peak memory in CSR sizes\n",
               context.stream().device().name);
    fmt::print("{:15}{:>8}{:>8}{:>8}{:>6} |{:>8}{:>8}{:>8}{:>6}{:>6} |{:>8}{:>6}{:>7}{:>6}\n", "problem", "product",
               "CSR", "SELL", "ratio", "CG", "vendor", "peers", "ratio", "its", "packing", "", "update", "peak");
    Ratios product, large_cg, small_cg, mixed;
    std::string solves;
    for (const std::string& name : problems) {
        const Timings t = measure(context, name);
        const double cusparse = std::min(t.csr, t.sell), peer = peers.best(name, {"amgx_cg_us", "hypre_cg_us"});
        const double cg_ratio = std::fmin(t.vendor_cg, peer) / t.cg;
        fmt::print(
            "{:15}{:8.1f}{:8.1f}{:8.1f}{:6.2f} |{:>8.1f}{:>8.1f}{:>8.1f}{:>6.2f}{:6} |{:8.0f}{:6.1f}{:7.1f}{:6.2f}\n",
            name, t.product, t.csr, t.sell, cusparse / t.product, t.cg, t.vendor_cg, peer, cg_ratio, t.iterations,
            t.packing, t.packing / cusparse, t.update / cusparse, t.peak);
        std::fflush(stdout);
        const bool small = std::find(small_problems.begin(), small_problems.end(), name) != small_problems.end();
        if (!small) product.add(name, cusparse / t.product);
        (small ? small_cg : large_cg).add(name, cg_ratio);
        if (!small) mixed.add(name, t.vendor_solve / t.mixed_solve);
        solves +=
            t.iterations > 0
                ? fmt::format("{:15} mixed CG {:7.1f} ms in {} iterations; vendor CG {:7.1f} ms; {:.2f}x\n", name,
                              t.mixed_solve / 1e3, t.mixed_iterations, t.vendor_solve / 1e3,
                              t.vendor_solve / t.mixed_solve)
                : fmt::format(
                      "{:15} an iteration of BiCGStab {:.1f} us; of GMRES(30) {:.1f} us, vendor {:.1f} us; {:.2f}x\n",
                      name, t.bicgstab, t.gmres, t.vendor_gmres, t.vendor_gmres / t.gmres);
    }
    fmt::print("{}", solves);
    mixed.print("mixed CG to the solution, large problems");
    product.print("product, large problems");
    large_cg.print("CG iteration, large problems");
    small_cg.print("CG iteration, small problems");
    return 0;
}

}  // namespace
}  // namespace halosolve::bench

int main(int argc, char** argv) try { return halosolve::bench::run(argc, argv); } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
