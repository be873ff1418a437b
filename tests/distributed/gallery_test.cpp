#include <algorithm>

#include <halosolve/io/gallery.hpp>

#include "support/support.hpp"
#include "support/table.hpp"

namespace halosolve::test {
namespace {

template <class Term>
double sum_entries(const GalleryProblem& problem, Term term) {
    const HostRows<double>& entries = problem.entries;
    long double sum = 0;
    for (Index i = 0; i < problem.rows.local_size(); ++i) {
        for (Offset e = entries.offsets[i]; e < entries.offsets[i + 1]; ++e) {
            sum += term(problem.rows.first() + i, entries.columns[e], entries.values[e]);
        }
    }
    return context().communicator().sum(static_cast<double>(sum));
}

void expect_size_and_norm(const GalleryProblem& problem, GlobalIndex rows, Offset nonzeros, double frobenius) {
    EXPECT_EQ(problem.rows.size(), rows);
    EXPECT_EQ(context().communicator().sum(std::ssize(problem.entries.values)), nonzeros);
    const double squares = sum_entries(problem, [](GlobalIndex, GlobalIndex, double a) { return a * a; });
    EXPECT_NEAR(std::sqrt(squares), frobenius, 1e-10 * frobenius);
}

TEST(Gallery, MatchesTheSmallProblemsOfTheSuite) {
    const auto peers = shared_file("suite/peers.tsv");
    if (!peers) GTEST_SKIP() << "no suite/peers.tsv in HALOSOLVE_SHARED";
    int checked = 0;
    for (TableRow& row : read_table(*peers)) {
        if (std::stoll(row["rows"]) > 1000000) continue;
        SCOPED_TRACE(row["problem"]);
        expect_size_and_norm(gallery_problem(context(), row["problem"]), std::stoll(row["rows"]),
                             std::stoll(row["nonzeros"]), std::stod(row["frobenius"]));
        ++checked;
    }
    EXPECT_EQ(checked, 3);
}

// The figures come from the benchmark suite's own generator, which shares no code with the gallery.
TEST(Gallery, MatchesTheSuitesGeneratorEntryByEntry) {
    const struct {
        const char* name;
        GlobalIndex rows;
        Offset nonzeros;
        double frobenius, checksum, b_checksum;
    } cases[] = {
        {"poisson7:1", 1, 1, 6.00000000000000e+00, 0.00000000000000e+00, 7.71546556331567e-01},
        {"poisson7:6", 216, 1296, 9.41063228481487e+01, 1.11350000000000e+04, 1.14401005332854e+04},
        {"poisson27:5", 125, 2197, 2.94231201608531e+02, 5.97090000000000e+04, 3.96721899272106e+03},
        {"diffusion:18", 5832, 38880, 1.21918816413795e+04, 1.12814577517013e+06, 8.54779441190570e+06},
        {"stretched:7", 343, 2107, 1.10913613204636e+04, 2.57335203526899e+06, 2.77914378040812e+04},
        {"convection:9", 729, 4617, 4.20898328735417e+02, 2.73550613897606e+04, 1.33728184618071e+05},
        {"cloud:2", 8, 50, 3.45900120854539e+01, 3.50628903849298e+03, 1.89954536980679e+01},
        {"cloud:16", 4096, 62114, 8.39441354791979e+02, 2.39910520012243e+05, 4.20088726224525e+06},
        {"elasticity:5", 375, 19773, 2.59873496361824e+01, 1.68934016733740e+03, 3.41183648033681e+04},
    };
    for (const auto& expected : cases) {
        SCOPED_TRACE(expected.name);
        const GalleryProblem problem = gallery_problem(context(), expected.name);
        expect_size_and_norm(problem, expected.rows, expected.nonzeros, expected.frobenius);
        const auto weighted = [](GlobalIndex i, GlobalIndex j, double a) {
            return a * static_cast<double>((31 * i + 17 * j) % 101);
        };
        EXPECT_NEAR(sum_entries(problem, weighted), expected.checksum, 1e-10 * expected.frobenius);
        double b_checksum = 0;
        GlobalIndex row = problem.rows.first();
        for (const double value : problem.b) b_checksum += value * static_cast<double>(++row);
        EXPECT_NEAR(context().communicator().sum(b_checksum), expected.b_checksum, 1e-12 * expected.b_checksum);
    }
}

TEST(Gallery, IsSymmetricToTheBitWithAscendingColumns) {
    const Context alone(MPI_COMM_SELF, DeviceChoice::cpu);
    for (const char* name : {"poisson7:4", "poisson27:4", "diffusion:10", "stretched:5", "cloud:16", "elasticity:4"}) {
        const auto [offsets, columns, values] = gallery_problem(alone, name).entries;
        for (Offset i = 0; i + 1 < std::ssize(offsets); ++i) {
            for (Offset e = offsets[i]; e < offsets[i + 1]; ++e) {
                ASSERT_TRUE(e == offsets[i] || columns[e - 1] < columns[e]) << name << " row " << i;
                const auto last = columns.begin() + offsets[columns[e] + 1];
                const auto mirror = std::find(columns.begin() + offsets[columns[e]], last, i);
                ASSERT_TRUE(mirror != last && values[mirror - columns.begin()] == values[e]) << name << " row " << i;
            }
        }
    }
}

TEST(Gallery, ARigidRotationPullsOnlyAtTheClamp) {
    constexpr int n = 4;
    const GalleryProblem problem = gallery_problem(context(), "elasticity:4");
    ASSERT_EQ(problem.block_size, 3);
    ASSERT_EQ(problem.rows.first() % 3, 0);
    ASSERT_EQ(std::ssize(problem.coordinates), problem.rows.local_size());
    const auto coordinate = [](GlobalIndex node, GlobalIndex axis) {
        return static_cast<double>(axis == 0 ? node % n : axis == 1 ? node / n % n : node / n / n);
    };
    const auto rotation = [&](GlobalIndex j) {
        return coordinate(j / 3, (j + 2) % 3) - coordinate(j / 3, (j + 1) % 3);
    };
    for (Index i = 0; i < problem.rows.local_size(); ++i) {
        const GlobalIndex row = problem.rows.first() + i;
        EXPECT_EQ(problem.coordinates[i], coordinate(row / 3, row % 3));
        if (coordinate(row / 3, 0) == 0) continue;
        double force = 0;
        for (Offset e = problem.entries.offsets[i]; e < problem.entries.offsets[i + 1]; ++e) {
            force += problem.entries.values[e] * rotation(problem.entries.columns[e]);
        }
        EXPECT_NEAR(force, 0, 1e-13) << "row " << row;
    }
}

TEST(Gallery, SaysWhichNamesAndSizesItHas) {
    const auto build = [](const char* name) { return [=] { gallery_problem(context(), name); }; };
    EXPECT_THAT(build("poisson:8"), fails_with("poisson7, poisson27, diffusion, stretched, convection, cloud, elast"));
    for (const char* name : {"diffusion", "diffusion:", "diffusion:0", "diffusion:8x", "diffusion:99999999999"}) {
        EXPECT_THAT(build(name), fails_with("a whole number from 1 to")) << name;
    }
    EXPECT_THAT(build("cloud:12"), fails_with("a power of two"));
    EXPECT_THAT(build("elasticity:1"), fails_with("from 2 to"));
    EXPECT_THAT(build("poisson7:100000"), fails_with("need more ranks"));
}

}  // namespace
}  // namespace halosolve::test
