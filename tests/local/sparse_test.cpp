// The ELL and CSR operations, against plain loops on the host.
#include <halosolve/kernels/sparse.hpp>
#include <halosolve/kernels/sparse_entries.hpp>
#include <halosolve/kernels/transpose.hpp>

#include "support/matrices.hpp"

namespace halosolve::test {
namespace {

using testing::ElementsAre;

template <class T>
Buffer<T> on_device(const std::vector<T>& host) {
    return Buffer<T>(stream(), host);
}

// A pattern with random values, as CSR on the host.
template <class T>
struct Sample {
    const Pattern& pattern;
    std::vector<T> given = random_values<T>(std::ssize(pattern.positions), 1);
    Partition all_rows = Partition::equal(context(), pattern.rows);
    HostRows<T> host = owned_rows(all_rows, pattern, given);
    std::vector<Index> indices{host.columns.begin(), host.columns.end()};
    Index rows = static_cast<Index>(pattern.rows), columns = static_cast<Index>(pattern.columns);

    Csr<T> csr() const { return {columns, on_device(host.offsets), on_device(indices), on_device(host.values)}; }
    Index length(Index row) const { return static_cast<Index>(host.offsets[row + 1] - host.offsets[row]); }

    // Sliced ELL laid out on the host. Its padding holds NaN, and columns that are far out of range.
    Ell<T> ell(Index height) const {
        const Index run = height == unsliced ? std::max(rows, 1) : height;
        std::vector<Offset> starts{0};
        std::vector<Index> lengths, padded;
        std::vector<T> values;
        for (Index first = 0; first < rows; first += run) {
            for (Index row = first; row < std::min(rows, first + run); ++row) {
                lengths.push_back(length(row));
                padded.resize(std::max<Offset>(std::ssize(padded), starts.back() + Offset{run} * length(row)), 1 << 30);
                values.resize(padded.size(), Real<T>{NAN});
                for (Index k = 0; k < length(row); ++k) {
                    padded[starts.back() + ell_index(row - first, k, run)] = indices[host.offsets[row] + k];
                    values[starts.back() + ell_index(row - first, k, run)] = host.values[host.offsets[row] + k];
                }
            }
            starts.push_back(std::ssize(padded));
        }
        return {columns, height, on_device(starts), on_device(lengths), on_device(padded), on_device(values)};
    }

