// Assembly from CSR rows and triplets, value updates, memory, and bad input.
#include <map>

#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/distribution/redistribution.hpp>

#include "support/matrices.hpp"

namespace halosolve::test {
namespace {

// Small integers, whose sums are exact in any order.
std::vector<double> whole_values(const Pattern& pattern, unsigned seed) {
    std::vector<double> values = random_values<double>(std::ssize(pattern.positions), seed);
    for (double& value : values) value = std::round(9 * value);
    return values;
}

void expect_canonical(const Matrix<double>& A, const Pattern& pattern, const std::vector<double>& values) {
    std::map<std::pair<GlobalIndex, GlobalIndex>, double> sums;
    for (std::size_t e = 0; e < values.size(); ++e)
        sums[{pattern.positions[e].row, pattern.positions[e].column}] += values[e];
    Pattern canonical{"", pattern.rows, pattern.columns};
    std::vector<double> merged;
    for (const auto& [at, sum] : sums) {
        canonical.positions.push_back({at.first, at.second});
        merged.push_back(sum);
    }
    const HostRows<double> expected = owned_rows(A.rows(), canonical, merged), found = A.to_host();
    EXPECT_EQ(A.nonzeros(), std::ssize(merged)) << pattern.name;
    EXPECT_TRUE(found.offsets == expected.offsets && found.columns == expected.columns) << pattern.name;
    EXPECT_TRUE(found.values == expected.values) << pattern.name;
}

// The entries are dealt out to the ranks in turn, whoever owns their rows.
template <class T>
std::vector<T> dealt(const std::vector<T>& all) {
    std::vector<T> mine;
    for (std::size_t e = context().rank(); e < all.size(); e += context().ranks()) mine.push_back(all[e]);
    return mine;
}

template <class I>
std::pair<std::vector<I>, std::vector<I>> dealt_indices(const Pattern& pattern) {
    std::pair<std::vector<I>, std::vector<I>> indices;
    for (const auto [row, column] : dealt(pattern.positions)) {
        indices.first.push_back(static_cast<I>(row));
        indices.second.push_back(static_cast<I>(column));
    }
    return indices;
}

template <class T>
Buffer<T> on_device(const std::vector<T>& host) {
    return Buffer<T>(stream(), host);
}

TEST(Assembly, CsrRowsFromEitherMemoryGiveTheCanonicalMatrix) {
    for (const Pattern& pattern : patterns()) {
        const Partition rows = Partition::equal(context(), pattern.rows),
                        columns = Partition::equal(context(), pattern.columns);
        const auto values = whole_values(pattern, 1), later = whole_values(pattern, 2);
        const HostRows<double> host = owned_rows(rows, pattern, values);
        Matrix<double> A(rows, columns, host);
        expect_canonical(A, pattern, values);
        A.update_values(on_device(owned_rows(rows, pattern, later).values));
        expect_canonical(A, pattern, later);

        const std::vector<Index> offsets(host.offsets.begin(), host.offsets.end()),
            indices(host.columns.begin(), host.columns.end());
        Matrix<double> B(rows, columns, CsrRows<double>{on_device(offsets), on_device(indices), on_device(host.values)},
                         Format::sliced);
        expect_canonical(B, pattern, values);
    }
}

TEST(Assembly, TripletsFromEitherMemoryGoToTheirOwners) {
    for (const Pattern& pattern : patterns()) {
        const Partition rows = partitions(pattern.rows).back(), columns = Partition::equal(context(), pattern.columns);
        const auto values = whole_values(pattern, 1), later = whole_values(pattern, 2);
        const auto [i, j] = dealt_indices<GlobalIndex>(pattern);
        Matrix<double> A(Partition::equal(context(), pattern.rows), columns, Triplets<double>{i, j, dealt(values)});
        expect_canonical(A, pattern, values);
        A.update_values(on_device(dealt(later)));
        expect_canonical(A, pattern, later);

        const auto [narrow_i, narrow_j] = dealt_indices<Index>(pattern);
        const Matrix<double> B(rows, columns,
                               Triplets<double>{on_device(narrow_i), on_device(narrow_j), on_device(dealt(values))});
        expect_canonical(B, pattern, values);
    }
}

TEST(Assembly, DuplicatesAreSummedInTheOrderGiven) {
    const Partition one = Partition::equal(context(), 1);
    std::vector<double> values;
    if (context().rank() == 0) {
        values.assign(20000, 1);  // each is lost beside 1e17, across the pieces of an upload too
        values.front() = 1e17;
        values[values.size() - 2] = -1e17;
    }
    const std::vector<Index> zeros(values.size());
    EXPECT_EQ(frobenius_norm(Matrix<double>(one, Triplets<double>{zeros, zeros, values})), 1);
}

TEST(Assembly, GlobalIndicesPassTwoToThe32) {
    const GlobalIndex share = 2'000'000'000, last = share * context().ranks() - 1;
    const Partition rows = Partition::from_local_size(context(), 1),
                    columns = Partition::from_local_size(context(), share);
    const HostRows<double> given{{0, 3}, {0, last / 2, last}, {1, 2, 3}};
    const Matrix<double> A(rows, columns, given);
    EXPECT_EQ(A.to_host().columns, given.columns);
    const Partition backwards =
        Partition::from_indices(context(), std::vector{context().ranks() - 1 - context().rank()});
    EXPECT_EQ(redistributed(A, backwards, columns).to_host().columns, given.columns);
    EXPECT_THAT([] { Partition::equal(context(), 1'000'000'000'000); }, fails_with("a rank can own 0 to"));
}

// Constant coefficients make slices share their values, and an update must undo and redo that.
TEST(Assembly, UpdatesTurnConstantCoefficientsVariableAndBack) {
    const Pattern pattern = grid_pattern(128, 150);
    const auto x = random_values<double>(pattern.rows, 1);
    std::vector<double> constant;
    for (const auto [row, column] : pattern.positions) constant.push_back(row == column ? 4 : -1);
    std::vector<double> doubled = constant, one_changed = constant;
    for (double& value : doubled) value *= 2;
    one_changed[one_changed.size() / 3] = 17;

    Matrix<double> A = make_matrix(Partition::equal(context(), pattern.rows), pattern, constant);
    const SlicedView<double>& sliced = A.local().view().sliced;
    const auto headers = ConstView<Slice>(stream(), sliced.borrowing, ceil_div(A.local().rows(), warp_size)).to_host();
    EXPECT_GT(std::count_if(headers.begin(), headers.end(), [](Slice s) { return s.borrows_values(); }),
              std::ssize(headers) * 3 / 4);

    Vector<double> y(A.rows());
    for (const auto& values :
         {constant, doubled, one_changed, constant, random_values<double>(std::ssize(constant), 2), constant}) {
        A.update_values(owned_rows(A.rows(), pattern, values).values);
        multiply(A, distribute(A.rows(), x), y);
        EXPECT_TRUE(matches(y, reference_product(pattern, values, x)));
    }
}

TEST(Assembly, UpdatesDoNotAllocate) {
    const Pattern& pattern = pattern_named("shuffled");
    const HostRows<double> host =
        owned_rows(Partition::equal(context(), pattern.rows), pattern, whole_values(pattern, 1));
    Matrix<double> A(Partition::equal(context(), pattern.rows), host);
    const Buffer<double> values = on_device(host.values);
    A.update_values(host.values);  // the first from the host keeps a staging buffer
    const Offset before = stream().memory_use().allocations;
    A.update_values(values);
    A.update_values(host.values);
    EXPECT_EQ(stream().memory_use().allocations, before);
}

TEST(Assembly, PeakMemoryIsUnderTwiceTheCsrSize) {
    for (const char* name : {"grid", "blocks", "banded", "few long rows", "arrow", "wells", "mostly empty"}) {
        Pattern pattern = pattern_named(name);
        for (const bool shuffled : {false, true}) {
            if (shuffled) std::shuffle(pattern.positions.begin(), pattern.positions.end(), std::mt19937(1));
            const Partition rows = Partition::equal(context(), pattern.rows),
                            columns = Partition::equal(context(), pattern.columns);
            const HostRows<double> host = owned_rows(rows, pattern, whole_values(pattern, 1));
            const Offset before = stream().memory_use().bytes;
            stream().reset_peak();
            const Matrix<double> A(rows, columns, host);
            const Offset csr = 12 * std::ssize(host.values) + Offset{8} * rows.local_size();
            const Offset fixed = stream().on_gpu() ? 32768 : 4096;  // the smallest staging buffer, and CUB's scratch
            EXPECT_LT(stream().memory_use().peak_bytes - before, 2 * csr + fixed)
                << name << (shuffled ? ", shuffled" : "");
        }
    }
}

TEST(Assembly, TheLayoutSuitsTheMatrix) {
    const Context alone(MPI_COMM_SELF, device_choice());
    const auto packed = [&](const char* name, Format format = Format::automatic) {
        const Pattern& pattern = pattern_named(name);
        const Matrix<double> A = make_matrix(Partition::equal(alone, pattern.rows), pattern,
                                             random_values<double>(std::ssize(pattern.positions), 1), format);
        return std::pair(A.local().format(),
                         static_cast<double>(A.local().bytes()) / static_cast<double>(A.nonzeros()));
    };
    using testing::Lt, testing::Pair;
    EXPECT_THAT(packed("grid"), Pair(Format::sliced, Lt(9)));  // bytes for each entry
    EXPECT_THAT(packed("blocks"), Pair(Format::sliced, Lt(9)));
    EXPECT_EQ(packed("banded").first, stream().on_gpu() ? Format::csr : Format::sliced);  // too few rows for a GPU
    EXPECT_THAT(packed("banded", Format::sliced), Pair(Format::sliced, Lt(10.5)));
    EXPECT_THAT(packed("arrow", Format::sliced), Pair(Format::sliced, Lt(11.5)));
    EXPECT_EQ(packed("few long rows").first, Format::csr);
    EXPECT_EQ(packed("uneven").first, Format::csr);
    EXPECT_THAT(packed("mostly empty"), Pair(Format::sliced, Lt(30)));  // CSR's offsets alone would be 170
}

TEST(Assembly, AGpuSparesLaunchesUnlessTheHaloIsLarge) {
    const auto format = [](const char* name) {
        const Pattern& pattern = pattern_named(name);
        return make_matrix(Partition::equal(context(), pattern.rows), pattern, whole_values(pattern, 1))
            .local()
            .format();
    };
    EXPECT_EQ(format("wells"), stream().on_gpu() ? Format::csr : Format::sliced);
    EXPECT_EQ(format("arrow"), stream().on_gpu() && context().ranks() == 1 ? Format::csr : Format::sliced);
}

TEST(Assembly, OneRanksBadInputIsEveryRanksError) {
    const Partition rows = Partition::from_local_size(context(), 2);
    const bool culprit = context().rank() == context().ranks() - 1;
    const HostRows<double> good{{0, 1, 2}, {rows.first(), rows.first() + 1}, {1, 1}};
    const auto csr = [&](const HostRows<double>& bad) {
        return [&, bad] { Matrix<double>(rows, culprit ? bad : good); };
    };
    const std::string last_row = "row " + std::to_string(rows.size() - 1);
    EXPECT_THAT(csr({{0, 1, 2}, {0, rows.size()}, {1, 1}}),
                fails_with(last_row + " has an entry in column " + std::to_string(rows.size())));
    EXPECT_THAT(csr({{0, 0, 2}, {-1, 0}, {1, 1}}), fails_with(last_row + " has an entry in column -1"));
    EXPECT_THAT(csr({{0, 3, 2}, {0, 0}, {1, 1}}), fails_with(last_row + " go back, from 3 to 2"));
    EXPECT_THAT(csr({{1, 2, 3}, {0, 0}, {1, 1}}), fails_with("start at 1"));
    EXPECT_THAT(csr({{0, 1, 5}, {0, 0}, {1, 1}}), fails_with("end at 5"));
    EXPECT_THAT(csr({{0, 2}, {0, 0}, {1, 1}}), fails_with("2 rows need 3 offsets"));
    EXPECT_THAT(csr({{0, 1, 2}, {0, 0}, {1}}), fails_with("2 column indices were given, but 1 values"));

    const auto triplet = [&](GlobalIndex i, GlobalIndex j) {
        return [&, i, j] {
            Matrix<double>(
                rows, Triplets<double>{std::vector{culprit ? i : 0}, std::vector{culprit ? j : 0}, std::vector{1.0}});
        };
    };
    EXPECT_THAT(triplet(rows.size(), 0), fails_with("entry 0 is in row " + std::to_string(rows.size())));
    EXPECT_THAT(triplet(0, -7), fails_with("row 0 has an entry in column -7"));

    Matrix<double> A(rows, good);
    EXPECT_THAT([&] { A.update_values(std::vector<double>(culprit ? 3 : 2)); },
                fails_with("3 values were given for 2 entries"));
    EXPECT_EQ(A.to_host().values, good.values);
}

TEST(Assembly, RunningOutOfMemoryOnOneRankIsAnErrorAndLeaksNothing) {
    const Pattern& pattern = pattern_named("shuffled");
    const Partition rows = Partition::equal(context(), pattern.rows);
    const auto [i, j] = dealt_indices<GlobalIndex>(pattern);
    const auto values = whole_values(pattern, 1);
    const Offset before = stream().memory_use().bytes;
    int failures = 0;
    for (Offset room = 0;; room += 4000 + room / 8, ++failures) {
        if (context().rank() == 0) stream().limit_memory(before + room);
        try {
            const Matrix<double> A(rows, Triplets<double>{i, j, dealt(values)});
            stream().limit_memory(std::numeric_limits<Offset>::max());
            expect_canonical(A, pattern, values);
            break;
        } catch (const Error& error) {
            EXPECT_TRUE(error.collective());
            EXPECT_THAT(error.what(), testing::HasSubstr("out of memory"));
            EXPECT_EQ(stream().memory_use().bytes, before);
        }
    }
    EXPECT_GT(failures, 5);
}

}  // namespace
}  // namespace halosolve::test
