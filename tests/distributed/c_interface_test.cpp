// The C interface: what it passes on, and what it refuses.
#include <csignal>

#include <halosolve/halosolve.h>

#include "support/systems.hpp"

namespace halosolve::test {
namespace {

using testing::HasSubstr;

template <class Array>
halosolve_array array(const Array& elements) {
    return HALOSOLVE_ARRAY(elements.data(), static_cast<int64_t>(elements.size()));
}

testing::AssertionResult ok(int code) {
    return code == HALOSOLVE_OK ? testing::AssertionSuccess()
                                : testing::AssertionFailure() << halosolve_error_message();
}

void expect_refusal(int code, const std::string& words) {
    EXPECT_EQ(code, HALOSOLVE_BAD_INPUT);
    EXPECT_THAT(halosolve_error_message(), HasSubstr(words));
}

class CInterface : public testing::Test {
protected:
    void SetUp() override {
        // On a GPU it shares the tests' stream, so their buffers are ready in order.
        ASSERT_TRUE(ok(stream().on_gpu()
                           ? halosolve_context_create_on_stream(MPI_COMM_WORLD, -1, stream().native(), &where)
                           : halosolve_context_create(MPI_COMM_WORLD, HALOSOLVE_CPU, &where)));
        ASSERT_TRUE(ok(from_csr(array(mine.columns), array(mine.values), 0, &A)));
        ASSERT_TRUE(ok(halosolve_solver_create(A, "rtol=1e-10", &solver)));
    }
    // In the order that would break handles that did not share their parts.
    ~CInterface() override {
        halosolve_context_destroy(where);
        halosolve_matrix_destroy(A);
        halosolve_solver_destroy(solver);
    }

    int from_csr(halosolve_array columns, halosolve_array values, int flags, halosolve_matrix** matrix) const {
        return halosolve_matrix_from_csr(where, n, n, array(mine.offsets), columns, values, flags, matrix);
    }
    int solve_from_zero() {
        x.assign(n, 0);
        return halosolve_solve(solver, array(b), array(x), &summary);
    }
    double residual() const { return residuals(system, collect(Vector<double>(rows, x))).first; }
    std::string report() const {
        const char* json = "";
        EXPECT_TRUE(ok(halosolve_solver_report(solver, &json)));
        return json;
    }