    // Calls test(view) for each layout. Plain ELL is left out where one full row would make it huge.
    void in_every_layout(const std::function<void(SparseView<T>)>& test) const {
        SCOPED_TRACE(pattern.name);
        test(csr());
        for (const Index height : {unsliced, 1, 7, 32}) {
            SCOPED_TRACE(height);
            if (height != unsliced || pattern.name != "arrow") test(ell(height));
        }
        for (const Format format : {Format::csr, Format::ell, Format::sliced}) {
            SCOPED_TRACE(to_string(format));
            test(pack(ell(5), format));
        }
    }
};

template <class T>
class SparseArrays : public testing::Test {};
TYPED_TEST_SUITE(SparseArrays, Scalars);

TYPED_TEST(SparseArrays, MultiplyAndConvertBackInEveryLayout) {
    using T = TypeParam;
    for (const Pattern& pattern : patterns()) {
        const Sample<T> sample{pattern};
        const auto x = random_values<T>(pattern.columns, 2);
        const Buffer<T> there = on_device(x);
        const Product expected = reference_product(pattern, sample.given, x);
        sample.in_every_layout([&](const SparseView<T>& A) {
            check(A, "A");
            Vector<T> y(sample.all_rows);
            gemv<T>(1, A, there, 0, y, y);
            EXPECT_TRUE(matches(y, expected));
            const Csr<T> back = to_csr(A);
            EXPECT_EQ(back.offsets().to_host(), sample.host.offsets);
            EXPECT_EQ(back.indices().to_host(), sample.indices);
            EXPECT_EQ(back.values().to_host(), sample.host.values);
        });
    }
}

TYPED_TEST(SparseArrays, ToEllConvertsValuesAndZeroesThePadding) {
    using T = TypeParam;
    using U = std::conditional_t<std::is_same_v<T, double>, float,
                                 Complex<Real<std::conditional_t<sizeof(T) == 16, float, double>>>>;
    for (const char* name : {"nothing", "no entries", "tall", "shuffled"}) {
        Sample<T> sample{pattern_named(name)};
        if (!sample.indices.empty()) sample.host.values[0] = 0;  // an explicit zero stays
        for (const Index height : {unsliced, 1, 7, 100, 4000}) {
            const Ell<T> expected = sample.ell(height);
            std::vector<Index> indices = expected.indices().to_host();
            std::vector<U> values;
            for (const T value : expected.values().to_host())
                values.push_back(static_cast<U>(is_finite(value) ? value : 0));
            std::replace(indices.begin(), indices.end(), 1 << 30, 0);
            const Ell<U> A = to_ell<U>(sample.csr(), height);
            EXPECT_EQ(A.lengths().to_host(), expected.lengths().to_host()) << name << height;
            EXPECT_EQ(A.indices().to_host(), indices) << name << height;
            EXPECT_EQ(A.values().to_host(), values) << name << height;
            if (height != unsliced) {
                EXPECT_EQ(A.starts().to_host(), expected.starts().to_host()) << name << height;
            }
        }
    }
}

TYPED_TEST(SparseArrays, ScaleRowsAndColumnsByOtherTypes) {
    using T = TypeParam;
    for (const char* name : {"few long rows", "arrow"}) {
        const Sample<T> sample{pattern_named(name)};
        const auto left = random_values<float>(sample.rows, 2);
        const auto right = random_values<Wide<T>>(sample.columns, 3);
        sample.in_every_layout([&](SparseView<T> A) {
            scale_rows(A, on_device(left));
            scale_columns(A, on_device(right));
            const std::vector<T> values = to_csr(A).values().to_host();
            long double worst = 0;
            for (Index row = 0; row < sample.rows; ++row) {
                for (Offset e = sample.host.offsets[row]; e < sample.host.offsets[row + 1]; ++e) {
                    const Exact want =
                        exact(left[row]) * exact(sample.host.values[e]) * exact(right[sample.indices[e]]);
                    const long double error = std::norm(exact(values[e]) - want) / std::norm(want);
                    if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
                }
            }
            EXPECT_LE(std::sqrt(worst), 3 * std::numeric_limits<Real<T>>::epsilon());
        });
    }
}

TYPED_TEST(SparseArrays, GetRowsAndValues) {
    using T = TypeParam;
    for (const char* name : {"arrow", "shuffled"}) {
        const Sample<T> sample{pattern_named(name)};
        sample.in_every_layout([&](const SparseView<T>& A) {
            Buffer<Complex<double>> dense(stream(), sample.columns);
            for (const Index row : {5, 40, sample.rows - 1}) {
                std::vector<T> expected(sample.columns, T{});
                std::vector<Complex<double>> wide(sample.columns, 0);
                for (Offset e = sample.host.offsets[row]; e < sample.host.offsets[row + 1]; ++e) {
                    expected[sample.indices[e]] += sample.host.values[e];
                    wide[sample.indices[e]] += static_cast<Complex<double>>(sample.host.values[e]);
                }
                get_row(A, row, dense);
                EXPECT_EQ(dense.to_host(), wide);
                for (const Index column : {0, row, sample.indices[sample.host.offsets[row]]}) {
                    EXPECT_EQ(get_value(A, row, column), expected[column]);
                }
            }
        });
    }
}

TEST(SparseArray, NonEmptyRowsListWhatSparseGemvTouches) {
    for (const char* name : {"no entries", "mostly empty", "arrow"}) {
        const Sample<double> sample{pattern_named(name)};
        std::vector<Index> listed;
        for (Index row = 0; row < sample.rows; ++row) {
            if (sample.length(row) > 0) listed.push_back(row);
        }
        const auto x = random_values<double>(sample.columns, 2);
        const Product expected = reference_product(sample.pattern, sample.given, x);
        sample.in_every_layout([&](const SparseView<double>& A) {
            EXPECT_EQ(count_non_empty_rows(A), std::ssize(listed));
            const Buffer<Index> rows = non_empty_rows(A);
            EXPECT_EQ(rows.to_host(), listed);
            Vector<double> r(sample.all_rows);
            sparse_gemv<double>(1, A, rows, on_device(x), r);
            EXPECT_TRUE(matches(r, expected));
        });
    }
}

TEST(SparseArray, PaddingNeverMeetsInfOrNaN) {
    const Sample<double> sample{pattern_named("mostly empty")};
    std::vector<double> x(sample.columns, NAN);
    for (const Index column : sample.indices) x[column] = 1;
    if (std::isnan(x[0])) x[0] = INFINITY;  // the column that to_ell() pads with
    Vector<double> y(sample.all_rows);
    gemv<double>(1, to_ell(sample.csr()), on_device(x), 0, y, y);
    EXPECT_TRUE(matches(y, reference_product(sample.pattern, sample.given, x)));
}

TEST(SparseArray, JacobiAndItsHaloHalfMakeOneStep) {
    // The rows (4 1 | 0) and (0 2 | 3), with old = (1, 2 | 5) and b = (10, 23).
    const Csr<double> L(2, on_device<Offset>({0, 2, 3}), on_device<Index>({0, 1, 1}), on_device<double>({4, 1, 2}));
    const Csr<double> H(1, on_device<Offset>({0, 0, 1}), on_device<Index>({0}), on_device<double>({3}));
    const auto d = on_device<double>({4, 2});
    Buffer<double> u(stream(), 2);
    jacobi<double>(to_ell(L), d, on_device<double>({10, 23}), on_device<double>({1, 2}), 0.5, u);
    jacobi_halo<double>(to_ell(H), non_empty_rows(H), d, on_device<double>({5}), 0.5, u);
    EXPECT_THAT(u.to_host(), ElementsAre(1.5, 3));
}

TEST(SparseArray, TheDiagonalMovesFirstOrIsAdded) {
    for (const char* name : {"nothing", "no entries", "one", "arrow", "tall", "wide", "shuffled"}) {
        const Sample<float> sample{pattern_named(name)};
        std::vector<Index> indices;
        std::vector<float> values;
        bool first = true, stored = true;
        for (Index row = 0; row < sample.rows; ++row) {
            const Offset begin = sample.host.offsets[row], end = sample.host.offsets[row + 1];
            const Offset at =
                std::find(sample.indices.data() + begin, sample.indices.data() + end, row) - sample.indices.data();
            if (row < sample.columns) {
                first = first && at == begin && at < end;
                stored = stored && at < end;
                indices.push_back(row);
                values.push_back(at < end ? sample.host.values[at] : 0);
            }
            for (Offset e = begin; e < end; ++e) {
                if (e == at) continue;
                indices.push_back(sample.indices[e]);
                values.push_back(sample.host.values[e]);
            }
        }
        sample.in_every_layout([&](const SparseView<float>& A) {
            EXPECT_EQ(has_diagonal_first(A), first);
            EXPECT_EQ(stores_diagonal(A), stored);
            const Ell<float> moved = to_ell(A, 3, RowOrder::diagonal_first);
            EXPECT_TRUE(has_diagonal_first(moved));
            for (const Csr<float>& csr : {to_csr(moved), to_csr(A, RowOrder::diagonal_first)}) {
                EXPECT_EQ(csr.indices().to_host(), indices);
                EXPECT_EQ(csr.values().to_host(), values);
            }
        });
    }
}

TEST(SparseArray, ScalingAPackedMatrixEndsItsSharingOfValues) {
    Sample<double> sample{pattern_named("grid")};
    std::fill(sample.host.values.begin(), sample.host.values.end(), 1);
    LocalMatrix<double> A = pack(sample.csr(), Format::sliced);
    std::vector<double> expected = random_values<double>(sample.rows, 2);
    for (double& factor : expected) factor = std::round(1000 * factor);
    scale_rows(A, on_device(expected));
    for (Index row = 0; row < sample.rows; ++row) expected[row] *= sample.length(row);
    Buffer<double> y(stream(), sample.rows);
    gemv<double>(1, A, on_device(std::vector<double>(sample.columns, 1)), 0, y, y);
    EXPECT_EQ(y.to_host(), expected);
}

TEST(SparseArray, CheckNamesTheFirstBadRow) {
    Buffer<double> values(stream(), 6);
    const auto csr = [&](const std::vector<Offset>& offsets, const std::vector<Index>& indices) {
        return
            [&, offsets, indices] { check(view_csr<double>(4, on_device(offsets), on_device(indices), values), "K"); };
    };
    EXPECT_THAT(csr({0, 2, 4, 6}, {0, 1, 2, 4, -1, 0}), fails_with("K: row 1 has an entry in column 4"));
    EXPECT_THAT(csr({0, 2, 4, 6}, {0, 1, 2, 3, -1, 0}), fails_with("K: row 2 has an entry in column -1"));
    EXPECT_THAT(csr({0, 2, 1, 6}, {0, 1, 2, 3, 9, 0}), fails_with("K: row 1 has a negative length"));
    EXPECT_THAT(csr({0, 2, 4, 7}, {9, 1, 2, 3, 0, 0}), fails_with("K: row 0 has an entry"));
    EXPECT_THAT(csr({0, 2, 4, 7}, {0, 1, 2, 3, 0, 0}), fails_with("K: row 2 has a negative length, or does not fit"));

    const auto indices = on_device<Index>({0, 1, 2, 3, 9, 0});
    const auto ell = [&](const std::vector<Index>& lengths) {
        return [&, lengths] { check(view_ell<double>(4, on_device(lengths), indices, values), "E"); };
    };
    EXPECT_NO_THROW(ell({2, 1, 2})());
    EXPECT_THAT(ell({2, 2, 2}), fails_with("E: row 1 has an entry in column 9"));
    EXPECT_THAT(ell({2, 1, 3}), fails_with("E: row 2 has a negative length"));
    EXPECT_THAT(ell({-1, 2, 3}), fails_with("E: row 0 has a negative length"));
    const auto starts = on_device<Offset>({0, 4, 6});
    const auto lengths = on_device<Index>({2, 2, 2});
    EXPECT_THAT([&] { pack(view_sliced_ell<double>(4, 2, starts, lengths, indices, values)); },
                fails_with("row 2 has a negative length, or does not fit"));
}

TEST(SparseArray, MismatchesAreErrors) {
    Csr<double> A = Sample<double>{pattern_named("tall")}.csr();
    Buffer<double> two(stream(), 2), elsewhere(Stream(stream().device()), A.rows);
    EXPECT_THAT([&] { scale_rows(A, two); }, fails_with("has 2 elements where 900 are needed"));
    EXPECT_THAT([&] { scale_rows(A, elsewhere); }, fails_with("different streams"));
    EXPECT_THAT([&] { get_row(A, 0, two); }, fails_with("has 2 elements where 3 are needed"));
    EXPECT_THAT([&] { get_row(A, 900, elsewhere.slice(0, 3)); }, fails_with("different streams"));
    EXPECT_THAT([&] { get_row(A, 900, A.values().slice(0, 3)); }, fails_with("has no row 900"));
    EXPECT_THAT([&] { get_value(A, 0, 3); }, fails_with("has no entry (0, 3)"));
    EXPECT_THAT([&] { to_ell(A, -1); }, fails_with("cannot have -1 rows"));
    EXPECT_THAT([&] { view_csr<double>(3, A.offsets(), A.indices(), two); }, fails_with("the array of values has 2"));
    EXPECT_THAT([&] { view_ell<double>(3, A.indices().slice(0, 3), A.indices().slice(0, 2), two); },
                fails_with("2 slots do not divide into 3 rows"));
}

}  // namespace
}  // namespace halosolve::test
