// Lists of options, HALOSOLVE_OPTIONS, the log, and the dump of a failed solve.
#include <halosolve/replay/dump.hpp>

#include "support/files.hpp"
#include "support/systems.hpp"

namespace halosolve::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TEST(OptionList, SetsOptionsAndSkipsThoseOfOtherSolvers) {
    Options options;
    set_options(options, " name=p\trtol=1e-3 p.method=cg u.method=idr dump=\"a b\" ");
    EXPECT_EQ(options.rtol, 1e-3);
    EXPECT_EQ(options.method, "cg");
    EXPECT_EQ(options.dump, "a b");
    for (const auto& mistake : {std::pair{"rtol", "'rtol' has no value"},
                                {"rtol 1 atol=0", "'rtol' has no value"},
                                {"rtol= 1", "not ''"},
                                {"rtol=", "not ''"},
                                {"u.rtl=1", "no option 'rtl'"},
                                {"name=a/b", "not 'a/b'"}}) {
        EXPECT_THAT([&] { set_options(options, mistake.first); }, fails_with(mistake.second));
    }
}

class Recording : public FileTest {
protected:
    ~Recording() override { unsetenv("HALOSOLVE_OPTIONS"); }

    // On rank 0 alone, as under a launcher that does not pass it on.
    static void set_environment(const std::string& list) {
        on_rank_0([&] { setenv("HALOSOLVE_OPTIONS", list.c_str(), 1); });
    }

    std::vector<fs::path> dumps() const {
        context().communicator().barrier();
        return {fs::directory_iterator(directory / "dumps"), fs::directory_iterator()};
    }
};

TEST_F(Recording, TheEnvironmentOverridesTheProgramAndLogsEachSolve) {
    set_environment("method=minres u.method=gmres log=" + (directory / "log").string());
    EXPECT_EQ(solve(diffusion(), {.method = "cg"}).report.method, "minres");
    EXPECT_EQ(solve(diffusion(), {.max_iters = 2, .name = "u"}).report.method, "gmres");
    context().communicator().barrier();
    EXPECT_THAT(content_of(directory / "log"),
                testing::MatchesRegex("halosolve: name=solver solve=1 status=converged [^\n]* method=minres [^\n]*\n"
                                      "halosolve: name=u solve=1 status=max_iterations iterations=2 [^\n]*\n"));

    set_environment("rtol=2");
    EXPECT_THAT([] { solve(diffusion()); }, fails_with("HALOSOLVE_OPTIONS: option rtol takes"));
    set_environment("log=" + (directory / "no" / "log").string());
    EXPECT_THAT([] { solve(diffusion()); }, fails_with("option log: "));
    set_environment("dump=" + (directory / "log" / "dumps").string());
    EXPECT_THAT([] { solve(diffusion()); }, fails_with("option dump: the directory"));
}

TEST_F(Recording, ADumpHoldsEveryInputAndReplaysToTheSameBits) {
    const System<> system = diffusion(12, 10);
    const Partition nodes = partitions(60).back(), rows = Partition::from_local_size(context(), 2 * nodes.local_size());
    const Matrix<double> A = make_matrix(rows, system.pattern, system.values);
    const auto guess = random_values<double>(120, 3), mode = random_values<double>(120, 4),
               axis = random_values<double>(60, 5);
    const Vector<double> b = distribute(rows, system.b), v = distribute(rows, mode), w = distribute(rows, guess),
                         along = distribute(nodes, axis);
    Vector<double> x = distribute(rows, guess);
    const Options options{.method = "gmres",
                          .max_iters = 7,
                          .max_inconsistency = 1,
                          .block_size = 2,
                          .name = "heat",
                          .dump = directory / "dumps"};
    const Report report =
        Solver(A, options, {.null_space = {&v}, .left_null_space = {&w, &v}, .coordinates = {&along, &along}})
            .solve(b, x);
    ASSERT_EQ(dumps().size(), 1U) << report.message;
    const fs::path file = dumps()[0];
    EXPECT_THAT(report.message, HasSubstr("halosolve solve " + file.string()));

    for (const Context& where : {context(), Context(MPI_COMM_SELF, device_choice())}) {
        const StoredSystem stored = find_system(where, file);
        const Dump dump = Dump::of(where, stored.A).value();
        EXPECT_THAT(dump.summary(), HasSubstr("heat ended with " + std::string(to_string(report.status))));
        EXPECT_EQ(dump.options().dump, "off");
        const Matrix<double> B = dump.read_entries<double>().assemble();
        const KeptExtras<double> extras = dump.read_extras<double>(B.rows());
        Vector<double> y = read_vector<double>(B.rows(), stored.x0.value());
        EXPECT_EQ(dense(B), dense(A));
        EXPECT_EQ(collect(y), guess);
        EXPECT_EQ(collect(extras.null_space.at(0)), mode);
        EXPECT_EQ(collect(extras.left_null_space.at(0)), guess);
        EXPECT_EQ(collect(extras.coordinates.at(1)), axis);
        const Report again =
            Solver<double>(B, dump.options(), extras).solve(read_vector<double>(B.rows(), stored.b.value()), y);
        EXPECT_EQ(again.status, report.status);
        if (where.ranks() != context().ranks()) continue;
        EXPECT_EQ(B.rows().local_size(), rows.local_size());
        EXPECT_EQ(collect(y), collect(x));
    }
}

TEST_F(Recording, OnlyFailuresAreDumpedAndAtMostTen) {
    set_environment("dump=" + (directory / "dumps").string());
    EXPECT_TRUE(solve(diffusion()).report.converged());
    EXPECT_EQ(solve(diffusion(), {.monitor = [](Offset, double) { return false; }}).report.status, Status::stopped);
    EXPECT_THAT(dumps(), testing::IsEmpty());

    System<Complex<float>> system = diffusion<Complex<float>>(3, 3);
    system.b[4] = NAN;
    std::string message;
    for (int k = 0; k < 11; ++k) message = solve(system).report.message;
    EXPECT_THAT(message, HasSubstr("10 were written already"));
    ASSERT_EQ(dumps().size(), 10U);
    const auto b = read_vector<Complex<double>>(Partition::equal(context(), 9), std::ranges::min(dumps()), "/b");
    EXPECT_EQ(collect(b)[3], widen(system.b[3]));
}

TEST_F(Recording, ADumpThatCannotBeWrittenDoesNotCostTheReport) {
    const System<> system = diffusion();
    const Matrix<double> A =
        make_matrix(Partition::equal(context(), system.pattern.rows), system.pattern, system.values);
    Solver solver(A, {.max_iters = 1, .dump = directory / "dumps"});
    on_rank_0([&] { fs::remove(directory / "dumps"); });
    Vector<double> x(A.rows());
    const Report report = solver.solve(distribute(A.rows(), system.b), x);
    EXPECT_EQ(report.status, Status::max_iterations);
    EXPECT_THAT(report.message, HasSubstr("there is no dump: " + (directory / "dumps").string()));
}

}  // namespace
}  // namespace halosolve::test
