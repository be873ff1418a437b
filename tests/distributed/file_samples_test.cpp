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
        SCOPED_TRACE(row["file"]);
        const std::filesystem::path file = index->parent_path() / row["file"];
        const std::string layout = row["layout"].substr(0, row["layout"].find(','));
        if (!layout.starts_with("MM") && layout != "binsparse CSR" && layout != "binsparse DVEC") {
            if (!layout.starts_with("binsparse")) continue;
            EXPECT_THAT([&] { read_matrix<double>(context(), file); }, refuses(file, layout));
            continue;
        }
        const Matrix<Z> A = read_matrix<Z>(context(), file);
        EXPECT_EQ(A.rows().size(), std::stoll(row["rows"]));
        EXPECT_EQ(A.columns().size(), std::stoll(row["cols"]));
        EXPECT_EQ(A.nonzeros(), std::stoll(row["nnz"]));
        EXPECT_EQ(find_system(context(), file).A.complex, layout.find("complex") != std::string::npos);
        expect_sums(row, dense(A), A.columns().size());
        if (A.columns().size() == 1) expect_sums(row, collect(read_vector<Z>(A.rows(), file)), 1);
        ++read;
    }
    EXPECT_GE(read, 32);
}

}  // namespace
}  // namespace halosolve::test
