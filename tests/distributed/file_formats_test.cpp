// The layouts that other programs write, and what their readers refuse.
#include <random>

#include <fmt/ranges.h>

#include <halosolve/io/raw_entries.hpp>
#include <halosolve/io/read.hpp>

#include "fuzz/parsers.hpp"
#include "support/files.hpp"
#include "support/matrices.hpp"

namespace halosolve::test {
namespace {

namespace fs = std::filesystem;
using Z = Complex<double>;
using testing::ElementsAre;

class Formats : public FileTest {
protected:
    fs::path make(decltype(Parser::write) write, const std::string& bytes) const {
        std::string name;
        on_rank_0([&] { name = write(bytes, directory); });
        context().communicator().broadcast(name, 0);
        return name;
    }
    fs::path hdf5(const std::string& script) const { return make(write_hdf5, script); }
    fs::path hypre(const std::string& files) const { return make(write_hypre, files); }
    fs::path petsc(const std::string& numbers, int width = 4, int real_width = 8) const {
        return file_with(petsc_bytes(numbers, width, real_width));
    }
    fs::path amgx(const std::string& rest, bool gzip = false, const char* field = "real general") const {
        return make(write_plain,
                    fmt::format("{}%%MatrixMarket matrix coordinate {}\n%%{}", gzip ? "z" : "", field, rest));
    }
    fs::path binsparse(const std::string& format, const std::string& shape, const std::string& arrays) const {
        return hdf5(
            fmt::format(R"(text / binsparse {{"binsparse": {{"format": "{}", "shape": {}, "data_types": {{}}}}}})"
                        "\n{}",
                        format, shape, arrays));
    }

