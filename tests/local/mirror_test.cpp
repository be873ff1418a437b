// Products that read half of a symmetric matrix's values, against plain loops on the host.
#include <halosolve/kernels/sparse.hpp>
#include <halosolve/kernels/sparse_conversion.hpp>

#include "support/matrices.hpp"

namespace halosolve::test {
namespace {

// Diagonals that begin and end inside slices, two of them with holes. The values are small integers, so sums are exact.
template <class T>
struct Band {
    static constexpr Index rows = 40'003;
    std::vector<Offset> offsets{0};
    std::vector<Index> columns;
    std::vector<T> values;

    explicit Band(bool symmetric_pattern) {
        for (Index i = 0; i < rows; ++i) {
            for (const Index step : {-5003, -640, -71, -32, -2, -1, 0, 1, 2, 32, 71, 640, 5003}) {
                const Index j = i + step, low = std::min(i, j), apart = std::abs(step);
                const bool hole = (apart == 1 && low % 71 == 70) || (apart == 71 && low % 3 == 0);
                if (j < 0 || j >= rows || hole || (!symmetric_pattern && step == 640 && i % 50 == 0)) continue;
                columns.push_back(j);
                values.push_back(T(static_cast<Real<T>>(hash(Offset{low} * rows + apart) % 64)));
            }
            offsets.push_back(std::ssize(columns));
        }
    }

    LocalMatrix<T> packed() const {
        const Buffer<Offset> starts(stream(), offsets);
        const Buffer<Index> indices(stream(), columns);
        const auto pattern = std::make_shared<SparsePattern>(
            stream(), RowRanges{rows, rows, starts.data(), indices.data()}, Format::sliced);
        pattern->sliced.may_mirror = true;
        LocalMatrix<T> A(pattern);
        update(A);
        return A;
    }

    void update(LocalMatrix<T>& A) const {
        take_values<T>(A, Buffer<Offset>(stream(), offsets).data(), nullptr, Buffer<T>(stream(), values).data(), false);
    }

    bool multiplies_like(const LocalMatrix<T>& A) const {
        std::vector<T> x(rows), expected(rows);
        for (Index i = 0; i < rows; ++i) x[i] = T(static_cast<Real<T>>(hash(i) % 64));
        for (Index i = 0; i < rows; ++i) {
            for (Offset e = offsets[i]; e < offsets[i + 1]; ++e) expected[i] += values[e] * x[columns[e]];
        }
        Buffer<T> y(stream(), rows);
        gemv<T>(T{1}, A, Buffer<T>(stream(), x), T{0}, y, y);
        return y.to_host() == expected;
    }
};

template <class T>
Offset unmirrored_slices(const LocalMatrix<T>& A) {
    const auto headers = ConstView<Slice>(stream(), A.view().sliced.mirroring, ceil_div(A.rows(), warp_size)).to_host();
    return std::count_if(headers.begin(), headers.end(), [](Slice s) { return s.kind() != SliceKind::mirrored; });
}

template <class T>
class Mirrors : public testing::Test {};
TYPED_TEST_SUITE(Mirrors, Scalars);

TYPED_TEST(Mirrors, FollowTheValuesSliceBySlice) {
    using T = TypeParam;
    Band<T> band(true);
    LocalMatrix<T> A = band.packed();
    const Offset at_first = unmirrored_slices(A);
    EXPECT_LE(at_first, 1);  // the last slice, of three rows
    EXPECT_TRUE(band.multiplies_like(A));

    // One entry in each of 13 slices, each time on another diagonal; a complex one changes in its second half.
    T change{1};
    if constexpr (is_complex<T>) change = T{0, 1};
    for (Index k = 0; k < 13; ++k) band.values[band.offsets[6'001 + 2'004 * k] + k] += change;
    band.update(A);
    EXPECT_EQ(unmirrored_slices(A), at_first + 12);  // the main diagonal has no mirror
    EXPECT_TRUE(band.multiplies_like(A));

    for (std::size_t e = 0; e < band.values.size(); ++e) band.values[e] = T(static_cast<Real<T>>(hash(e) % 64));
    for (int round = 0; round < 2; ++round) {
        band.update(A);
        EXPECT_EQ(unmirrored_slices(A), ceil_div(band.rows, warp_size));
        EXPECT_TRUE(band.multiplies_like(A));
    }
}

TYPED_TEST(Mirrors, LeaveASlotThatHasNoMirrorImage) {
    const Band<TypeParam> band(false);
    const LocalMatrix<TypeParam> A = band.packed();
    EXPECT_LE(unmirrored_slices(A), 1);
    EXPECT_TRUE(band.multiplies_like(A));
}

}  // namespace
}  // namespace halosolve::test
