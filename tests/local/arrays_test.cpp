// The array utilities, with integers and between types.
#include "support/arrays.hpp"

#include <numeric>

#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/conversions.hpp>
#include <halosolve/kernels/primitives.hpp>

namespace halosolve::test {
namespace {

using testing::ElementsAre;

template <class X, class Y>
void check_conversion(const Layout& layout, const Placed<Index>& indices, const std::vector<Index>& order) {
    const Offset n = layout.size;
    std::vector<X> values(n);
    std::vector<Y> copied(n), gathered(n), scattered(n);
    for (Offset i = 0; i < n; ++i) {
        values[i] = static_cast<Real<X>>(0.75 * static_cast<double>(i - 9));
        copied[i] = static_cast<Real<Y>>(real_part(values[i]));
        if constexpr (is_complex<X>) copied[i].im = values[i].im = static_cast<float>(i);
    }
    for (Offset i = 0; i < n; ++i) {
        gathered[i] = copied[order[i]];
        scattered[order[i]] = copied[i];
    }
    const Placed<X> x(layout, 0, values);
    const Placed<Y> y(layout, 1, std::vector<Y>(n));
    copy(x.view, y.view);
    const bool copies = y.read() == copied;
    gather(x.view, indices.view, y.view);
    const bool gathers = y.read() == gathered;
    scatter(x.view, indices.view, y.view);
    EXPECT_TRUE(copies && gathers && y.read() == scattered) << __PRETTY_FUNCTION__ << ", " << layout;
}

TEST(Arrays, CopyGatherAndScatterConvert) {
    for (const Layout& layout : layouts) {
        std::vector<Index> order(layout.size);
        std::iota(order.begin(), order.end(), 0);
        std::shuffle(order.begin(), order.end(), std::mt19937(1));
        const Placed<Index> indices(layout, 0, order);
#define CHECK_CONVERSION(X, Y) check_conversion<X, Y>(layout, indices, order);
        HALOSOLVE_FOR_CONVERSIONS(CHECK_CONVERSION)
    }
}

TEST(Arrays, AnIndexOutOfRangeTouchesNothingAndIsReported) {
    const Buffer<Index> indices = on_device<Index>({1, 3, -1});
    Buffer<double> x = on_device<double>({10, 20, 30});
    const Placed<double> y({3}, 0, {1, 2, 3});
    EXPECT_THAT([&] { scatter(x, indices, y.view); }, fails_with("index 3 at position 1 is outside an array of 3"));
    EXPECT_THAT(y.read(), ElementsAre(1, 10, 3));
    EXPECT_EQ(gather(x, indices, y.view, later).get(), 1);
    EXPECT_THAT(y.read(), ElementsAre(20, 0, 0));
    EXPECT_THAT([&] { gather(x, indices, x); }, fails_with("overlaps an input"));
    EXPECT_THAT([&] { gather(x, indices, y.view.slice(0, 2)); }, fails_with("differ in size"));
}

template <class T>
class OrderedArrays : public testing::Test {};
using OrderedTypes = testing::Types<std::int32_t, std::int64_t, float, double>;
TYPED_TEST_SUITE(OrderedArrays, OrderedTypes);

TYPED_TEST(OrderedArrays, CountScaleAndReduce) {
    using T = TypeParam;
    for (const Layout& layout : layouts) {
        const Offset n = layout.size, top = std::max<Offset>(n - 1, 0);
        const Placed<T> x(layout, 0, std::vector<T>(n)), y(layout, 1, std::vector<T>(n));
        set_order(x.view);
        const T greatest = max_value(x.view);
        scale(-6, x.view);
        scale(0.5, x.view);
        fill(y.view, 2);
        const T lowest = std::numeric_limits<T>::lowest();
        EXPECT_TRUE(is_near({exact(sum(x.view)), exact(abs_max(x.view)), exact(abs_max_diff(x.view, y.view)),
                             exact(greatest), exact(max_value(x.view))},
                            {exact(-3 * n * top / 2), exact(3 * top), exact(n > 0 ? 3 * top + 2 : 0),
                             n > 0 ? exact(top) : exact(lowest), exact(n > 0 ? 0 : lowest)},
                            0))
            << layout;
    }
    EXPECT_EQ(max_value(on_device<T>({-5, -2, -9})), -2);
}

TEST(Arrays, ArithmeticIsWiderThanTheElements) {
    constexpr Index most = std::numeric_limits<Index>::max(), least = -most - 1;
    EXPECT_EQ(abs_max(on_device<Index>({least})), Offset{most} + 1);
    EXPECT_EQ(abs_max_diff(on_device<Index>({least}), on_device<Index>({most})), 2 * Offset{most} + 1);
    EXPECT_EQ(max_value(on_device<Index>({least})), least);
    EXPECT_EQ(max_value(on_device<float>({-infinite<float>})), -infinite<float>);
    EXPECT_EQ(sum(on_device<float>({0x1p30F, 1, -0x1p30F})), 1);

    const Placed<Offset> big({}, 0, {(Offset{1} << 60) + 1});
    scale(3, big.view);
    EXPECT_EQ(big.view.at(0), 3 * (Offset{1} << 60) + 3);
    const Placed<Complex<float>> z({}, 0, {{0x1p100F, 0}});
    scale(0x1p-200, z.view);
    scale(std::complex<double>(0, 2), z.view);
    scale(on_device<double>({4}), z.view);
    EXPECT_EQ(z.view.at(0), Complex<float>(0, 0x1p-97F));
}

TEST(Counts, BecomeOffsetsAtEverySize) {
    for (const Offset size : {1, 2, 9, 4095, 4096, 4097, 8193, 12288, 12289, 50000}) {
        std::vector<Offset> counts(size), offsets(size);
        for (Offset i = 0; i < size; ++i) counts[i] = (i % 7 + 1) << (i % 33);
        std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), Offset{0});
        Buffer<Offset> array(stream(), counts);
        counts_to_offsets(array);
        EXPECT_EQ(array.to_host(), offsets) << size;
    }
}

template <class T>
class FloatingArrays : public testing::Test {};
TYPED_TEST_SUITE(FloatingArrays, Scalars);

TYPED_TEST(FloatingArrays, InvertAtAnyScale) {
    using T = TypeParam;
    std::vector<T> values = random_values<T>(1001, 1);
    const Real<T> extreme = std::numeric_limits<Real<T>>::max() / 1024;
    values[0] *= extreme;
    values[1] *= 1 / extreme;
    const Placed<T> x({}, 0, values);
    invert(x.view);
    Exacts products = exact(x.read());
    for (std::size_t i = 0; i < values.size(); ++i) products[i] *= exact(values[i]);
    EXPECT_TRUE(is_near(products, Exacts(values.size(), 1), 3 * epsilon<T>));
}

}  // namespace
}  // namespace halosolve::test