    System<> system = diffusion();
    const Partition rows = Partition::equal(context(), system.pattern.rows);
    const Index n = rows.local_size();
    const bool culprit = context().rank() == context().ranks() - 1;
    HostRows<double> mine = owned_rows(rows, system.pattern, system.values);
    std::vector<double> b = owned_part(rows, system.b), x;
    halosolve_context* where = nullptr;
    halosolve_matrix* A = nullptr;
    halosolve_solver* solver = nullptr;
    halosolve_summary summary{};
};

TEST_F(CInterface, GivesTheBitsOfTheCppSolverFromEitherMemory) {
    const Outcome<double> expected =
        solve(system, {.rtol = 1e-10}, {}, Partition::equal(Context(device_choice()), rows.size()));
    ASSERT_TRUE(ok(solve_from_zero()));
    EXPECT_EQ(x, owned_part(rows, expected.x));
    EXPECT_EQ(summary.iterations, expected.report.iterations);
    EXPECT_EQ(summary.residual, expected.report.residual);
    EXPECT_THAT(report(), HasSubstr(R"("status":"converged")"));

    const Vector<double> device_b(rows, b), device_x(rows);
    ASSERT_TRUE(ok(halosolve_solve(solver, array(device_b), array(device_x), nullptr)));
    EXPECT_EQ(device_x.to_host(), x);
}

TEST_F(CInterface, FollowsNewValuesAndOutlivesItsMatrixAndContext) {
    ASSERT_TRUE(ok(solve_from_zero()));
    system = convection();
    ASSERT_TRUE(ok(halosolve_matrix_update_values(
        A, array(Buffer<double>(stream(), owned_rows(rows, system.pattern, system.values).values)))));
    halosolve_matrix_destroy(std::exchange(A, nullptr));
    halosolve_context_destroy(std::exchange(where, nullptr));
    ASSERT_TRUE(ok(halosolve_solve(solver, array(b), array(x), nullptr)));
    EXPECT_LE(residual(), 1.001e-10);
}

TEST_F(CInterface, AFailedSolveReturnsItsCodeAndNewLimitsKeepTheSetUp) {
    ASSERT_TRUE(ok(halosolve_solver_set_options(solver, "max-iters=3")));
    EXPECT_EQ(solve_from_zero(), HALOSOLVE_NOT_CONVERGED);
    EXPECT_THAT(halosolve_error_message(), testing::StartsWith("max_iterations: "));
    EXPECT_STREQ(halosolve_status_name(summary.status), "max_iterations");
    const double setup = summary.setup_seconds;
    ASSERT_TRUE(ok(halosolve_solver_set_options(solver, "max-iters=1000 rtol=1e-3")));
    ASSERT_TRUE(ok(solve_from_zero()));
    EXPECT_EQ(summary.setup_seconds, setup);
    EXPECT_THAT(residual(), testing::AllOf(testing::Gt(1e-6), testing::Le(1e-3)));
    ASSERT_TRUE(ok(halosolve_solver_set_options(solver, "method=minres")));
    ASSERT_TRUE(ok(solve_from_zero()));
    EXPECT_THAT(report(), HasSubstr(R"("method":"minres")"));
}

TEST_F(CInterface, OneRanksMistakeIsEveryRanksErrorAndTheHandlesStillWork) {
    x.assign(n, 0);
    const auto either = [&](halosolve_array good, halosolve_array bad) { return culprit ? bad : good; };
    const auto solve_with = [&](halosolve_array bad_b) {
        return halosolve_solve(solver, either(array(b), bad_b), array(x), nullptr);
    };
    expect_refusal(solve_with(HALOSOLVE_ARRAY(b.data(), n - 1)), "b has");
    expect_refusal(solve_with(HALOSOLVE_ARRAY(b.data(), -1)), "b cannot have -1");
    expect_refusal(solve_with(array(std::vector<float>(n))), "b must be float64, but is float32");
    expect_refusal(solve_with({nullptr, n, HALOSOLVE_DOUBLE}), "null pointer");
    expect_refusal(solve_with({b.data(), n, 99}), "of a type that cannot be used");
    expect_refusal(solve_with({reinterpret_cast<char*>(b.data()) + 1, n, HALOSOLVE_DOUBLE}), "multiple of 8 bytes");
    expect_refusal(solve_with(array(x)), "overlap");
    expect_refusal(halosolve_matrix_update_values(A, either(array(mine.values), array(b))), "values were given for");
    expect_refusal(halosolve_matrix_update_values(A, either(array(mine.values), array(mine.columns))), "but is int64");
    expect_refusal(halosolve_matrix_eliminate(A, either({}, array(std::vector{-1}))), "is in row -1");
    expect_refusal(halosolve_solver_set_options(solver, culprit ? "rtol=1e-2 methd=cg" : "rtol=1e-2"),
                   "no option 'methd'");
    expect_refusal(halosolve_solver_set_coordinates(solver, 2, either({}, HALOSOLVE_ARRAY(b.data(), 3))),
                   "whole nodes");
    expect_refusal(halosolve_solver_set_vectors(solver, 7, 0, nullptr), "not a kind");
    expect_refusal(halosolve_solve(nullptr, array(b), array(x), nullptr), "the solver is null");

    halosolve_matrix* other = A;
    expect_refusal(from_csr(either(array(mine.columns), array(mine.values)), array(mine.values), 0, &other),
                   "int32 or int64");
    EXPECT_EQ(other, nullptr);
    expect_refusal(from_csr(array(mine.columns), array(mine.columns), 0, &other), "real or complex");
    expect_refusal(from_csr(array(mine.columns), array(mine.values), 64, &other), "matrix flags");
    expect_refusal(from_csr(array(mine.columns), array(mine.values), HALOSOLVE_LOWER, &other), "only the lower");
    ASSERT_TRUE(ok(from_csr(array(mine.columns), array(std::vector<float>(mine.values.size())), 0, &other)));
    expect_refusal(halosolve_solver_set_preconditioning_matrix(solver, other), "must be float64");
    halosolve_matrix_destroy(other);

    // A null vector of zeros shows only in the set-up.
    const halosolve_array zeros = array(x);
    ASSERT_TRUE(ok(halosolve_solver_set_vectors(solver, HALOSOLVE_NULL_SPACE, 1, &zeros)));
    expect_refusal(solve_from_zero(), "null");
    ASSERT_TRUE(ok(halosolve_solver_set_vectors(solver, HALOSOLVE_NULL_SPACE, 0, nullptr)));
    ASSERT_TRUE(ok(solve_from_zero()));
    EXPECT_LE(residual(), 1.001e-10);
}

TEST_F(CInterface, ThePreconditionerIsLinearAndMayComeFromAnotherMatrix) {
    std::vector<double> u = owned_part(rows, random_values<double>(rows.size(), 8)), both(n), Mb(n), Mu(n), Mboth(n);
    for (Index i = 0; i < n; ++i) both[i] = b[i] - 3 * u[i];
    ASSERT_TRUE(ok(halosolve_solver_precondition(solver, array(b), array(Mb))));
    ASSERT_TRUE(ok(halosolve_solver_precondition(solver, array(u), array(Mu))));
    ASSERT_TRUE(ok(halosolve_solver_precondition(solver, array(both), array(Mboth))));
    const double size = nrm2(Vector<double>(rows, Mboth));
    EXPECT_GT(size, 0);
    for (Index i = 0; i < n; ++i) EXPECT_NEAR(Mboth[i], Mb[i] - 3 * Mu[i], 1e-6 * size);

    // The direct solve of P is exact only once P has A's values.
    halosolve_matrix* P = nullptr;
    ASSERT_TRUE(ok(from_csr(array(mine.columns),
                            array(owned_rows(rows, system.pattern, diffusion(23, 19, 1).values).values), 0, &P)));
    ASSERT_TRUE(ok(halosolve_solver_set_options(solver, "precond=direct")));
    ASSERT_TRUE(ok(halosolve_solver_set_preconditioning_matrix(solver, P)));
    ASSERT_TRUE(ok(solve_from_zero()));
    EXPECT_GT(summary.iterations, 5);
    EXPECT_LE(residual(), 1.001e-10);
    ASSERT_TRUE(ok(halosolve_matrix_update_values(P, array(mine.values))));
    ASSERT_TRUE(ok(solve_from_zero()));
    EXPECT_LE(summary.iterations, 2);
    halosolve_matrix_destroy(P);
}

volatile std::sig_atomic_t signals_seen = 0;
void count_signal(int /*signal*/) { signals_seen = signals_seen + 1; }

TEST_F(CInterface, AMonitorOrAnInterruptOnOneRankStopsAll) {
    const auto stop = [](int64_t iteration, double, void*) { return iteration >= 2 ? 1 : 0; };
    ASSERT_TRUE(ok(halosolve_solver_set_monitor(solver, culprit ? +stop : nullptr, nullptr)));
    EXPECT_EQ(solve_from_zero(), HALOSOLVE_NOT_CONVERGED);
    EXPECT_EQ(summary.status, HALOSOLVE_STATUS_STOPPED);

    const auto earlier = std::signal(SIGINT, count_signal);
    const auto interrupt = [](int64_t iteration, double, void*) { return iteration == 2 ? std::raise(SIGINT) : 0; };
    ASSERT_TRUE(ok(halosolve_solver_set_monitor(solver, culprit ? +interrupt : nullptr, nullptr)));
    EXPECT_TRUE(ok(solve_from_zero()));
    ASSERT_TRUE(ok(halosolve_solver_stop_on_interrupt(solver, 1)));
    EXPECT_EQ(solve_from_zero(), HALOSOLVE_INTERRUPTED);
    EXPECT_EQ(signals_seen, culprit ? 2 : 0);
    EXPECT_EQ(std::signal(SIGINT, earlier), count_signal);
}

TEST_F(CInterface, LeavesTheCallersMessagesAndErrorHandlerAlone) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int received = 0, sent = 42;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);

