// Streams, buffers and views.
#include <numeric>

#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/streaming.hpp>
#include <halosolve/storage/buffer.hpp>

#include "support/support.hpp"

namespace halosolve::test {
namespace {

using testing::ElementsAre;

static_assert(std::is_convertible_v<Buffer<double>&, View<double>>);
static_assert(!std::is_convertible_v<const Buffer<double>&, View<double>>, "a const buffer cannot be an output");

TEST(Storage, SlicesWalkEitherWay) {
    const Buffer<double> x(stream(), std::vector<double>{0, 1, 2, 3, 4, 5});
    Buffer<double> y(stream(), 3);
    copy(x.slice(5, 3, -2), y);
    EXPECT_THAT(y.to_host(), ElementsAre(5, 3, 1));
    copy(ConstView<double>(stream(), x.data(), 3, -1), y);  // from the lowest address, as in BLAS
    EXPECT_THAT(y.to_host(), ElementsAre(2, 1, 0));
    EXPECT_EQ(x.slice(5, 3, -2).slice(2, 2, -1).at(1), 3);
    EXPECT_THAT([&] { x.slice(4, 3); }, fails_with("do not lie in an array of 6"));
    EXPECT_THAT([&] { x.slice(0, 2, 0); }, fails_with("stride 0"));
}

TEST(Storage, MemoryIsCountedAndLimited) {
    const Stream own(stream().device());
    own.limit_memory(1000);
    {
        Buffer<double> first(own, 100);
        const Buffer<double> moved = std::move(first);
        EXPECT_EQ(own.memory_use().bytes, 800);
        EXPECT_THAT([&] { Buffer<double>(own, 26); }, fails_with("out of memory"));
    }
    EXPECT_EQ(own.memory_use().bytes, 0);
    EXPECT_EQ(own.memory_use().peak_bytes, 800);
    EXPECT_THAT([] { Buffer<double>(stream(), Offset{1} << 62); }, fails_with("out of memory"));
}

TEST(Storage, ACaptureReplaysItsWork) {
    const Buffer<double> x(stream(), std::vector<double>{1, 2});
    auto y = Buffer<double>::zeros(stream(), 2);
    const std::function<void()> replay = stream().capture([&] { axpy(2, x, y); });
    replay();
    replay();
    const Event end(stream());
    end.wait();
    EXPECT_TRUE(end.done());
    EXPECT_THAT(y.to_host(), ElementsAre(4, 8));
}

// A GPU stages these in chunks. The source is overwritten as soon as the copy returns.
TEST(Storage, LargeCopiesArriveWholeInEitherDirection) {
    Device device = stream().device();
    device.host_threads = 3;
    const Stream own(device);
    for (const Offset n : {Offset{300'001}, Offset{1} << 19, Offset{3'000'017}}) {
        std::vector<std::int32_t> numbers(n);
        std::iota(numbers.begin(), numbers.end(), 1);
        std::vector<std::int32_t> source = numbers;
        const Buffer<std::int32_t> first(own, source);
        std::ranges::fill(source, 7);
        const Buffer<std::int32_t> second(own, source);
        EXPECT_TRUE(first.to_host() == numbers) << n;
        EXPECT_TRUE(second.to_host() == source) << n;
    }
}

// Past the length from which the CPU writes around its cache, at an odd address, and in place.
TEST(Storage, LongOutputsAreWrittenWholeAndNoFurther) {
    const Offset n = streaming_from_bytes / 8 + 77;
    auto x = Buffer<double>::zeros(stream(), n + 2);
    const View<double> inside = x.slice(1, n);
    set_order(inside);
    add(1, inside, 1, inside, inside);
    const std::vector<double> found = x.to_host();
    Offset wrong = 0;
    for (Offset i = 0; i < n; ++i) wrong += found[i + 1] != 2.0 * static_cast<double>(i) ? 1 : 0;
    EXPECT_EQ(wrong, 0);
    EXPECT_EQ(found.front(), 0);
    EXPECT_EQ(found.back(), 0);
}

}  // namespace
}  // namespace halosolve::test
