// The direct solve, judged by residuals and by known solutions.
#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/io/read.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/solvers/preconditioner.hpp>
#include <halosolve/solvers/preconditioners/direct.hpp>

#include "support/graphs.hpp"
#include "support/table.hpp"

namespace halosolve::test {
namespace {

template <class T>
std::unique_ptr<Preconditioner<T>> direct(const Matrix<T>& A, const Options& options = {}) {
    return make_preconditioner<T>("direct", {A, options, false});
}

struct Outcome {
    double residual;         // ‖r‖ / ‖b‖
    double scaled_residual;  // the same, with each row divided by its largest entry
    double error, growth;    // ‖x - x*‖ and ‖x‖, over ‖x*‖
};

// Steps of iterative refinement on A x = A x*, for a random x*.
template <class T>
Outcome refine(const Matrix<T>& A, Preconditioner<T>& M, int steps) {
    const Partition& rows = A.rows();
    const Vector<T> solution = distribute(rows, random_values<T>(rows.size(), 1));
    Vector<T> b(rows), x(rows), r(rows), z(rows);
    multiply(A, solution, b);
    copy(b, r);
    for (int step = 0; step < steps; ++step) {
        M.apply(r, z);
        axpy(T{1}, z, x);
        copy(b, r);
        multiply(T{-1}, A, x, T{1}, r);
    }
    Vector<Real<T>> largest(rows);
    row_maxima(A, largest);
    const auto scaled_norm = [&](const Vector<T>& v) {
        const std::vector<Real<T>> scales = largest.to_host();
        std::vector<T> mine = v.to_host();
        for (std::size_t i = 0; i < mine.size(); ++i) mine[i] = scales[i] > 0 ? mine[i] / scales[i] : mine[i];
        return nrm2(Vector<T>(rows, mine));
    };
    const double size = nrm2(x), wanted = nrm2(solution);
    axpy(T{-1}, solution, x);
    return {nrm2(r) / nrm2(b), scaled_norm(r) / scaled_norm(b), nrm2(x) / wanted, size / wanted};
}

// The Neumann Laplacian on a box of points, from row `first` on.
template <class T>
void add_box(Graph<T>& graph, int first, int nx, int ny, int nz, double weight) {
    for (int i = 0; i < nx * ny * nz; ++i) {
        if (i % nx > 0) graph.join(first + i, first + i - 1, weight);
        if (i / nx % ny > 0) graph.join(first + i, first + i - nx, weight);
        if (i >= nx * ny) graph.join(first + i, first + i - nx * ny, weight);
    }
}

template <class T>
class DirectSolves : public testing::Test {};
TYPED_TEST_SUITE(DirectSolves, Scalars);

TYPED_TEST(DirectSolves, PivotScaleAndFollowUpdates) {
    using T = TypeParam;
    constexpr int n = 150;
    for (const int strong : {0, 7}) {  // the dominant entries lie on the diagonal, or off it
        Pattern pattern{"band", n, n};
        for (int i = 0; i < n; ++i) {
            for (const int offset : {strong, 1, 40, 93}) pattern.positions.push_back({i, (i + offset) % n});
        }
        const auto values = [&](unsigned seed) {
            std::vector<T> v = random_values<T>(4 * n, seed);
            for (int e = 0; e < 4 * n; ++e) {
                v[e] = (e % 4 == 0 ? v[e] + T{7} : v[e]) * static_cast<Real<T>>(std::pow(1e12, e / 4 % 3 - 1));
            }
            return v;
        };
        for (const Partition& rows : partitions(n)) {
            Matrix<T> A = make_matrix(rows, pattern, values(1));
            const auto M = direct(A);
            EXPECT_LT(refine(A, *M, 1).error, 100 * std::numeric_limits<Real<T>>::epsilon());
            const HostRows<T> updated = owned_rows(rows, pattern, values(2));
            A.update_values(updated.values);
            M->refresh();
            EXPECT_LT(refine(A, *M, 1).error, 100 * std::numeric_limits<Real<T>>::epsilon());
        }
    }
}

TYPED_TEST(DirectSolves, SolveConsistentSingularSystems) {
    using T = TypeParam;
    for (const double weight : {1.0, -0.37}) {
        Graph<T> one(1600), several(1700), few(5);
        add_box(one, 0, 40, 40, 1, weight);
        add_box(several, 0, 30, 30, 1, weight);
        add_box(several, 901, 6, 6, 6, weight);  // row 900 is empty
        add_box(several, 1117, 483, 1, 1, weight);
        for (int i = 1600; i < 1700; i += 2) several.join(i, i + 1, weight);
        few.join(1, 3, weight);
        for (const Graph<T>* graph : {&one, &several, &few}) {
            const Matrix<T> A = graph->matrix(Partition::equal(context(), graph->pattern.rows));
            const Outcome outcome = refine(A, *direct(A), 2);
            EXPECT_LT(outcome.residual, 100 * std::numeric_limits<Real<T>>::epsilon()) << A.rows().size();
            EXPECT_LT(outcome.growth, 10) << A.rows().size();
        }
    }
}

// [L Bᵀ; B 0], where B ties pairs of unknowns together and, in one dense row, fixes the sum of all.
TYPED_TEST(DirectSolves, KeepADenseConstraintFromFillingTheFactors) {
    using T = TypeParam;
    constexpr int points = 3600, ties = 400, n = points + ties + 1;
    Graph<T> graph(n);
    add_box(graph, 0, 60, 60, 1, 1);
    const auto constrain = [&](int row, int point, double weight) {
        graph.add(row, point, weight);
        graph.add(point, row, weight);
    };
    for (int i = 0; i < points; ++i) constrain(points, i, 1);
    for (int k = 0; k < ties; ++k) {
        constrain(points + 1 + k, 9 * k, 1);
        constrain(points + 1 + k, 9 * k + 1, -1);
    }
    const Matrix<T> A = graph.matrix(Partition::equal(context(), n));
    const Outcome outcome = refine(A, *direct(A, {.direct_mb = 30}), 2);  // dense factors would take over 100
    EXPECT_LT(outcome.error, 1000 * std::numeric_limits<Real<T>>::epsilon());
}

TEST(DirectSolve, KeepsTheMeanOfANearlySingularSystem) {
    Graph<double> graph(900);
    add_box(graph, 0, 30, 30, 1, 1);
    for (int i = 0; i < 900; ++i) graph.add(i, i, 1e-12);
    const Matrix<double> A = graph.matrix(Partition::equal(context(), 900));
    EXPECT_LT(refine(A, *direct(A), 1).error, 1e-3);
}

TEST(DirectSolve, TakesTheSmallestSystems) {
    for (const int n : {0, 1}) {
        const Partition rows = Partition::equal(context(), n);
        Graph<double> graph(n);
        if (n > 0) graph.add(0, 0, 4);
        const Matrix<double> A = graph.matrix(rows);
        Vector<double> x(rows);
        direct(A)->apply(distribute(rows, std::vector<double>(n, 2)), x);
        EXPECT_EQ(x.to_host(), std::vector<double>(x.size(), 0.5));
    }
}

TEST(DirectSolve, RefusesWhatIsTooLargeOrNotFinite) {
    EXPECT_FALSE(direct_solve_may_fit(1000000, 6940000, {}));
    EXPECT_TRUE(direct_solve_may_fit(1000000, 3000000, {}));
    EXPECT_FALSE(direct_solve_may_fit(1, 1, {.direct_mb = 0}));

    constexpr int n = 24 * 24 * 24;
    Graph<double> graph(n);
    add_box(graph, 0, 24, 24, 24, 1);
    const Matrix<double> A = graph.matrix(Partition::equal(context(), n));
    EXPECT_TRUE(direct_solve_may_fit(n, A.nonzeros(), {.direct_mb = 30}));
    EXPECT_THAT([&] { direct(A, {.direct_mb = 1}); }, fails_with("more than the 1 MB that direct-mb allows"));
    EXPECT_THAT([&] { direct(A, {.direct_mb = 30}); }, fails_with("direct-mb"));

    graph.add(n - 1, n - 2, std::nan(""));
    const Matrix<double> broken = graph.matrix(A.rows());
    EXPECT_THAT([&] { direct(broken); }, fails_with("row 13823 and column 13822 is not finite"));
}

template <class T>
void expect_solved(const std::filesystem::path& file) {
    const Matrix<T> A = read_matrix<T>(context(), file);
    const Outcome outcome = refine(A, *direct(A), 2);
    EXPECT_LT(outcome.residual, 1e-13);
    EXPECT_LT(outcome.scaled_residual, 1e-13);
}

TEST(DirectSolve, SolvesTheRealMatricesInTwoSteps) {
    const auto index = shared_file("matrices/index.tsv");
    if (!index) GTEST_SKIP() << "no matrices/index.tsv in HALOSOLVE_SHARED";
    std::vector<TableRow> table = read_table(*index);
    EXPECT_FALSE(table.empty());
    for (TableRow& row : table) {
        SCOPED_TRACE(row["name"]);
        const std::filesystem::path file = index->parent_path() / (row["name"] + ".mtx.gz");
        row["class"] == "complex" ? expect_solved<Complex<double>>(file) : expect_solved<double>(file);
    }
}

}  // namespace
}  // namespace halosolve::test