    halosolve_context_destroy(where);
    halosolve_matrix_destroy(A);
    halosolve_solver_destroy(solver);
    EXPECT_TRUE(ok(halosolve_context_create(comm, stream().on_gpu() ? HALOSOLVE_GPU : HALOSOLVE_CPU, &where)));
    EXPECT_TRUE(ok(from_csr(array(mine.columns), array(mine.values), 0, &A)));
    EXPECT_TRUE(ok(halosolve_solver_create(A, nullptr, &solver)));
    EXPECT_TRUE(ok(solve_from_zero()));

    MPI_Send(&sent, 1, MPI_INT, context().rank(), 0, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(received, sent);
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(comm, &handler);
    EXPECT_EQ(handler, MPI_ERRORS_RETURN);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&comm);
}

TEST(CTables, HaveEveryOptionAndStatus) {
    int count = 0;
    for (const OptionInfo& option : option_table()) EXPECT_EQ(halosolve_option_at(count++)->name, option.name);
    EXPECT_EQ(halosolve_option_at(count), nullptr);
    EXPECT_STREQ(halosolve_status_name(HALOSOLVE_STATUS_INCONSISTENT), "inconsistent");
    EXPECT_EQ(halosolve_status_name(HALOSOLVE_STATUS_NON_FINITE_GUESS + 1), nullptr);
}

}  // namespace
}  // namespace halosolve::test
