// The reductions, in each of their three forms, and the operations on many vectors.
#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/fused.hpp>
#include <halosolve/kernels/many_vectors.hpp>

#include "support/arrays.hpp"

namespace halosolve::test {
namespace {

using testing::ElementsAre;

template <class T>
class Reductions : public testing::Test {};
TYPED_TEST_SUITE(Reductions, Scalars);

// The result of reduction(to), after checking that its three forms give the same bits.
template <class Reduction>
Exact in_every_form(Reduction reduction) {
    auto pending = reduction(later);
    const auto now = reduction(Now{});
    Buffer<std::remove_const_t<decltype(now)>> place(stream(), 1);
    reduction(into(place));
    EXPECT_TRUE(place.at(0) == now && pending.get() == now);
    return exact(now);
}
#define RESULT(name, ...) in_every_form([&](auto to) { return name(__VA_ARGS__, to); })

struct Reference {
    Exact sum = 0;
    long double asum = 0, largest = 0, largest_difference = 0;
    GlobalIndex where = -1;

    Reference(const Exacts& x, const Exacts& y) {
        for (std::size_t i = 0; i < x.size(); ++i) {
            const long double size = std::sqrt(std::norm(x[i]));
            sum += x[i];
            asum += size;
            if (size > largest) where = static_cast<GlobalIndex>(i);
            largest = std::max(largest, size);
            largest_difference = std::max(largest_difference, std::sqrt(std::norm(x[i] - y[i])));
        }
    }
};

TYPED_TEST(Reductions, MatchLongDouble) {
    using T = TypeParam;
    for (const Layout& layout : layouts) {
        SCOPED_TRACE(layout);
        const Placed<T> px(layout, 0, random_values<T>(layout.size, 1)),
            py(layout, 1, random_values<T>(layout.size, 2));
        const View<T>&x = px.view, &y = py.view;
        const Exacts ex = exact(px.read()), ey = exact(py.read());
        const Reference r(ex, ey);
        const Exact xy = exact_dot(ex, ey), xx = exact_dot(ex, ex);
        const double tolerance = sum_tolerance(layout.size);
        const ThreeDots<T> three = three_dots(x, y);
        EXPECT_TRUE(is_near(
            {RESULT(dot, x, y), RESULT(nrm2, x), RESULT(asum, x), RESULT(sum, x), exact(three.xy), three.xx, three.yy},
            {xy, std::sqrt(xx), r.asum, r.sum, xy, xx, exact_dot(ey, ey)}, tolerance));
        EXPECT_TRUE(is_near({RESULT(abs_max, x), RESULT(abs_max_diff, x, y), RESULT(iamax, x), RESULT(viamax, x)},
                            {r.largest, r.largest_difference, exact(r.where), r.where < 0 ? 0 : ex[r.where]},
                            4 * epsilon<double>));

        const Exact norm = axpy_nrm2(0.5, x, y);
        Exacts updated = exact(py.read());
        EXPECT_TRUE(is_near(norm, std::sqrt(exact_dot(updated, updated)), tolerance));
        const Exact with_x = exact(axpy_dot(-0.25, x, y, x));
        EXPECT_TRUE(is_near(with_x, exact_dot(ex, exact(py.read())), tolerance));
        const Exact with_itself = exact(axpy_dot(-0.25, x, y, y));
        updated = exact(py.read());
        EXPECT_TRUE(is_near(with_itself, exact_dot(updated, updated), tolerance));
    }
}

TYPED_TEST(Reductions, NanSpreadsAndTiesGoToTheLowestIndex) {
    using T = TypeParam;
    constexpr Offset n = 40003;
    const Buffer<T> zeros = Buffer<T>::zeros(stream(), n);
    EXPECT_EQ(iamax(zeros), 0);
    for (const Offset first : {Offset{0}, Offset{37}, n - 2}) {
        std::vector<T> values = random_values<T>(n, 1);
        values[first] = -infinite<T>;
        values[n - 1] = infinite<T>;
        Buffer<T> x = on_device(values);
        EXPECT_EQ(iamax(x), first);
        EXPECT_EQ(viamax(x), T(-infinite<T>));
        EXPECT_THAT((std::array{nrm2(x), asum(x), abs_max(x)}), testing::Each(infinite<double>));

        values[first] = -not_a_number<T>;
        values[n - 1] = std::numeric_limits<Real<T>>::signaling_NaN();
        values[20000] = infinite<T>;
        x.upload(values);
        EXPECT_EQ(iamax(x), first);
        EXPECT_THAT((std::array<double, 7>{nrm2(x), asum(x), abs_max(x), abs_max_diff(zeros, x), real_part(sum(x)),
                                           real_part(dot(zeros, x)), real_part(viamax(x))}),
                    testing::Each(testing::IsNan()));
        if constexpr (!is_complex<T>) {
            EXPECT_TRUE(std::isnan(max_value(x.slice(0, n - 1))));
        }
    }
}

TYPED_TEST(Reductions, HoldAtExtremeScales) {
    using T = TypeParam;
    const long double extreme = sizeof(Real<T>) == 4 ? 1e30L : 1e200L;
    for (const long double scale : {extreme, 1 / extreme}) {
        std::vector<T> values = random_values<T>(3000, 1);
        for (T& value : values) value *= static_cast<Real<T>>(scale);
        const Buffer<T> x = on_device(values);
        const Exacts ex = exact(values);
        const Reference r(ex, ex);
        EXPECT_TRUE(is_near({nrm2(x) / std::sqrt(exact_dot(ex, ex).real()), asum(x) / r.asum, abs_max(x) / r.largest},
                            {1, 1, 1}, 16 * epsilon<double>));
        EXPECT_EQ(iamax(x), r.where);
    }
}

TYPED_TEST(Reductions, ManyVectorsMatchLongDouble) {
    using T = TypeParam;
    const std::pair<Layout, int> cases[] = {{{0}, 3},
                                            {{5}, 0},
                                            {{1}, 1},
                                            {{33}, 5},
                                            {{1025, 1, 1, 1}, 33},
                                            {{300}, 70},
                                            {{65, 2, -3}, 3},
                                            {{129, -1, -1}, 17},
                                            {{20011}, 4}};
    for (const auto& [layout, count] : cases) {
        SCOPED_TRACE(testing::Message() << count << " vectors of " << layout);
        const std::vector<T> a = random_values<T>(count, 1);
        const Placed<T> y(layout, 1, random_values<T>(layout.size, 2));
        const Exacts start = exact(y.read());
        std::vector<Placed<T>> owners;
        std::vector<ConstView<T>> xs;
        Exacts products, added = start;
        for (int j = 0; j < count; ++j) {
            const std::vector<T> values = random_values<T>(layout.size, 3 + j);
            xs.push_back(owners.emplace_back(layout, j, values).view);
            products.push_back(exact_dot(exact(values), start));
            for (Offset i = 0; i < layout.size; ++i) added[i] += exact(a[j]) * exact(values[i]);
        }
        Buffer<Wide<T>> h(stream(), count);
        dots(xs, y.view, into(h));
        auto pending = dots(xs, y.view, later);
        EXPECT_TRUE(is_near(exact(dots(xs, y.view)), products, sum_tolerance(layout.size)));
        EXPECT_TRUE(pending.get() == h.to_host() && pending.get() == dots(xs, y.view));
        Buffer<Wide<T>> pairs(stream(), 2 * count);
        dots_with_two(xs, y.view, y.view, pairs);
        Exacts twice;
        for (const Exact product : products) twice.insert(twice.end(), 2, product);
        EXPECT_TRUE(is_near(exact(pairs.to_host()), twice, sum_tolerance(layout.size)));

        add_multiples(a, xs, y.view);
        EXPECT_TRUE(is_near(exact(y.read()), added, 4 * count * epsilon<T>));
        h.upload(std::vector<Wide<T>>(a.begin(), a.end()));
        add_multiples(h, xs, y.view, -1);
        EXPECT_TRUE(is_near(exact(y.read()), start, 4 * count * epsilon<T>));
    }
}

TEST(ReductionRules, ManyVectorsCheckTheirOperands) {
    Buffer<double> x = on_device<double>({1, infinite<double>, 3}), y = on_device<double>({1, 1, 1});
    const std::vector<ConstView<double>> xs{x, y};
    EXPECT_THAT(dots(xs, y), ElementsAre(infinite<double>, 3));
    EXPECT_THAT([&] { dots(xs, y.slice(0, 2)); }, fails_with("differ in size"));
    EXPECT_THAT([&] { dots(xs, y, into(x.slice(0, 2))); }, fails_with("overlaps a vector"));
    EXPECT_THAT([&] { add_multiples(std::vector{1.0}, xs, y); }, fails_with("1 coefficients for 2"));
    EXPECT_THAT([&] { add_multiples(std::vector(2, 1.0), xs, y); }, fails_with("overlaps"));
}

TEST(ReductionRules, PendingResultsKeepTheirOwnValues) {
    Buffer<double> x = Buffer<double>::zeros(stream(), 100);
    std::vector<Pending<double>> sums;
    for (int i = 0; i < 200; ++i) {
        fill(x, i);
        nrm2(x, later);  // dropped before it has run
        sums.push_back(sum(x, later));
    }
    const Event end = queued(stream(), [&] { scal(0, x); });
    for (int i = 199; i >= 0; --i) EXPECT_EQ(sums[i].get(), 100 * i);
    end.wait();
    EXPECT_TRUE(end.done() && sums.back().event().done());
}

TEST(ReductionRules, ACapturedResultFeedsTheNextKernel) {
    using T = Complex<float>;
    Buffer<T> x = on_device<T>({{0, 3}, 4}), y = on_device<T>({{0, 1}, 1});
    Buffer<double> norm(stream(), 1);
    Buffer<Wide<T>> product(stream(), 1);
    const std::function<void()> orthogonalize = stream().capture([&] {
        nrm2(x, into(norm));
        invert(norm);
        scal(norm, x);
        dot(x, y, into(product));
        axpy(-Coefficient<T>(product), x, y);
    });
    orthogonalize();
    EXPECT_TRUE(is_near(exact(y.to_host()), {{0, 0.16L}, -0.12L}, 4 * epsilon<T>));
    x.upload(std::vector<T>{0, 2});
    orthogonalize();
    EXPECT_TRUE(is_near(exact(y.to_host()), {{0, 0.16L}, 0}, 4 * epsilon<T>));
}

TEST(ReductionRules, SumsDependOnNeitherAlignmentNorThreads) {
    const std::vector<double> values = random_values<double>(100003, 1);
    const auto total = [&](Offset shift, const Stream& on) {
        return sum(Placed<double>({0, 1, 1, shift}, 0, values, on).view);
    };
    EXPECT_EQ(total(0, stream()), total(1, stream()));
    EXPECT_EQ(total(0, Stream(Device::cpu(1))), total(0, Stream(Device::cpu(3))));
}

}  // namespace
}  // namespace halosolve::test