    template <class T = double>
    static std::vector<T> read(const fs::path& file, const char* object = "", const ReadOptions& options = {}) {
        return dense(read_matrix<T>(context(), file, object, options));
    }
    template <class T = double>
    static std::vector<T> values_of(const std::optional<FileObject>& vector) {
        return collect(read_vector<T>(equal_rows(context(), vector.value()), vector.value()));
    }
    static void expect_refused(const fs::path& file, const std::string& words) {
        const auto read_system = [&] {
            const StoredSystem system = find_system(context(), file);
            read_entries<Z>(context(), system.A);
            if (system.b) values_of<Z>(system.b);
        };
        EXPECT_THAT(read_system, refuses(file, words));
    }
};

TEST_F(Formats, BinsparseHasTheSameMatrixInEveryLayout) {
    const std::string by_rows = "data /indices_1 u4 3 0 3 1\ndata /values f8 3 1 2 3\n";
    const std::string by_columns = "gzip /indices_1 i8 3 0 2 0\ndata /values f4 3 1 3 2\n";
    const std::pair<const char*, std::string> layouts[] = {
        {"CSR", by_rows + "data /pointers_to_1 u1 4 0 2 2 3"},
        {"DCSR", by_rows + "data /pointers_to_1 i4 3 0 2 3\ndata /indices_0 i4 2 0 2"},
        {"COO", by_rows + "data /indices_0 i4 3 0 0 2"},
        {"COOR", by_rows + "data /indices_0 i4 3 0 0 2"},
        {"CSC", by_columns + "data /pointers_to_1 i4 5 0 1 2 2 3"},
        {"DCSC", by_columns + "data /pointers_to_1 i4 4 0 1 2 3\ndata /indices_0 i4 3 0 1 3"},
        {"COOC", by_columns + "data /indices_0 i4 3 0 1 3"},
        {"DMAT", "data /values f8 12 1 0 0 2 0 0 0 0 0 3 0 0"},
        {"DMATC", "gzip /values f8 12 1 0 0 0 0 3 0 0 0 2 0 0"}};
    for (const auto& [format, arrays] : layouts) {
        SCOPED_TRACE(format);
        EXPECT_THAT(read(binsparse(format, "[3, 4]", arrays)), ElementsAre(1, 0, 0, 2, 0, 0, 0, 0, 0, 3, 0, 0));
        if (format[1] == 'M') continue;
        EXPECT_THAT(read(binsparse(format, "[1, 2]", "")), ElementsAre(0, 0));
    }
    EXPECT_THAT(read(binsparse("CVEC", "[3]", "data /indices_0 i4 1 2\ndata /values f8 1 5")), ElementsAre(0, 0, 5));
}

TEST_F(Formats, BinsparseNamesTheBadIndex) {
    const std::string one = "data /values f8 1 1\n", zero = "data /indices_1 i4 1 0\n";
    expect_refused(binsparse("COO", "[2, 2]", one + zero + "data /indices_0 i4 1 2"),
                   "indices_0[0] is 2, outside 0 to 1");
    expect_refused(binsparse("COO", "[2, 2]", one + zero + "data /indices_0 i4 2 0 0"),
                   "1 stored values, but 2 in indices_0");
    expect_refused(binsparse("CSC", "[2, 2]", one + "data /indices_1 u4 1 4294967295\ndata /pointers_to_1 i4 3 0 0 1"),
                   "indices_1[0], in column 1, is 4294967295");
    expect_refused(binsparse("DCSR", "[2, 2]", one + zero + "data /pointers_to_1 i4 2 0 1"),
                   "0 rows by indices_0, but 2 pointers");
    expect_refused(binsparse("DMAT", "[1000000, 1000000]", one), "needs 1000000000000 real values");
    expect_refused(binsparse("custom", "[2, 2]", ""), "the format 'custom'");
}

// Only read, since no matrix of that width fits a test.
TEST_F(Formats, IndicesMayNeedMoreThan32Bits) {
    const auto expect_columns = [](const fs::path& file) {
        const RawEntries entries = find_system(context(), file).A.read(Partition::equal(context(), 1));
        GlobalIndex sum = 0;
        for (Offset e = 0; e < entries.columns.size(); ++e) sum += entries.columns[e];
        EXPECT_EQ(context().communicator().sum(sum), 5000000003);
    };
    expect_columns(amgx("\n1 6000000000 3\n1 2 5\n1 5000000001 7\n1 3 5\n"));
    expect_columns(petsc("1211216 1 6000000000 2  2  3 5000000000  1. 2.", 8));
}

TEST_F(Formats, ScipyGroupsTakeTheirOrientationFromTheFileOrTheUser) {
    const std::string arrays = "data /g/m/indptr i4 3 0 2 2\ndata /g/m/indices i4 2 1 0\ndata /g/m/data f8 2 2 1\n";
    const std::string square = arrays + "counts /g/m shape 2 2\n";
    EXPECT_THAT(read(hdf5(square + "text /g/m encoding-type csr_matrix")), ElementsAre(1, 2, 0, 0));
    EXPECT_THAT(read(hdf5(arrays + "text /g/m format csc"), "", {.orientation = Orientation::csr}),
                ElementsAre(1, 0, 2, 0));
    EXPECT_THAT(read(hdf5(arrays + "data /g/m/shape i8 2 3 2")), ElementsAre(1, 0, 2, 0, 0, 0));
    EXPECT_THAT(read(hdf5(arrays + "counts /g/m h5sparse_shape 2 3")), ElementsAre(1, 2, 0, 0, 0, 0));
    EXPECT_THAT(read(hdf5(square), "", {.orientation = Orientation::csc}), ElementsAre(1, 0, 2, 0));
    expect_refused(hdf5(square), "/g/m: does not record whether it is CSR or CSC");
    expect_refused(hdf5(square + "text /g/m format bsr"), "the format 'bsr'");
    expect_refused(hdf5(arrays + "counts /g/m shape 2 -2"), "attribute shape");
}

TEST_F(Formats, MatlabArraysAreReversedAndGiveWayToTheSparseOne) {
    const fs::path file = hdf5(
        "counts /P/K MATLAB_sparse 2\ndata /P/K/jc i8 3 0 1 1\ndata /P/K/ir i8 1 1\ndata /P/K/data c16 1 3 4\n"
        "data /P/b f8 1x2 5 6\ntext /P/b MATLAB_class double\ngzip /D f8 3x2 1 2 3 4 5 6\ntext /D MATLAB_class double\n"
        "data /P/x0 i8 2 0 0\ncounts /P/x0 MATLAB_empty 1\ndata /P/name u1 2x1 65 66\ntext /P/name MATLAB_class char\n"
        "data /#refs#/a f8 2x2 1 2 3 4");
    EXPECT_EQ(list_objects(context(), file).size(), 3);
    EXPECT_THAT(read<Z>(file), ElementsAre(Z(0), Z(0), Z(3, 4), Z(0)));
    EXPECT_THAT(read(file, "D"), ElementsAre(1, 3, 5, 2, 4, 6));
    EXPECT_THAT(values_of(find_system(context(), file).b), ElementsAre(5, 6));
    EXPECT_FALSE(find_system(context(), file).x0);
}

TEST_F(Formats, APlainTableIsAMatrixOrPetscsBlockVector) {
    const fs::path file = hdf5(
        "gzip /A f8 3x3 1 2 3 4 5 6 7 8 9\ndata /v f8 3x2 1 2 3 4 5 6\n"
        "data /z f8 1x2x2 1 2 3 4\ncounts /z complex 1");
    EXPECT_THAT(read(file), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9));
    EXPECT_THAT(values_of(find_vector(context(), file, "v")), ElementsAre(1, 2, 3, 4, 5, 6));
    EXPECT_THAT(values_of<Z>(find_vector(context(), file, "z")), ElementsAre(Z(1, 2), Z(3, 4)));
}

TEST_F(Formats, ReadsTheColumnsOfATable) {
    const Partition nodes = Partition::from_local_size(context(), context().rank() == context().ranks() - 1 ? 3 : 0);
    const auto expect_columns = [&](const fs::path& file) {
        for (const Partition& partition : {nodes, Partition::equal(context(), 3)}) {
            const std::vector<Vector<double>> columns = read_columns<double>(partition, file);
            ASSERT_EQ(columns.size(), 2);
            EXPECT_THAT(collect(columns[0]), ElementsAre(1, 3, 5));
            EXPECT_THAT(collect(columns[1]), ElementsAre(2, 4, 6));
        }
        EXPECT_THAT([&] { read_columns<double>(Partition::equal(context(), 2), file); },
                    refuses(file, "is 3 x 2, where 2 rows"));
    };
    expect_columns(file_with("%%MatrixMarket matrix array real general\n3 2\n1\n3\n5\n2\n4\n6\n"));
    expect_columns(binsparse("DMAT", "[3, 2]", "data /values f8 6 1 2 3 4 5 6"));
    expect_columns(hdf5("gzip /coords f8 3x2 1 2 3 4 5 6\ndata /b f8 3 1 1 1"));
    expect_columns(hdf5("data /xy f8 2x3 1 3 5 2 4 6\ntext /xy MATLAB_class double"));
}

TEST_F(Formats, PetscValuesAreSizedByWhereTheyEnd) {
    // As doubles that are taken for complex numbers, A's values would end exactly at the end of b.
    const std::string system = "1211216 2 2 3  2 1  1 0 1  2. 1. 3.  1211214 2  5. 6.";
    for (const auto& [width, real_width] : {std::pair{4, 8}, {4, 4}, {8, 4}, {8, 8}}) {
        const fs::path file = petsc(system + " 1211214 2  7. 8.", width, real_width);
        EXPECT_THAT(read(file), ElementsAre(1, 2, 0, 3));
        EXPECT_THAT(values_of(find_system(context(), file).b), ElementsAre(5, 6));
        EXPECT_THAT(values_of(find_vector(context(), file, "", VectorRole::guess)), ElementsAre(7, 8));
    }
    EXPECT_THAT(read(petsc(system)), ElementsAre(1, 2, 0, 3));
    EXPECT_THAT(read(petsc("1211216 2 2 -1  1. 2. 3. 4.  1211221 99")), ElementsAre(1, 2, 3, 4));
    EXPECT_THAT(read<Z>(petsc("1211214 1  1. 2.")), ElementsAre(Z(1, 2)));
    EXPECT_THAT(read<Z>(petsc("1211214 1  1. 2.", 4, 4), "#0", {.complex_float = true}), ElementsAre(Z(1, 2)));
}

TEST_F(Formats, PetscFaultsAreNamed) {
    expect_refused(petsc("1211216 2 2"), "is cut short before its number of entries");
    expect_refused(petsc("1211216 1000000000000 2 1  1", 8), "claims 1000000000000 row lengths");
    expect_refused(petsc("1211216 1 2 1000000000000  1  0", 8), "claims 1000000000000 column indices");
    expect_refused(petsc("1211216 2 2 3  2 1  0 1 1  1. 2."), "claims 3 values from byte 36");
    expect_refused(petsc("1211216 2 2 1  2 -1  0  1."), "row 0 has the length 2");
    expect_refused(petsc("1211216 2 2 2  1 0  0 1  1. 2."), "the lengths of its rows add up to 1");
    expect_refused(petsc("1211216 2 2 1  0 1  2  1."), "columns[0], in row 1, is 2, outside 0 to 1");
    // Half of b must not pass for floats.
    expect_refused(petsc("1211216 2 2 1  1 0  0  1.  1211214 2  1."), "#1: starts at byte 36 and claims 2 values");
}

TEST_F(Formats, HypreSetsItsOwnRowsAndAddsToOthers) {
    const fs::path first =
        hypre("1 1 1 1\n1 1 9\n2 2 10\n1 2 2\n2 2 20\n1 1 1\n\f2 1 2 1\n\f2 2 2 2\n2 2 8\n1 1 .5\n2 2 4\n");
    for (const fs::path& name : {first, directory / "ij", directory / "ij.00002"}) {
        EXPECT_THAT(read(name), ElementsAre(1.5, 2, 0, 34));
    }
    EXPECT_EQ(find_system(context(), first).A.files.size(), 3);
    EXPECT_THAT(values_of(find_vector(context(), hypre("0 1\n0 1\n2 5\n1 7\n1 2\n\f2 2\n2 3"))), ElementsAre(1, 2, 8));
}

TEST_F(Formats, HypreFaultsAreNamed) {
    const std::string first = "0 0 0 0\n0 0 1\n\f";
    expect_refused(hypre(first + "1 1 1 1\n1 1 1\n1 0 1\n1 x 1\n"), "ij.00001: line 4: the column index 'x'");
    expect_refused(hypre(first + "1 1 1 1\n1 2 1\n"), "2 is outside 0 to 1; a later file may be missing");
    expect_refused(hypre(first + "5 5 5 5\n"), "does not go on from");
    expect_refused(hypre(first + "1 1 1 1\n1 0 1.25e+00\n1 1 1.2"), "ij.00001: is cut short");
    expect_refused(hypre("0 999999999999 0 999999999999\n0 0 1\n"), "claims to be 1000000000000 x");
    const fs::path file = hypre(first + "1 1 1 1\n\f2 2 2 2\n");
    on_rank_0([&] { fs::remove(directory / "ij.00001"); });
    expect_refused(file, "ij.00001 is missing");
}

TEST_F(Formats, AmgxAppendsDiagonalBlocksAndVectors) {
    const std::string matrix = "4 4 2\n0 3 9\n\n2 0 -9\n1 2 3 4 \n5 6 7 8 \n";
    for (const bool gzip : {false, true}) {
        for (const char* vectors : {"4\n1\n2\n3\n4\n4\n5\n6\n7\n8\n", "1\n2\n3\n4\n5 6\n7 8"}) {
            const fs::path file = amgx("NVAMG 2 2 diagonal sorted rhs solution base0\n" + matrix + vectors, gzip);
            EXPECT_THAT(read(file), ElementsAre(1, 2, 0, 9, 3, 4, 0, 0, -9, 0, 5, 6, 0, 0, 7, 8));
            EXPECT_THAT(values_of(find_system(context(), file).b), ElementsAre(1, 2, 3, 4));
            EXPECT_THAT(values_of(find_system(context(), file).x0), ElementsAre(5, 6, 7, 8));
        }
    }
    const fs::path file = amgx("AMGX 1 solution\n2 2 1\n2 1 1 2\n2\n3 4\n5 6\n", false, "complex hermitian");
    EXPECT_THAT(read<Z>(file), ElementsAre(Z(0), Z(1, -2), Z(1, 2), Z(0)));
    EXPECT_THAT(values_of<Z>(find_system(context(), file).x0), ElementsAre(Z(3, 4), Z(5, 6)));
    EXPECT_FALSE(find_system(context(), file).b);
    EXPECT_THAT(read(amgx(" AMGX base0 is not used here\n1 1 1\n1 1 5\n")), ElementsAre(5));
}

TEST_F(Formats, AmgxFaultsAreNamed) {
    const std::string start = "AMGX rhs\n2 2 2\n1 1 1\n2 2 1\n";
    expect_refused(amgx(start + "2\n1\n"),
                   "line 7: AmgX's line promises 3 numbers after the entries, but the file has 2");
    expect_refused(amgx(start + "3\n1\n1\n"), "the rhs has the length 3, where 2 is needed");
    expect_refused(amgx(start + "2\n1\none\n"), "line 8: the value 'one'");
    expect_refused(amgx("AMGX rhs\n2 2 2\n1 1 1\n"), "ends after 1 of the 2 entries");
    expect_refused(amgx("AMGX 2 diagonal\n3 3 0\n"), "no diagonal of 2 x 2 blocks");
    expect_refused(amgx("AMGX 0\n3 3 0\n"), "line 2: AmgX's line takes one or two block sizes");
}

TEST_F(Formats, ALoneTriangleMeansWhatTheUserSays) {
    const std::string banner = "%%MatrixMarket matrix coordinate complex general\n";
    const fs::path file = file_with(banner + "2 2 2\n2 1 3 4\n1 2 0 0\n");
    EXPECT_THAT(read<Z>(file), ElementsAre(Z(0), Z(0), Z(3, 4), Z(0)));
    EXPECT_EQ(read<Z>(file, "", {.triangle = Triangle::symmetric})[1], Z(3, 4));
    EXPECT_EQ(read<Z>(file, "", {.triangle = Triangle::hermitian})[1], Z(3, -4));
    EXPECT_EQ(read<Z>(file, "", {.triangle = Triangle::skew})[1], Z(-3, -4));
    EXPECT_THAT([&] { read<Z>(file, "", {.triangle = Triangle::ask}); }, refuses(file, "1 entries below the diagonal"));
    for (const char* whole : {"2 2 2\n2 1 3 4\n1 2 1 0\n", "2 2 1\n1 1 1 0\n", "2 3 1\n1 2 1 0\n"}) {
        const std::vector<Z> stored = read<Z>(file_with(banner + whole));
        for (const Triangle meaning : {Triangle::ask, Triangle::symmetric})
            EXPECT_EQ(read<Z>(file, "", {.triangle = meaning}), stored);
    }
}

TEST_F(Formats, SaysWhatToDoAboutThoseItDoesNotRead) {
    expect_refused(file_with("MATLAB 5.0 MAT-file, Platform: GLNXA64"), "save it with -v7.3");
    expect_refused(file_with("PK\3\4"), ".npz");
    expect_refused(make(write_plain, "z0 0 0 0\n0 0 1\n"), "must be gunzipped first");
}

TEST_F(Formats, RefusesGzipThatInflatesBeyondItsEntries) {
    const std::string start = "z%%MatrixMarket matrix coordinate real general\n";
    for (const char* before : {"%\n", "2 2 1\n", "%%AMGX rhs\n2 2 1\n"}) {
        expect_refused(make(write_plain, start + before + std::string(8 << 20, '\n') + "1 1 1\n"),
                       "nearly all are blanks");
    }
    expect_refused(make(write_plain, start + "2 2 1000000000\n1 1 1\n"), "promises 1000000000 entries in only");
}

TEST_F(Formats, GiveEachRankOnlyItsShare) {
    constexpr int n = 2000;
    std::string lines, ones, reals, places;
    for (int i = 0; i < n; ++i) {
        lines += fmt::format("{0:4} {0:4} 1\n", i);
        ones += " 1";
        reals += " 1.";
        places += fmt::format(" {}", i);
    }
    const auto expect_shares = [&](const fs::path& file) {
        const Offset bytes = read_entries<double>(context(), find_system(context(), file).A).bytes();
        EXPECT_NEAR(bytes, 16.0 * n / context().ranks(), 64);
    };
    for (const bool gzip : {false, true})
        expect_shares(amgx(fmt::format("AMGX base0\n{0} {0} {0}\n{1}", n, lines), gzip));
    expect_shares(hypre(fmt::format("0 {0} 0 {0}\n{1}", n - 1, lines)));
    expect_shares(petsc(fmt::format("1211216 {0} {0} {0} {1} {2} {3}", n, ones, places, reals)));
    expect_shares(
        binsparse("CSC", fmt::format("[{0}, {0}]", n),
                  fmt::format("data /pointers_to_1 i8 {0} {2} {1}\ndata /indices_1 i8 {1} {2}\ndata /values f8 {1} {3}",
                              n + 1, n, places, ones)));
}

// A damaged file is read or refused alike on every rank, and never gives entries that assembly rejects.
TEST_F(Formats, SurviveSeededDamage) {
    for (const Parser& parser : parsers()) {
        std::mt19937 random(1);
        int refused = 0;
        for (const std::string& seed : parser.seeds) {
            SCOPED_TRACE(parser.name + ": " + testing::PrintToString(seed));
            ASSERT_TRUE(read_everything(context(), make(parser.write, seed)));
            for (int trial = 0; trial < (parser.name == "hdf5" ? 4 : 12); ++trial) {
                std::string bytes = seed;
                const std::size_t at = random() % bytes.size();
                const std::string changes[] = {
                    "", "0", "-1", "\n", "999999999999", std::string(1, static_cast<char>(random()))};
                bytes.replace(at, trial % 4 == 3 ? bytes.size() : 1, changes[random() % std::size(changes)]);
                refused += read_everything(context(), make(parser.write, bytes)) ? 0 : 1;
            }
        }
        EXPECT_GT(refused, 0) << parser.name;
    }
}

TEST_F(Formats, GiveTheSameRandomMatrixAndReportProgress) {
    for (unsigned seed = 0; seed < 6; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const int rows = 1 + static_cast<int>(random() % 9), columns = 1 + static_cast<int>(random() % 9);
        std::vector<double> expected(rows * columns);
        std::vector<int> pointers{0}, lengths, indices;
        std::string values, lines;
        for (int i = 0; i < rows; ++i) {
            for (int j = columns; j-- > 0;) {
                if (random() % 3 > 0 && i + j > 0) continue;
                const double value = expected[i * columns + j] = static_cast<double>(random()) / 7;
                indices.push_back(j);
                values += fmt::format(" {:.17e}", value);
                lines += fmt::format("{} {} {}\n", i + 1, j + 1, value);
            }
            lengths.push_back(static_cast<int>(indices.size()) - pointers.back());
            pointers.push_back(static_cast<int>(indices.size()));
        }
        const auto expect_it = [&](const fs::path& file) {
            double reached = 0;
            EXPECT_EQ(read(file, "", {.progress = [&](double share) { reached = share; }}), expected);
            EXPECT_EQ(context().communicator().max(reached), 1);
        };
        const std::size_t count = indices.size();
        expect_it(amgx(fmt::format("\n{} {} {}\n{}", rows, columns, count, lines), seed % 2 == 1));
        expect_it(hypre(fmt::format("1 {} 1 {}\n{}", rows, columns, lines)));
        expect_it(petsc(fmt::format("1211216 {} {} {} {} {} {}", rows, columns, count, fmt::join(lengths, " "),
                                    fmt::join(indices, " "), values)));
        expect_it(
            binsparse("CSR", fmt::format("[{}, {}]", rows, columns),
                      fmt::format("data /pointers_to_1 i4 {} {}\ndata /indices_1 i8 {} {}\ndata /values f8 {} {}",
                                  rows + 1, fmt::join(pointers, " "), count, fmt::join(indices, " "), count, values)));
    }
}

}  // namespace
}  // namespace halosolve::test
