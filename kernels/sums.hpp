// Types for a functor to return. Any trivially copyable type does, if Sum{} is its zero and operator+ combines two.
#pragma once

#include <bit>
#include <limits>

#include <halosolve/storage/scalar.hpp>

namespace halosolve {

// What a functor that returns void sums to.
struct Nothing {
    HALOSOLVE_HD Nothing operator+(Nothing /*other*/) const { return {}; }
};

// N sums in one pass.
template <class T, int N>
struct Sums {
    T part[N];

    HALOSOLVE_HD T& operator[](int i) { return part[i]; }
    HALOSOLVE_HD const T& operator[](int i) const { return part[i]; }
    HALOSOLVE_HD Sums operator+(Sums other) const {
        for (int i = 0; i < N; ++i) other.part[i] = part[i] + other.part[i];
        return other;
    }
};

// The largest value, or NaN if there is one.
template <class T>
struct Max {
    T value =
        std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity() : std::numeric_limits<T>::lowest();

    HALOSOLVE_HD Max operator+(Max other) const {
        const bool replaces = (other.value > value) | (other.value != other.value);
        return {replaces ? other.value : value};
    }
};

// The lowest index at which something was found.
struct First {
    static constexpr GlobalIndex none = std::numeric_limits<GlobalIndex>::max();
    GlobalIndex index = none;

    HALOSOLVE_HD static First where(bool found, GlobalIndex i) { return found ? First{i} : First{}; }
    HALOSOLVE_HD bool found() const { return index != none; }
    HALOSOLVE_HD First operator+(First other) const { return {lesser(index, other.index)}; }
};

// A 2-norm that neither overflows nor underflows: Blue's three sums of squares, of which two are scaled.
struct Norm {
    static constexpr double huge = 0x1p+486, tiny = 0x1p-511, scale = 0x1p+537;
    double small = 0, medium = 0, large = 0;

    // With a mask, since g++ turns ?: into branches and then does not vectorise.
    HALOSOLVE_HD static double only_if(bool keep, double x) {
        return std::bit_cast<double>(std::bit_cast<std::int64_t>(x) & -std::int64_t{keep});
    }
    template <class T>
    HALOSOLVE_HD static Norm of(T value) {
        if constexpr (is_complex<T>) {
            return of(value.re) + of(value.im);
        } else if constexpr (sizeof(T) < sizeof(double)) {
            return {0, squared(value), 0};
        } else {
            const double size = std::fabs(value);
            const double up = only_if(size < tiny, size) * scale, down = only_if(size > huge, size) * (1 / scale);
            const double rest = only_if(!(size < tiny) & !(size > huge), size);  // NaN lands here
            return {up * up, rest * rest, down * down};
        }
    }
    HALOSOLVE_HD Norm operator+(Norm other) const {
        return {small + other.small, medium + other.medium, large + other.large};
    }
    HALOSOLVE_HD double value() const {
        if (medium != medium) return medium;
        if (large > 0) return std::hypot(std::sqrt(large) * scale, std::sqrt(medium));
        return small > 0 ? std::hypot(std::sqrt(small) / scale, std::sqrt(medium)) : std::sqrt(medium);
    }
};

}  // namespace halosolve
