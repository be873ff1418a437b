#include <csignal>
#include <cstring>
#include <limits>

#include <sys/resource.h>

#include <halosolve/io/gallery.hpp>
#include <halosolve/io/read.hpp>
#include <halosolve/io/write.hpp>

#include "support/files.hpp"
#include "support/matrices.hpp"

namespace halosolve::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* names[] = {"out.h5", "out.mtx", "out.mtx.gz"};

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
    return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

// Random values, starting with those that are hard to print.
template <class T>
std::vector<T> awkward_values(Offset count, unsigned seed) {
    using Limits = std::numeric_limits<double>;
    const double hard[] = {-0.0, 0.0, Limits::denorm_min(), Limits::max(), -Limits::infinity(), 0.1 + 0.2, 1e22};
    std::vector<T> values = random_values<T>(count, seed);
    std::copy_n(hard, lesser<Offset>(count, std::ssize(hard)), values.begin());
    return values;
}

// Row i has i % 4 entries.
template <class T>
Matrix<T> ragged_matrix(const Partition& rows, const Partition& columns) {
    HostRows<T> entries;
    for (GlobalIndex i = rows.first(); i < rows.last(); ++i) {
        for (int k = 0; k < i % 4; ++k) entries.columns.push_back((i + k) % columns.size());
        entries.offsets.push_back(std::ssize(entries.columns));
    }
    entries.values = awkward_values<T>(entries.offsets.back(), 1 + context().rank());
    return {rows, columns, entries};
}

template <class T>
void expect_same(const Matrix<T>& a, const Matrix<T>& b) {
    const HostRows<T> first = a.to_host(), second = b.to_host();
    EXPECT_EQ(a.columns().size(), b.columns().size());
    EXPECT_EQ(first.offsets, second.offsets);
    EXPECT_EQ(first.columns, second.columns);
    EXPECT_TRUE(same_bits(first.values, second.values));
}

class Writing : public FileTest {
protected:
    template <class T>
    void expect_round_trips(GlobalIndex row_count) {
        const Partition rows = Partition::equal(context(), row_count), columns = Partition::equal(context(), 9);
        const Matrix<T> A = ragged_matrix<T>(rows, columns);
        const Vector<T> b(rows, awkward_values<T>(rows.local_size(), 2));
        const Vector<T> x0(columns, awkward_values<T>(columns.local_size(), 3));
        for (const char* name : names) {
            SCOPED_TRACE(name);
            write_system(directory / name, A, &b, &x0);
            const std::vector<fs::path> files = system_files(directory / name, true, true);
            const bool together = files.size() == 1;
            expect_same(read_matrix<T>(context(), files[0]), A);
            EXPECT_TRUE(same_bits(read_vector<T>(rows, files[together ? 0 : 1]).to_host(), b.to_host()));
            EXPECT_TRUE(same_bits(read_vector<T>(columns, files.back(), together ? "x" : "").to_host(), x0.to_host()));
        }
    }

    static Matrix<double> gallery_matrix(const Context& on, const char* name) {
        const GalleryProblem problem = gallery_problem(on, name);
        return {problem.rows, problem.entries};
    }

    auto file_count() const { return std::distance(fs::directory_iterator(directory), fs::directory_iterator()); }
};

TEST_F(Writing, RoundTripsEveryBit) {
    for (const GlobalIndex rows : {0, 1, 2, 50}) {
        SCOPED_TRACE(rows);
        expect_round_trips<double>(rows);
        expect_round_trips<Complex<double>>(rows);
    }
}

TEST_F(Writing, GivesFilesThatAnyNumberOfRanksReads) {
    const Context alone(MPI_COMM_SELF, device_choice());
    const Matrix<double> spread = gallery_matrix(context(), "diffusion:22"),
                         whole = gallery_matrix(alone, "diffusion:22");
    for (const char* name : names) {
        write_matrix(directory / name, spread);
        expect_same(read_matrix<double>(alone, directory / name), whole);
    }
}

TEST_F(Writing, TakesAVectorThatOneRankOwns) {
    const Partition middle = Partition::from_local_size(context(), context().rank() == context().ranks() / 2 ? 5 : 0);
    const Vector<double> x(middle, random_values<double>(middle.local_size(), 4));
    for (const char* name : names) {
        write_vector(directory / name, x, "{\n\"status\": \"converged\"}");
        EXPECT_EQ(collect(read_vector<double>(Partition::equal(context(), 5), directory / name)), collect(x));
    }
    EXPECT_THAT(content_of(directory / "out.mtx"), testing::HasSubstr("% report: {\"status\":\"converged\"}\n"));
    EXPECT_THAT([&] { write_vector(directory / "x.h5", x, "{"); }, refuses(directory / "x.h5", "is not JSON"));
}

TEST_F(Writing, UploadedEntriesAssembleTheSameMatrix) {
    const Matrix<double> A = gallery_matrix(context(), "convection:5");
    for (const char* name : names) {
        write_matrix(directory / name, A);
        MatrixEntries<double> entries = read_entries<double>(context(), find_system(context(), directory / name).A);
        entries.upload();
        Matrix<double> again = entries.assemble();
        again.update_values(entries.values());
        expect_same(again, A);
    }
}

TEST_F(Writing, LeavesTheEarlierFileWhenThereIsNoRoom) {
    const Matrix<double> A = gallery_matrix(context(), "diffusion:22");
    const Vector<double> x = distribute(Partition::equal(context(), 40000), random_values<double>(40000, 1));
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{200000, usual.rlim_max};
    for (const char* name : names) {
        const fs::path file = file_with("earlier", name);
        setrlimit(RLIMIT_FSIZE, &tight);
        EXPECT_THAT([&] { write_matrix(file, A); }, refuses(file, "File too large", Cause::system));
        EXPECT_THAT([&] { write_vector(file, x); }, refuses(file, "File too large", Cause::system));
        setrlimit(RLIMIT_FSIZE, &usual);
        EXPECT_EQ(content_of(file), "earlier");
    }
    std::signal(SIGXFSZ, handler);
    on_rank_0([&] { EXPECT_EQ(file_count(), std::ssize(names)); });
}

TEST_F(Writing, GoesThroughALinkAndKeepsPermissions) {
    const fs::path target = file_with("earlier", "target.h5"), link = directory / "link.h5";
    const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
    on_rank_0([&] {
        fs::permissions(target, owner_only);
        fs::create_symlink("target.h5", link);
    });
    write_vector(link, Vector<double>(Partition::equal(context(), 3)));
    EXPECT_TRUE(fs::is_symlink(link));
    EXPECT_EQ(fs::status(target).permissions(), owner_only);
    EXPECT_EQ(find_vector(context(), target).rows, 3);
}

TEST_F(Writing, ChecksAnOutputBeforehand) {
    const fs::path input = file_with("input");
    on_rank_0([&] {
        fs::create_symlink(input, directory / "soft");
        fs::create_hard_link(input, directory / "hard");
    });
    const auto expect_refused = [&](const fs::path& file, const char* words) {
        EXPECT_THAT([&] { check_output(context(), file, {input}); }, refuses(file, words));
    };
    for (const char* name : {"input", "./input", "soft", "hard"}) expect_refused(directory / name, "never replaced");
    expect_refused(directory / "missing" / "x.h5", "No such file or directory");
    expect_refused(directory, "not a regular file");
    check_output(context(), directory / "x.h5", {input});
    on_rank_0([&] { EXPECT_EQ(file_count(), 3); });
}

}  // namespace
}  // namespace halosolve::test
