// What every test uses: the device under test, seeded numbers, and a matcher for errors.
#pragma once

#include <filesystem>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <halosolve/distribution/context.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {

template <class R>
std::ostream& operator<<(std::ostream& out, Complex<R> z) {
    return out << std::complex<R>(z);
}

}  // namespace halosolve

namespace halosolve::test {

// All ranks, on the device named by --device=cpu or --device=gpu.
const Context& context();
DeviceChoice device_choice();
inline const Stream& stream() { return context().stream(); }

// Another context on the same ranks and device, whose ranks merge only if the settings give them groups.
inline Context context_with(Communication settings) {
    if (!settings.group) settings.group = context().rank();
    return Context(context().communicator().native(), device_choice(), settings);
}

// A file of the outside test data in $HALOSOLVE_SHARED, if it is there.
std::optional<std::filesystem::path> shared_file(const std::string& name);

using Scalars = testing::Types<float, double, Complex<float>, Complex<double>>;

// Values with parts in [-1, 1), the same on every rank.
template <class T>
std::vector<T> random_values(Offset count, unsigned seed) {
    std::mt19937 engine(seed);
    std::uniform_real_distribution<Real<T>> part(-1, 1);
    std::vector<T> values(count);
    for (T& value : values) {
        value = part(engine);
        if constexpr (is_complex<T>) value.im = part(engine);
    }
    return values;
}

// EXPECT_THAT([&] { ... }, fails_with("words of the message"));
inline auto fails_with(const std::string& words) { return testing::ThrowsMessage<Error>(testing::HasSubstr(words)); }

}  // namespace halosolve::test
