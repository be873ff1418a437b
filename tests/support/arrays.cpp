#include "support/arrays.hpp"

namespace halosolve::test {

testing::AssertionResult is_near(const Exacts& actual, const Exacts& expected, double tolerance) {
    if (actual.size() != expected.size()) {
        return testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
    }
    for (std::size_t i = 0; i < actual.size(); ++i) {
        const Exact error = actual[i] - expected[i];
        if (std::fabs(error.real()) <= tolerance && std::fabs(error.imag()) <= tolerance) continue;
        return testing::AssertionFailure() << "value " << i << " is " << actual[i] << ", off by " << error;
    }
    return testing::AssertionSuccess();
}

Exact exact_dot(const Exacts& x, const Exacts& y) {
    Exact sum = 0;
    for (std::size_t i = 0; i < x.size(); ++i) sum += std::conj(x[i]) * y[i];
    return sum;
}

std::ostream& operator<<(std::ostream& out, const Layout& layout) {
    return out << layout.size << " elements, strides " << layout.stride << " and " << layout.other_stride << ", shift "
               << layout.shift;
}

}  // namespace halosolve::test
