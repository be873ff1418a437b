// The solvers on the outside collection of real systems, on 1 and 3 ranks.
#include <halosolve/halosolve.hpp>

#include "support/matrices.hpp"
#include "support/table.hpp"

namespace halosolve::test {
namespace {

// ‖b - A x‖ / ‖b‖ from the matrix's entries, by a plain loop in long double.
template <class T>
double independent_residual(const Matrix<T>& A, const Vector<T>& b, const Vector<T>& x) {
    const HostRows<T> rows = A.to_host();
    const std::vector<T> whole = collect(x), mine = b.to_host();
    double squares = 0;
    for (std::size_t i = 0; i < mine.size(); ++i) {
        Exact r = exact(mine[i]);
        for (Offset e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e)
            r -= exact(rows.values[e]) * exact(whole[rows.columns[e]]);
        squares += static_cast<double>(std::norm(r));
    }
    return std::sqrt(context().communicator().sum(squares)) / nrm2(b);
}

template <class T>
struct Problem {
    Matrix<T> A;
    Vector<T> x{A.columns()}, b{A.rows()};

    void set_solution(const std::vector<T>& solution) { multiply(A, distribute(A.columns(), solution), b); }

    Report solve(const Options& options) {
        fill(x, 0);
        Report report = Solver(A, options).solve(b, x);
        // Near the rounding floor, a residual in double is itself a little off.
        if (report.converged()) {
            EXPECT_LE(independent_residual(A, b, x), 2 * options.rtol);
        }
        return report;
    }
};

class RealMatrices : public testing::Test {
protected:
    void SetUp() override {
        if (context().ranks() % 2 == 0) GTEST_SKIP() << "these run on 1 and 3 ranks";
        if (!index_) GTEST_SKIP() << "no matrices/index.tsv in HALOSOLVE_SHARED";
    }

    // Calls check(problem, its row of the index) for each.
    template <class Check>
    void for_each_matrix(Check check) {
        std::vector<TableRow> table = read_table(*index_);
        EXPECT_EQ(table.size(), 31);
        for (TableRow& row : table) {
            SCOPED_TRACE(row["name"]);
            const std::filesystem::path file = index_->parent_path() / (row["name"] + ".mtx.gz");
            if (row["class"] == "complex") {
                check(Problem<Complex<double>>{read_matrix<Complex<double>>(context(), file)}, row);
            } else {
                check(Problem<double>{read_matrix<double>(context(), file)}, row);
            }
        }
    }

private:
    std::optional<std::filesystem::path> index_ = shared_file("matrices/index.tsv");
};

TEST_F(RealMatrices, DefaultsSolveAllAndMostWithoutTheDirectSolve) {
    int iteratively = 0;
    for_each_matrix([&]<class T>(Problem<T> problem, TableRow& /*row*/) {
        problem.set_solution(random_values<T>(problem.A.rows().size(), 1));
        const Report report = problem.solve({});
        EXPECT_TRUE(report.converged()) << report.message;
        iteratively +=
            report.precond != "direct" || problem.solve({.max_iters = 12000, .direct = "off"}).converged() ? 1 : 0;

        fill(problem.b, 1);
        const Report loaded = problem.solve({});
        EXPECT_THAT(loaded.status, testing::AnyOf(Status::converged, Status::rounding_floor)) << loaded.message;
    });
    EXPECT_GE(iteratively, 26);
}

TEST_F(RealMatrices, EachMethodWithJacobiKeepsUpWithSciPy) {
    if (context().ranks() > 1) GTEST_SKIP() << "Jacobi's iterations do not depend on the ranks";
    for_each_matrix([&]<class T>(Problem<T> problem, TableRow& row) {
        problem.set_solution(std::vector<T>(problem.A.rows().size(), T{1}));
        for (const auto& [method, column] :
             {std::pair("cg", "cg_jacobi"), {"gmres", "gmres50_jacobi"}, {"bicgstab", "bicgstab_jacobi"}}) {
            if (row[column] == "-" || row[column] == "fail") continue;
            const Offset allowed = std::stoi(row[column]) * 3 / 2 + 5;
            EXPECT_LE(
                problem.solve({.method = method, .precond = "jacobi", .max_iters = allowed, .restart = 50}).residual,
                1e-8)
                << method;
        }
    });
}

}  // namespace
}  // namespace halosolve::test
