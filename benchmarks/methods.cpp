// Iterations of each method with Jacobi on a folder of matrices, and what `auto` does, as a Markdown table.
//
//   bench_methods FOLDER
//
// b = A 1. A cell counts the iterations to ‖r‖ <= 1e-8 ‖b‖, out of 5,000, with * where the row-scaled test then fails.
#include <algorithm>
#include <set>

#include <fmt/core.h>

#include <halosolve/halosolve.hpp>
#include <halosolve/solvers/method.hpp>

namespace halosolve::bench {
namespace {

constexpr const char* methods[] = {"cg", "pipecg", "minres", "gmres", "bicgstab", "idr"};

template <class T>
std::string table_row(const Context& context, const std::filesystem::path& file) {
    const Matrix<T> A = read_matrix<T>(context, file);
    Vector<T> x(A.columns()), b(A.rows());
    fill(x, 1);
    multiply(A, x, b);
    const auto solve = [&](const Options& options) {
        fill(x, 0);
        return Solver(A, options).solve(b, x);
    };

    const std::string first = plan_solver(A, {.direct = "off"}).front().method;
    std::string row = fmt::format("| {} | {} |", file.stem().stem().string(), A.rows().size());
    for (const char* method : methods) {
        if (traits_of(method).hermitian && !traits_of(first).hermitian) {
            row += " |";
            continue;
        }
        const Report report = solve({.method = method, .max_iters = 5000, .restart = 50});
        const auto reached =
            std::find_if(report.history.begin(), report.history.end(), [](double r) { return r <= 1e-8; });
        row += report.residual <= 1e-8
                   ? fmt::format(" {}{} |", std::min<Offset>(report.iterations, reached - report.history.begin()),
                                 report.converged() ? "" : "*")
                   : " no |";
    }
    for (const char* direct : {"off", "auto"}) {
        const Report report = solve({.direct = direct});
        row += report.converged() ? fmt::format(" {}+{} {} |", report.method, report.precond, report.iterations)
                                  : fmt::format(" {} |", to_string(report.status));
    }
    return row;
}

void run(const std::filesystem::path& folder) {
    const Context context;
    const auto print = [&](const std::string& line) {
        if (context.rank() == 0) std::puts(line.c_str());
    };
    std::string header = "| matrix | rows |", rule = "|---|--:|";
    for (const char* method : methods) {
        header += fmt::format(" {} |", method);
        rule += "--:|";
    }
    print(header + " `auto`, direct off | `auto` |\n" + rule + "---|---|");
    for (const std::filesystem::path& file :
         std::set<std::filesystem::path>(std::filesystem::directory_iterator(folder), {})) {
        if (file.string().find(".mtx") == std::string::npos) continue;
        const bool complex = find_system(context, file).A.complex;
        print(complex ? table_row<Complex<double>>(context, file) : table_row<double>(context, file));
    }
}

}  // namespace
}  // namespace halosolve::bench

int main(int argc, char** argv) try {
    halosolve::bench::run(argc > 1 ? argv[1] : ".");
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
