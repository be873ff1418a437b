// Every vector update against its formula in long double.
#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/fused.hpp>

#include "support/arrays.hpp"

namespace halosolve::test {
namespace {

using testing::ElementsAre;

template <class T>
struct Arguments {
    Factor<T> a, b, c;
    RealFactor<T> p, q, r;
    View<T> x, y, z, w;
};
struct Element {
    Exact a, b, c, p, q, r, x, y, z, w;
};

// clang-format off
// CASE(the call, what it does to one element)
#define UPDATES(CASE) \
    CASE(fill(x, a), x = a) \
    CASE(copy(x, y), y = x) \
    CASE(swap_values(x, y), std::swap(x, y)) \
    CASE(scal(a, x), x *= a) \
    CASE(axpy(-a, x, y), y -= a * x) \
    CASE(axpy(a, x, x), x += a * x) \
    CASE(add(a, x, b, y, z), z = a * x + b * y) \
    CASE(add(a, x, 0, y, x), x *= a) \
    CASE(rot(x, y, p, q), std::tie(x, y) = std::pair(p * x + q * y, p * y - q * x)) \
    CASE(ax(p, x), x *= p) \
    CASE(axpbyz(p, x, q, y, z), z = p * x + q * y) \
    CASE(axpbyz(p, x, q, y, y), y = p * x + q * y) \
    CASE(caxpy(a, x, y), y += a * x) \
    CASE(caxpby(a, x, b, y), y = a * x + b * y) \
    CASE(caxpbypczw(a, x, b, y, c, z, w), w = a * x + b * y + c * z) \
    CASE(axpy_bzpcx(p, x, y, q, z, r), y += p * x; x = q * z + r * x) \
    CASE(axpy_zpbx(p, x, y, z, q), y += p * x; x = z + q * x) \
    CASE(axpy_zpbx(p, x, y, y, q), std::tie(x, y) = std::pair(y + q * x, y + p * x)) \
    CASE(caxpy_bzpx(a, x, y, b, z), y += a * x; x += b * z) \
    CASE(caxpy_bxpz(a, x, y, b, z), y += a * x; z += b * x) \
    CASE(caxpbypz_ymbw(a, x, b, y, z, w), z += a * x + b * y; y -= b * w) \
    CASE(cabxpy_ax(p, b, x, y), x *= p; y += b * x) \
    CASE(caxpy_xmaz(a, x, y, z), y += a * x; x -= a * z) \
    CASE(triple_cg_update(p, q, x, y, z, w), y += p * w; z -= p * x; w = z + q * w) \
    CASE(double_cg3_init(p, x, y, z), y = x; x += p * z) \
    CASE(double_cg3_update(p, q, x, y, z), y = std::exchange(x, q * (x + p * z) + (1.0L - q) * y)) \
    CASE(axpy_nrm2(a, x, y), y += a * x) \
    CASE(axpy_dot(a, x, y, z), y += a * x)
// clang-format on

#define AS_NAME(call, ...) #call,
#define AS_STEP(...)                                \
    [](auto& all) {                                 \
        auto& [a, b, c, p, q, r, x, y, z, w] = all; \
        __VA_ARGS__;                                \
    },
#define AS_CALL(call, ...) AS_STEP(call)
#define AS_FORMULA(call, ...) AS_STEP(__VA_ARGS__)
const char* const names[] = {UPDATES(AS_NAME)};
void (*const formulas[])(Element&) = {UPDATES(AS_FORMULA)};
template <class T>
void (*const calls[])(const Arguments<T>&) = {UPDATES(AS_CALL)};

template <class T>
class Updates : public testing::Test {};
TYPED_TEST_SUITE(Updates, Scalars);

TYPED_TEST(Updates, FollowTheirFormulas) {
    using T = TypeParam;
    const std::vector<T> abc = random_values<T>(3, 1);
    const std::vector<Real<T>> pqr = random_values<Real<T>>(3, 2);
    const Buffer<T> own = on_device(abc);
    const Buffer<Wide<T>> wide = on_device<Wide<T>>({widen(abc[1])});
    const Buffer<double> real = on_device<double>({pqr[0], pqr[1], pqr[2]});

    for (const Layout& layout : layouts) {
        std::vector<T> start[4];
        for (int k = 0; k < 4; ++k) start[k] = random_values<T>(layout.size, 3 + k);
        for (std::size_t u = 0; u < std::size(names); ++u) {
            const Placed<T> v[] = {
                {layout, 0, start[0]}, {layout, 1, start[1]}, {layout, 2, start[2]}, {layout, 3, start[3]}};
            const View<T>&x = v[0].view, &y = v[1].view, &z = v[2].view, &w = v[3].view;
            if (layout.size % 3 == 0) {  // with coefficients from the device
                calls<T>[u]({own.slice(0, 1), wide, own.slice(2, 1), real.slice(0, 1), real.slice(1, 1),
                             real.slice(2, 1), x, y, z, w});
            } else {
                calls<T>[u]({abc[0], abc[1], abc[2], pqr[0], pqr[1], pqr[2], x, y, z, w});
            }

            Exacts expected[] = {exact(start[0]), exact(start[1]), exact(start[2]), exact(start[3])};
            Element e{exact(abc[0]), exact(abc[1]), exact(abc[2]), pqr[0], pqr[1], pqr[2], {}, {}, {}, {}};
            for (Offset i = 0; i < layout.size; ++i) {
                auto element = std::tie(expected[0][i], expected[1][i], expected[2][i], expected[3][i]);
                std::tie(e.x, e.y, e.z, e.w) = element;
                formulas[u](e);
                element = std::tie(e.x, e.y, e.z, e.w);
            }
            for (int k = 0; k < 4; ++k) {
                ASSERT_TRUE(is_near(exact(v[k].read()), expected[k], 8 * epsilon<T>))
                    << names[u] << ", operand " << k << ", " << layout;
            }
        }
    }
}

TYPED_TEST(Updates, RotmTakesEachFlagFromEitherMemory) {
    using T = TypeParam;
    using P = std::array<Real<T>, 5>;
    const Real<T> unused = not_a_number<T>;
    const std::tuple<P, T, T> cases[] = {{{-1, 2, 3, 5, 7}, 52, 73},
                                         {{0, unused, 3, 5, unused}, 51, 13},
                                         {{1, 2, unused, unused, 7}, 12, 69},
                                         {{-2, unused, unused, unused, unused}, 1, 10}};
    for (const auto& [parameters, new_x, new_y] : cases) {
        Buffer<T> x = on_device<T>({1, 1}), y = on_device<T>({10, 10});
        rotm(x.slice(0, 1), y.slice(0, 1), parameters);
        rotm(x.slice(1, 1), y.slice(1, 1), Buffer<Real<T>>(stream(), parameters));
        EXPECT_EQ(x.to_host(), std::vector<T>(2, new_x));
        EXPECT_EQ(y.to_host(), std::vector<T>(2, new_y));
    }
}

TYPED_TEST(Updates, TheMinimalResidualStepLeavesXOrthogonalToZ) {
    using T = TypeParam;
    constexpr Offset n = 1000;
    const std::vector<T> start = random_values<T>(n, 1), direction = random_values<T>(n, 2);
    Buffer<T> x = on_device(start), y = Buffer<T>::zeros(stream(), n), z = on_device(direction);
    Buffer<ThreeDots<T>> sums(stream(), 1);
    const auto step = [&](Real<T> omega) {
        three_dots(z, x, into(sums));
        caxpy_xmaz_mr(omega, sums, x, y, z);
    };
    step(0.5);
    const Exact a = 0.5L * exact_dot(exact(direction), exact(start)) / exact_dot(exact(direction), exact(direction));
    Exacts expected = exact(start);
    for (Exact& value : expected) value *= a;
    EXPECT_TRUE(is_near(exact(y.to_host()), expected, epsilon<T>));
    step(1);
    EXPECT_TRUE(is_near(exact_dot(exact(direction), exact(x.to_host())), 0, 50 * epsilon<T>));

    const std::vector<T> before = x.to_host();
    z.clear();
    step(1);
    EXPECT_EQ(x.to_host(), before);
}

TEST(UpdateRules, OnlyAddLeavesOutAVectorWithCoefficientZero) {
    const Buffer<double> x = on_device<double>({1, 2}), y = on_device<double>({not_a_number<double>, infinite<double>});
    const Buffer<double> zero = on_device<double>({0});
    Buffer<double> z(stream(), 2);
    add(3, x, 0, y, z);
    EXPECT_THAT(z.to_host(), ElementsAre(3, 6));
    add(4, x, zero, y, z);
    EXPECT_THAT(z.to_host(), ElementsAre(4, 8));
    axpbyz(3, x, 0, y, z);
    EXPECT_THAT(z.to_host(), testing::Each(testing::IsNan()));
    copy(y, z);
    scal(0, z);
    EXPECT_THAT(z.to_host(), testing::Each(testing::IsNan()));
}

TEST(UpdateRules, BadOperandsAreErrors) {
    Buffer<double> x = Buffer<double>::zeros(stream(), 6), y = Buffer<double>::zeros(stream(), 6);
    const Buffer<double> elsewhere = Buffer<double>::zeros(Stream(Device::cpu()), 6);
    EXPECT_THAT([&] { axpy(1, x, y.slice(0, 5)); }, fails_with("differ in size: 6 and 5"));
    EXPECT_THAT([&] { add(1, x, 0, x.slice(0, 5), y); }, fails_with("differ in size"));
    EXPECT_THAT([&] { axpy(1, elsewhere, y); }, fails_with("different"));
    EXPECT_THAT([&] { axpy_zpbx(1, x, x, y, 1); }, fails_with("two outputs share memory"));
    EXPECT_THAT([&] { copy(x.slice(0, 5), x.slice(1, 5)); }, fails_with("overlaps an input"));
    EXPECT_THAT([&] { axpy(x, x, y); }, fails_with("has 6 elements where 1 are needed"));
    EXPECT_THAT([&] { axpy(y.slice(3, 1), x, y); }, fails_with("a coefficient lies in an output"));
    EXPECT_THAT([&] { axpy(elsewhere.slice(0, 1), x, y); }, fails_with("another device or stream"));
    EXPECT_THAT([&] { rotm(x, y, {2, 0, 0, 0, 0}); }, fails_with("flag"));
}

}  // namespace
}  // namespace halosolve::test
