#include <fmt/core.h>
#include <zlib.h>

#include <halosolve/io/read.hpp>

#include "support/files.hpp"
#include "support/matrices.hpp"

namespace halosolve::test {
namespace {

using Z = Complex<double>;
using testing::ElementsAre;

const std::string general = "%%MatrixMarket matrix coordinate real general\n";

class MatrixMarket : public FileTest {
protected:
    std::filesystem::path gzipped(const std::string& content) const {
        std::filesystem::path file = directory / "packed";
        on_rank_0([&] {
            gzFile out = gzopen(file.c_str(), "wb1");
            gzfwrite(content.data(), 1, content.size(), out);
            gzclose(out);
        });
        return file;
    }

    template <class T = double>
    std::vector<T> read(const std::string& content) const {
        std::vector<T> plain = dense(read_matrix<T>(context(), file_with(content)));
        EXPECT_EQ(dense(read_matrix<T>(context(), gzipped(content))), plain);
        return plain;
    }

    static void expect_refused_file(const std::filesystem::path& file, const std::string& words) {
        EXPECT_THAT([&] { read_matrix<double>(context(), file); }, refuses(file, words));
    }
    void expect_refused(const std::string& content, const std::string& words) const {
        expect_refused_file(file_with(content), words);
        expect_refused_file(gzipped(content), words);
    }

