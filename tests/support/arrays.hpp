// Arrays at awkward sizes, strides and alignments, and the long double arithmetic that results are compared with.
#pragma once

#include <algorithm>
#include <limits>

#include <halosolve/storage/buffer.hpp>

#include "support/matrices.hpp"
#include "support/support.hpp"

namespace halosolve::test {

using Exacts = std::vector<Exact>;

template <class T>
Exacts exact(const std::vector<T>& values) {
    Exacts result(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) result[i] = exact(values[i]);
    return result;
}

template <class T>
inline constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
template <class T>
inline constexpr Real<T> not_a_number = std::numeric_limits<Real<T>>::quiet_NaN();
template <class T>
inline constexpr Real<T> infinite = std::numeric_limits<Real<T>>::infinity();

// NaN is near nothing.
testing::AssertionResult is_near(const Exacts& actual, const Exacts& expected, double tolerance);
inline testing::AssertionResult is_near(Exact actual, Exact expected, double tolerance) {
    return is_near(Exacts{actual}, Exacts{expected}, tolerance);
}
Exact exact_dot(const Exacts& x, const Exacts& y);
// For a sum in double of n terms that are about 1 in size: n roundings of up to n ε, which add up like a random walk.
inline double sum_tolerance(Offset n) { return epsilon<double> * std::pow(static_cast<double>(n + 4), 1.5); }

// The operands of a call take the two strides in turn.
struct Layout {
    Offset size, stride = 1, other_stride = 1, shift = 0;

    friend std::ostream& operator<<(std::ostream& out, const Layout& layout);
};

// Around a warp, the CPU's 64 and a GPU's tile; then several of the CPU's tasks and a GPU's blocks.
inline const std::vector<Layout> layouts = {{0},          {1},    {31},   {33, 1, 1, 1},   {64},           {65, 2, -3},
                                            {513, -1, 1}, {2047}, {2048}, {2049, 1, 1, 3}, {4099, -2, -2}, {40003}};

// An array among other values that no operation may touch.
template <class T>
class Placed {
public:
    Placed(const Layout& layout, int operand, const std::vector<T>& values, const Stream& on = stream())
        : stride_(operand % 2 == 0 ? layout.stride : layout.other_stride),
          shift_(margin + layout.shift),
          size_(std::ssize(values)) {
        std::vector<T> all(shift_ + size_ * std::abs(stride_) + margin, guard());
        for (Offset i = 0; i < size_; ++i) all[position(i)] = values[i];
        memory_ = Buffer<T>(on, all);
        view = View<T>(on, memory_.data() + shift_, size_, stride_);
    }

    std::vector<T> read() const {
        std::vector<T> all = memory_.to_host(), values(size_);
        for (Offset i = 0; i < size_; ++i) values[i] = std::exchange(all[position(i)], guard());
        EXPECT_EQ(std::count(all.begin(), all.end(), guard()), std::ssize(all)) << "a write outside the array";
        return values;
    }

    View<T> view;

private:
    static constexpr Offset margin = 8;
    static T guard() { return T(777); }
    Offset position(Offset i) const { return shift_ + (stride_ > 0 ? i : i + 1 - size_) * stride_; }

    Offset stride_, shift_, size_;
    Buffer<T> memory_;
};

template <class T>
Buffer<T> on_device(const std::vector<T>& values) {
    return {stream(), values};
}

}  // namespace halosolve::test
