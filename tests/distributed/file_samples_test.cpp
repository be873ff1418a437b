// Files that other programs wrote, against the sizes and sums of their index.
#include <halosolve/io/read.hpp>

#include "support/files.hpp"
#include "support/matrices.hpp"
#include "support/table.hpp"

namespace halosolve::test {
namespace {

using Z = Complex<double>;

void expect_sums(TableRow& row, const std::vector<Z>& entries, GlobalIndex columns) {
    double squares = 0;
    Z checksum = 0;
    for (Offset k = 0; k < std::ssize(entries); ++k) {
        const GlobalIndex weight = (k / columns + 1) + 2 * (k % columns + 1);
        squares += squared(entries[k]);
        checksum += entries[k] * static_cast<double>(weight);
    }
    const double norm = std::stod(row["frobenius"]);
    EXPECT_NEAR(std::sqrt(squares), norm, 1e-13 * norm);
    EXPECT_NEAR(checksum.re, std::stod(row["checksum_re"]), 1e-10 * norm);
    EXPECT_NEAR(checksum.im, std::stod(row["checksum_im"]), 1e-10 * norm);
}

TEST(FileSamples, AreReadOrRefusedByName) {
    const auto index = shared_file("formats/index.tsv");
    if (!index) GTEST_SKIP() << "no formats/index.tsv in HALOSOLVE_SHARED";
    int read = 0;
    for (TableRow& row : read_table(*index)) {
        SCOPED_TRACE(row["file"] + " " + row["object"]);
        // hypre's files are listed as NAME.0000[0-3].
        const std::filesystem::path file = index->parent_path() / row["file"].substr(0, row["file"].find(".0000["));
        const std::string &layout = row["layout"], object = row["object"] == "-" ? "" : row["object"];
        const auto has = [&](const char* words) { return layout.find(words) != std::string::npos; };
        if (has("NOT HDF5") || has("filter lzf")) {
            EXPECT_THAT([&] { read_matrix<Z>(context(), file, object); },
                        refuses(file, has("lzf") ? "'lzf'" : "-v7.3"));
            continue;
        }
        const Matrix<Z> A = read_matrix<Z>(context(), file, object);
        EXPECT_EQ(A.rows().size(), std::stoll(row["rows"]));
        EXPECT_EQ(A.columns().size(), std::stoll(row["cols"]));
        EXPECT_EQ(A.nonzeros(), std::stoll(row["nnz"]));
        EXPECT_EQ(find_system(context(), file, object).A.complex, has("complex"));
        expect_sums(row, dense(A), A.columns().size());
        if (A.columns().size() == 1) expect_sums(row, collect(read_vector<Z>(A.rows(), file, object)), 1);
        ++read;
    }
    EXPECT_GE(read, 92);
}

TEST(FileSamples, BringTheirOwnVectors) {
    const auto folder = shared_file("formats");
    if (!folder) GTEST_SKIP() << "no formats in HALOSOLVE_SHARED";
    const auto names = [&](const char* file) {
        const StoredSystem system = find_system(context(), *folder / file);
        return system.A.name + " " + system.b.value().name + " " + (system.x0 ? system.x0->name : "none");
    };
    EXPECT_EQ(names("matlab/petsc_tiny_system.mat"), "/A /b /x0");
    EXPECT_EQ(names("petsc/tiny_system_with_x0"), "#0 #1 #2");
    EXPECT_EQ(names("petsc/hpd-complex-int64-float64"), "#0 #1 none");
}

}  // namespace
}  // namespace halosolve::test
