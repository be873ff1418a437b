// The scalar types, and arithmetic on them that both devices run.
#pragma once

#include <bit>
#include <cmath>
#include <complex>
#include <type_traits>

#include <halosolve/storage/types.hpp>

// Calls X(type) for each scalar that the library is compiled for.
#define HALOSOLVE_FOR_REALS(X) X(float) X(double)
#define HALOSOLVE_FOR_SCALARS(X) HALOSOLVE_FOR_REALS(X) X(Complex<float>) X(Complex<double>)
// The scalars of files and solvers.
#define HALOSOLVE_FOR_DOUBLES(X) X(double) X(Complex<double>)

namespace halosolve {

// A complex number with the layout of std::complex, to and from which it converts. std::complex does not run on a GPU.
template <class R>
struct alignas(2 * sizeof(R)) Complex {
    R re, im;

    Complex() = default;
    HALOSOLVE_HD constexpr Complex(R real, R imaginary = 0) : re(real), im(imaginary) {}
    template <class S>
    HALOSOLVE_HD constexpr explicit Complex(Complex<S> z) : re(static_cast<R>(z.re)), im(static_cast<R>(z.im)) {}
    constexpr Complex(std::complex<R> z) : re(z.real()), im(z.imag()) {}
    constexpr operator std::complex<R>() const { return {re, im}; }

    HALOSOLVE_HD friend constexpr bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
    HALOSOLVE_HD friend constexpr Complex operator-(Complex a) { return {-a.re, -a.im}; }
    HALOSOLVE_HD friend constexpr Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
    HALOSOLVE_HD friend constexpr Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
    HALOSOLVE_HD friend constexpr Complex operator*(R a, Complex b) { return {a * b.re, a * b.im}; }
    HALOSOLVE_HD friend constexpr Complex operator*(Complex a, R b) { return b * a; }
    HALOSOLVE_HD friend constexpr Complex operator*(Complex a, Complex b) {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
    HALOSOLVE_HD friend constexpr Complex operator/(Complex a, R b) { return {a.re / b, a.im / b}; }
    // Smith's division, which does not square the parts of b.
    HALOSOLVE_HD friend Complex operator/(Complex a, Complex b) {
        if (std::fabs(b.re) >= std::fabs(b.im)) {
            const R ratio = b.im == 0 ? R{0} : b.im / b.re;
            return Complex{a.re + a.im * ratio, a.im - a.re * ratio} / (b.re + b.im * ratio);
        }
        const R ratio = b.re / b.im;
        return Complex{a.re * ratio + a.im, a.im * ratio - a.re} / (b.re * ratio + b.im);
    }
    HALOSOLVE_HD constexpr Complex& operator+=(Complex b) { return *this = *this + b; }
    HALOSOLVE_HD constexpr Complex& operator-=(Complex b) { return *this = *this - b; }
    HALOSOLVE_HD constexpr Complex& operator*=(Complex b) { return *this = *this * b; }
    HALOSOLVE_HD constexpr Complex& operator*=(R b) { return *this = *this * b; }
};

template <class T>
struct ScalarTraits {
    using Real = T;
    using Wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
};
template <class R>
struct ScalarTraits<Complex<R>> {
    using Real = R;
    using Wide = Complex<double>;
};

template <class T>
using Real = typename ScalarTraits<T>::Real;  // the type of T's parts
template <class T>
using Wide = typename ScalarTraits<T>::Wide;  // the type that sums of T accumulate in
template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, Real<T>>;

// A parameter that converts to T and takes no part in deducing it.
template <class T>
using As = std::type_identity_t<T>;

template <class T>
HALOSOLVE_HD constexpr Real<T> real_part(T a) {
    if constexpr (is_complex<T>)
        return a.re;
    else
        return a;
}

template <class T>
HALOSOLVE_HD constexpr Real<T> imaginary_part(T a) {
    if constexpr (is_complex<T>)
        return a.im;
    else
        return 0;
}

template <class T>
HALOSOLVE_HD constexpr T conjugate(T a) {
    if constexpr (is_complex<T>)
        return {a.re, -a.im};
    else
        return a;
}

template <class T>
HALOSOLVE_HD constexpr Wide<T> widen(T a) {
    return static_cast<Wide<T>>(a);
}

// |a|², in double.
template <class T>
HALOSOLVE_HD constexpr double squared(T a) {
    return real_part(conjugate(widen(a)) * widen(a));
}

// |a|, the modulus of a complex number. NaN in either part gives NaN.
template <class T>
HALOSOLVE_HD Real<T> magnitude(T a) {
    if constexpr (std::is_same_v<T, Complex<float>>) {
        return static_cast<float>(std::sqrt(squared(a)));
    } else if constexpr (is_complex<T>) {
        // A power of two brings the square into range. There is no branch, so loops over this vectorise.
        const auto two_to = [](std::int64_t power) { return std::bit_cast<double>((1023 + power) << 52); };
        const double square = squared(a);
        const std::int64_t shift = (-std::int64_t{square < 1e-290} & 600) - (-std::int64_t{square > 1e300} & 600);
        return std::sqrt(squared(two_to(shift) * a)) * two_to(-shift);
    } else if constexpr (std::is_integral_v<T>) {
        return a < 0 ? -a : a;
    } else {
        return std::fabs(a);
    }
}

template <class T>
HALOSOLVE_HD bool is_finite(T a) {
    return std::isfinite(real_part(a)) && std::isfinite(imaginary_part(a));
}

}  // namespace halosolve