    // Several blocks for each thread, with lines that hold no entry in between.
    static constexpr int long_count = 150000;
    static std::string long_column(int spoiled = -1) {
        std::string text = fmt::format("%%MatrixMarket matrix array real general\n{} 1\n", long_count);
        for (int i = 0; i < long_count; ++i) {
            text += i == spoiled ? "oops\n" : fmt::format("{:.20f}\n", static_cast<double>(i));
            if (i % 1000 == 999) text += "\n% comment\n";
        }
        return text;
    }
};

TEST_F(MatrixMarket, TakesTheSpellingsOfOrdinaryFiles) {
    EXPECT_THAT(read("\xEF\xBB\xBF\r\n  %%matrixmarket MATRIX\tCoordinate Real General\r\n%%more\r\n\r\n 2 3\t7 \r\n"
                     "1 1 .5\r\n\t1\t2\t+1.\r\n\r\n% between\r\n1 3 1.0D+01\r\n2 1 -2d-1 % after\r\n"
                     "2.0e+00 +2 0\r\n2 3 1E2\r\n2 3 1"),
                ElementsAre(0.5, 1, 10, -0.2, 0, 101));
}

TEST_F(MatrixMarket, MirrorsEitherTriangle) {
    const auto triangle = [&](const char* symmetry, const char* position) {
        return read<Z>(fmt::format("%%MatrixMarket matrix coordinate complex {}\n2 2 1\n{} 3 4\n", symmetry, position));
    };
    EXPECT_THAT(triangle("symmetric", "2 1"), ElementsAre(Z(0), Z(3, 4), Z(3, 4), Z(0)));
    EXPECT_THAT(triangle("hermitian", "2 1"), ElementsAre(Z(0), Z(3, -4), Z(3, 4), Z(0)));
    EXPECT_THAT(triangle("skew-symmetric", "1 2"), ElementsAre(Z(0), Z(3, 4), Z(-3, -4), Z(0)));
    EXPECT_THAT(read("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n"), ElementsAre(1, 1, 1, 0));
}

TEST_F(MatrixMarket, FillsArraysByColumn) {
    const std::string array = "%%MatrixMarket matrix array real ";
    EXPECT_THAT(read(array + "general\n2 3\n1\n2\n3\n4\n5\n6\n"), ElementsAre(1, 3, 5, 2, 4, 6));
    EXPECT_THAT(read(array + "symmetric\n3 3\n1\n2\n3\n4\n5\n6\n"), ElementsAre(1, 2, 3, 2, 4, 5, 3, 5, 6));
    EXPECT_THAT(read(array + "skew-symmetric\n3 3\n1\n2\n3\n"), ElementsAre(0, -1, -2, 1, 0, -3, 2, 3, 0));
}

TEST_F(MatrixMarket, ReadsAColumnOrARowAsAVectorOnAnyPartition) {
    const Partition all_on_last =
        Partition::from_local_size(context(), context().rank() == context().ranks() - 1 ? 3 : 0);
    for (const char* body : {"3 1 3\n3 1 2\n1 1 1\n3 1 5\n", "1 3 2\n1 3 7\n1 1 1\n"}) {
        EXPECT_THAT(collect(read_vector<double>(all_on_last, file_with(general + body))), ElementsAre(1, 0, 7));
    }
    const auto read_it = [&] { read_vector<double>(all_on_last, directory / "input"); };
    EXPECT_THAT(read_it, refuses(file_with(general + "4 1 0\n"), "has 4 entries, where 3 are needed"));
    EXPECT_THAT(read_it, refuses(file_with(general + "3 3 0\n"), "has no vector"));
}

TEST_F(MatrixMarket, SharesALongFileWithoutLosingOrRepeatingALine) {
    const std::vector<double> values = read(long_column());
    ASSERT_EQ(values.size(), long_count);
    for (int i = 0; i < long_count; ++i) ASSERT_EQ(values[i], i);
    expect_refused(long_column(140500), "line 140783: the value 'oops' is not a number");
}

TEST_F(MatrixMarket, GivesTheLineAndCauseOfAFault) {
    const std::string start = general + "% comment\n3 3 4\n1 1 1\n\n2 2 1\n3 3 1\n";
    expect_refused(start + "0 1 1\n", "line 8: the row index 0 is outside 1 to 3");
    expect_refused(start + "1 4 1\n", "line 8: the column index 4 is outside 1 to 3");
    expect_refused(start + "1.5 1 1\n", "line 8: the row index '1.5' is not a whole number");
    expect_refused(start + "99999999999999999999 1 1\n", "line 8: the row index '99999999999999999999' is too large");
    expect_refused(start + "1 2 1,5\n", "line 8: the value '1,5' is not a number; use a decimal point");
    expect_refused(start + "1 2\n", "line 8: the value is missing");
    expect_refused(start + "1 2 3 4\n", "line 8: '4' is one field too many");
    expect_refused(start, "line 7: the file ends after 3 of the 4 entries");
    expect_refused(start + "1 2 1\n1 3 1\n", "line 3: promises 4 entries, but the file has more");
}

TEST_F(MatrixMarket, RefusesABadHeader) {
    expect_refused("3 3 1\n1 1 1\n", "line 1: the format is unknown");
    expect_refused("%%MatrixMarket matrix coordinate quaternion general\n", "line 1: the banner has 'quaternion'");
    expect_refused("%%MatrixMarket matrix array real general\r1 1\r1\r", "line 1: lines end in a lone carriage");
    expect_refused(general + "% only\n", "line 2: the file ends before the line of sizes");
    expect_refused(general + "3 -3 0\n", "line 2: the number of columns cannot be -3");
    expect_refused("%%MatrixMarket matrix coordinate complex general\n1 1 0\n", "has complex values");
    const std::string marked = "%%MatrixMarket matrix coordinate real ";
    expect_refused(marked + "symmetric\n2 3 0\n", "line 2: a 2 x 3 matrix cannot be stored as one triangle");
    expect_refused(marked + "symmetric\n2 2 2\n1 2 1\n2 1 1\n", "1 entries below the diagonal and 1 above");
    expect_refused(marked + "skew-symmetric\n2 2 1\n2 2 5\n", "has 5 on its diagonal");
}

TEST_F(MatrixMarket, DoesNotAllocateWhatAHeaderClaims) {
    for (const char* body : {"3 3 1000000000000\n1 1 1\n", "2000000000 2000000000 1000000000000\n1 1 1\n"}) {
        expect_refused_file(file_with(general + body), "ends after 1 of the 1000000000000 entries");
        expect_refused_file(gzipped(general + body), "promises 1000000000000 entries in only");
    }
    expect_refused(general + "2000000000 3 1\n1 1 1\n", "with only 1 entries");
    expect_refused(general + "3 1000000000000 1\n1 1 1\n", "with only 1 entries");
    expect_refused("%%MatrixMarket matrix array real general\n9000000000 9000000000\n", "is too large");
    std::string endless = general + "1 1 1\n";
    endless.append(40000000, '1');
    expect_refused_file(gzipped(endless), "has a line of more than");
    expect_refused_file(file_with(endless.substr(0, 3000000)), "input: has a line of more than");
}

TEST_F(MatrixMarket, RefusesAFileThatIsReplacedWhileItIsRead) {
    const std::filesystem::path other = file_with(long_column(), "other"), file = file_with(long_column());
    const ReadOptions options{.progress = [&](double /*share*/) {
        if (context().rank() == 0 && std::filesystem::exists(other)) std::filesystem::rename(other, file);
    }};
    EXPECT_THAT([&] { read_matrix<double>(context(), file, {}, options); },
                fails_with("has changed while it was read"));
}

TEST_F(MatrixMarket, RefusesDamagedGzip) {
    std::string packed = content_of(gzipped(long_column()));
    expect_refused_file(file_with(packed.substr(0, packed.size() - 4)), "the gzip data is cut short");
    packed[packed.size() - 6] ^= 1;  // in the checksum
    expect_refused_file(file_with(packed), "the gzip data is damaged");
}

// As when a path is on one node's own disk.
TEST_F(MatrixMarket, AFileThatOneRankCannotReadIsEveryRanksError) {
    if (context().ranks() == 1) GTEST_SKIP() << "needs several ranks";
    file_with("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n2 2 1\n", "a.mtx");
    on_rank_0([&] { std::filesystem::create_directory(directory / "elsewhere"); });
    const std::filesystem::path usual = std::filesystem::current_path();
    for (const int culprit : {0, context().ranks() - 1}) {
        std::filesystem::current_path(context().rank() == culprit ? directory / "elsewhere" : directory);
        const auto read = [] { read_matrix<double>(context(), "a.mtx"); };
        EXPECT_THAT(read, refuses("a.mtx", "No such file"));
        EXPECT_THAT(read, refuses("a.mtx", "rank " + std::to_string(culprit)));
    }
    std::filesystem::current_path(usual);
}

TEST_F(MatrixMarket, RefusesWhatIsNoFile) {
    expect_refused_file(directory / "missing", "No such file");
    expect_refused_file(directory, "is a directory");
    expect_refused_file(file_with(""), "is empty");
}

}  // namespace
}  // namespace halosolve::test
