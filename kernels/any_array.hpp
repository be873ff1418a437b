// An array whose scalar type a kernel learns only when it runs. Every thread takes the same branch, which costs little
// beside a memory access, and the kernel is compiled once for each type and not once for each pair of types.
#pragma once

#include <halosolve/kernels/profile.hpp>

namespace halosolve {

template <class T>
concept Scalar = std::is_same_v < Real<T>,
float > || std::is_same_v<Real<T>, double>;

// No imaginary part is lost.
template <class From, class To>
concept ConvertsTo = Scalar<From> && Scalar<To> &&(is_complex<To> || !is_complex<From>);

// Void is const for an input.
template <class Void>
class AnyArrayOf {
public:
    template <Scalar T>
    AnyArrayOf(T* data) requires(!std::is_const_v<Void>) : data_(data), kind_(scalar_kind<T>) {}
    template <Scalar T>
    AnyArrayOf(const T* data) requires(std::is_const_v<Void>) : data_(data), kind_(scalar_kind<T>) {}

    // Calls f(element i). The flags say which kinds of scalar it may meet.
    template <bool Reals, bool Complexes, class F>
    HALOSOLVE_HD void with(Offset i, F f) const {
        if constexpr (Reals) {
            if (kind_ == ScalarKind::float64) return f(as<double>()[i]);
            if (kind_ == ScalarKind::float32) return f(as<float>()[i]);
        }
        if constexpr (Complexes) {
            if (kind_ == ScalarKind::complex128) return f(as<Complex<double>>()[i]);
            if (kind_ == ScalarKind::complex64) return f(as<Complex<float>>()[i]);
        }
    }

private:
    template <class T>
    HALOSOLVE_HD auto* as() const {
        return static_cast<std::conditional_t<std::is_const_v<Void>, const T, T>*>(data_);
    }

    Void* data_;
    ScalarKind kind_;
};

using AnyInput = AnyArrayOf<const void>;
using AnyOutput = AnyArrayOf<void>;

}  // namespace halosolve
