// Awkward systems, each put to every method and preconditioner.
#include "support/meshes.hpp"
#include "support/solvers.hpp"

namespace halosolve::test {
namespace {

using testing::HasSubstr;

const std::vector<double> answer = random_values<double>(20, 5);

// Its diagonal dominates, so that the simplest methods take few steps.
System<> easy() { return with_solution(diffusion(5, 4, 30), answer); }

class EverySolver : public testing::TestWithParam<std::string> {
protected:
    // Calls check(options) for each, in the precision under test.
    template <class Check>
    static void for_each_solver(Check check, Options shared = {}) {
        shared.precision = GetParam();
        for (const Options& options : every_solver(shared)) {
            SCOPED_TRACE(label(options));
            check(options);
        }
    }

    static void expect_solution(const Outcome<double>& outcome, const std::vector<double>& x, double distance = 1e-6) {
        EXPECT_TRUE(converged(outcome.report));
        EXPECT_THAT(outcome.x, is_near(x, distance));
    }
};
INSTANTIATE_TEST_SUITE_P(, EverySolver, testing::Values("double", "mixed"),
                         [](const auto& each) { return each.param; });

TEST_P(EverySolver, GivesTheSameAnswerWithEmptyRanks) {
    for (const Partition& rows : partitions(20))
        for_each_solver([&](const Options& options) { expect_solution(solve(easy(), options, {}, rows), answer); });
    const System<> two_rows = with_solution(diffusion(2, 1, 30), {1, 2});
    for_each_solver([&](const Options& options) { expect_solution(solve(two_rows, options), {1, 2}); });
}

TEST_P(EverySolver, TakesAtMostOneIterationOnATrivialSystem) {
    const std::vector<double> zeros(20), ones(20, 1);
    const double rtol = GetParam() == "mixed" ? 1e-6 : 1e-8;  // one step in float has no more digits
    for_each_solver(
        [&](const Options& options) {
            const auto expect_trivial = [&](const char* name, const System<>& system, const std::vector<double>& guess,
                                            const std::vector<double>& x) {
                SCOPED_TRACE(name);
                const Outcome<double> outcome = solve(system, options, guess);
                expect_solution(outcome, x, rtol);
                EXPECT_LE(outcome.report.iterations, 1);
            };
            expect_trivial("b = 0", with_solution(easy(), zeros), answer, zeros);
            expect_trivial("an exact guess", easy(), answer, answer);
            expect_trivial("A = I", diagonal_system(ones, answer), {}, answer);
            expect_trivial("n = 1", diagonal_system({-3}, {0.7}), {}, {-0.7 / 3});
        },
        {.rtol = rtol});
}

TEST_P(EverySolver, StopsAtTheIterationLimit) {
    for_each_solver(
        [](const Options& options) {
            const Report report = solve(diffusion(), options).report;
            if (options.precond == "direct" && report.status == Status::rounding_floor) return;
            EXPECT_STREQ(to_string(report.status), "max_iterations");
            EXPECT_EQ(report.iterations, 2);
            EXPECT_LE(report.residual, 1);
        },
        {.rtol = 1e-18, .max_iters = 2});
}

TEST_P(EverySolver, NamesANanOrInfAndLeavesXAlone) {
    for (const double bad : {NAN, INFINITY}) {
        System<> in_b = easy();
        in_b.b.back() = bad;
        const System<> in_a = easy().with([&](auto i, auto j, double a) { return i == 17 && j == 18 ? bad : a; });
        for_each_solver([&](const Options& options) {
            const Outcome<double> of_a = solve(in_a, options, answer), of_b = solve(in_b, options, answer);
            EXPECT_EQ(of_a.report.status, Status::non_finite_matrix);
            EXPECT_THAT(of_a.report.message, HasSubstr("row 17"));
            EXPECT_EQ(of_a.x, answer);
            EXPECT_EQ(of_b.report.status, Status::non_finite_rhs);
            EXPECT_EQ(of_b.x, answer);
            EXPECT_EQ(solve(easy(), options, {0, bad}).report.status, Status::non_finite_guess);
        });
    }
}

TEST_P(EverySolver, FailsWithAFiniteXWhereThereIsNoSolution) {
    for_each_solver(
        [](const Options& options) {
            const Report report = solve(plate(3, 0), options).report;  // which recomputes the residual from x
            EXPECT_FALSE(report.converged());
            EXPECT_LE(report.residual, 1);
        },
        {.max_iters = 40, .null_space = "none"});
}

TEST_P(EverySolver, TakesAnyScaleAndSign) {
    for (const double scale : {1e100, 1e-100, -1.0}) {
        SCOPED_TRACE(scale);
        const System<> system = with_solution(easy().with([&](auto, auto, double a) { return scale * a; }), answer);
        for_each_solver([&](const Options& options) { expect_solution(solve(system, options), answer); });
    }
}

// LSQR minimises the plain residual, and without a preconditioner nothing undoes the scales.
bool evens_out_rows(const Options& options) { return options.method != "lsqr" && options.precond != "none"; }

TEST_P(EverySolver, TakesRowsOfAnyScale) {
    const System<> system =
        with_solution(easy().with([](auto i, auto, double a) { return a * std::pow(1e12, i % 3 - 1); }), answer);
    for_each_solver([&](const Options& options) {
        if (!needs_symmetry(options) && evens_out_rows(options)) expect_solution(solve(system, options), answer);
    });
}

TEST_P(EverySolver, SolvesTheRowsBesideDirichletOnes) {
    for (const double weight : {1.0, 1e8, 1e30}) {
        SCOPED_TRACE(weight);
        const bool identity = weight == 1;
        const System<> system = with_solution(easy().with([&](auto i, auto j, double a) {
            return i >= 5 ? a : i == j ? weight : identity ? 0 : a;
        }),
                                              answer);
        for_each_solver([&](const Options& options) {
            if (identity ? !needs_symmetry(options) : evens_out_rows(options))
                expect_solution(solve(system, options), answer);
        });
    }
}

TEST_P(EverySolver, TakesUnsortedRepeatedAndZeroEntries) {
    const System<> canonical = easy();
    System<> halves{{"", 20, 20}, {}, canonical.b};
    for (int half = 0; half < 2; ++half) {
        halves.pattern.positions.insert(halves.pattern.positions.end(), canonical.pattern.positions.rbegin(),
                                        canonical.pattern.positions.rend());
        halves.values.insert(halves.values.end(), canonical.values.rbegin(), canonical.values.rend());
    }
    halves.with([](auto, auto, double a) { return a / 2; });
    System<> padded = halves;
    for (GlobalIndex i = 0; i < 20; ++i) padded.pattern.positions.push_back({i, (7 * i + 3) % 20});
    padded.values.resize(padded.pattern.positions.size());

    const Partition rows = Partition::equal(context(), 20);
    for_each_solver([&](const Options& options) {
        const auto solution = [&](const System<>& system) {
            const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
            Vector<double> x(rows);
            EXPECT_TRUE(converged(Solver(A, options).solve(distribute(rows, system.b), x)));
            return collect(x);
        };
        EXPECT_EQ(solution(halves), solution(canonical));
        EXPECT_THAT(solution(padded), is_near(answer, 1e-6));  // zeros are in the pattern that ILU fills
    });
}

TEST_P(EverySolver, IsRightOrRefusedPastALimitOnEntries) {
    const Partition rows = Partition::equal(context_with({}), 20);
    const System<> system = easy();
    const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    rows.context().stream().limit_entries(4);
    for_each_solver(
        [&](const Options& options) {
            Vector<double> x(rows);
            try {
                const Report report = Solver(A, options).solve(distribute(rows, system.b), x);
                expect_solution({report, collect(x)}, answer);
            } catch (const Error& error) {
                EXPECT_TRUE(error.collective());
                EXPECT_THAT(error.what(), testing::ContainsRegex("a rank has [0-9]+ entries.* 4"));
            }
        },
        {.overlap = 1});
}

System<> without_zeros(const System<>& system) {
    System<> kept{{"", system.pattern.rows, system.pattern.columns}, {}, system.b};
    for (std::size_t e = 0; e < system.values.size(); ++e) {
        if (system.values[e] == 0) continue;
        kept.pattern.positions.push_back(system.pattern.positions[e]);
        kept.values.push_back(system.values[e]);
    }
    return kept;
}

TEST_P(EverySolver, CopesWithAHoleInTheDiagonalOrNamesItsRow) {
    const System<> zero =
        with_solution(easy().with([](auto i, auto j, double a) { return i == 17 && j == 17 ? 0 : a; }), answer);
    const System<> empty = without_zeros(
        with_solution(easy().with([](auto i, auto j, double a) { return i == 17 || j == 17 ? 0 : a; }), answer));
    for (const auto& [name, hole] : {std::pair("zero", zero), {"missing", without_zeros(zero)}, {"empty", empty}}) {
        SCOPED_TRACE(name);
        const System<>& system = hole;
        for_each_solver(
            [&](const Options& options) {
                std::string complaint;
                try {
                    complaint = solve(system, options).report.message;
                } catch (const Error& error) {
                    EXPECT_TRUE(error.collective());
                    complaint = error.what();
                }
                if (complaint.empty()) return;
                EXPECT_NE(options.method, "auto") << complaint;
                EXPECT_THAT(complaint, testing::AllOf(HasSubstr("row 17"), testing::ContainsRegex("([Uu]se|[Tt]ry) ")));
            },
            {.max_iters = 100});
    }
}

// Two rings of 5 nodes, of the even rows and of the odd, so that both cross every rank.
System<> two_rings(double compressibility) {
    Mesh mesh(10);
    for (GlobalIndex i = 0; i < 10; ++i) {
        mesh.connect(i, (i + 2) % 10, 1 + 0.125 * static_cast<double>(i));
        mesh.ground(i, compressibility);
    }
    return std::move(mesh).system();
}

const std::vector<double> of_mean_zero{1, -2, 2, 0, -4, 3, 0.5, -1.5, 0.5, 0.5};

TEST_P(EverySolver, SolvesANeumannProblemInItsRange) {
    System<> system = with_solution(two_rings(0), of_mean_zero);
    const double norm = std::sqrt(std::inner_product(system.b.begin(), system.b.end(), system.b.begin(), 0.0));
    for (int i = 1; i < 10; i += 2) system.b[i] += 1e-5;
    for_each_solver([&](const Options& options) {
        if (options.method == "lsqr") {  // it looks for no null space, and the shortest fit is the same x
            const Outcome<double> fit = solve(system, options);
            EXPECT_THAT(fit.x, is_near(of_mean_zero, 1e-6));
            EXPECT_NEAR(fit.report.residual, 1e-5 * std::sqrt(5) / norm, 1e-9);
            return;
        }
        const Outcome<double> outcome = solve(system, options, {5, 7});
        expect_solution(outcome, of_mean_zero);
        EXPECT_EQ(outcome.report.null_space_dimension, 2);
        EXPECT_NEAR(outcome.report.inconsistency, 1e-5 * std::sqrt(5) / norm, 1e-12);
    });
}

TEST_P(EverySolver, KeepsTheMeanOfANearlySingularSystem) {
    std::vector<double> x = of_mean_zero;
    for (double& entry : x) entry += 300;
    const System<> system = with_solution(two_rings(0x1p-24), x);
    // These take as many steps as the condition number, or its root, so they need only be honest.
    const std::vector<std::string> slow{"jacobi", "richardson", "mr", "chebyshev"};
    for_each_solver(
        [&](Options options) {
            const bool is_slow = std::ranges::count(slow, options.method) > 0;
            if (is_slow) options.max_iters = 100;
            const Outcome<double> outcome = solve(system, options);
            EXPECT_EQ(outcome.report.null_space_dimension, 0);
            if (!is_slow || outcome.report.converged()) expect_solution(outcome, x, 0.1);
        },
        {.rtol = 1e-10});
}

}  // namespace
}  // namespace halosolve::test
