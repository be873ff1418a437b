// The a of y <- y + a x: a number, or one that an earlier kernel leaves on the device.
#pragma once

#include <concepts>
#include <initializer_list>

#include <halosolve/kernels/operand.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

template <class From, class To>
concept Makes = std::constructible_from<To, From>;

// The array of one element that a coefficient is read from, as the checks see it.
class CoefficientSource {
public:
    HALOSOLVE_HD bool on_device() const { return data_ != nullptr; }
    const void* address() const { return data_; }
    // Throws unless a kernel on `stream` can read it while it writes the outputs among `operands`.
    void check(const Stream& stream, std::initializer_list<Footprint> operands) const;

protected:
    CoefficientSource() = default;
    explicit CoefficientSource(const Footprint& scalar);

    const void* data_ = nullptr;

private:
    const Workspace* stream_ = nullptr;  // names the stream, which itself cannot be copied to a GPU
};

template <class A>
class Coefficient : public CoefficientSource {
public:
    Coefficient() = default;
    template <Makes<A> Number>
    Coefficient(const Number& value) : value_(static_cast<A>(value)) {}
    Coefficient(Real<A> real, Real<A> imaginary) requires is_complex<A> : value_(real, imaginary) {}

    // The one element of `scalar`, as it is when the kernel runs. Besides A it may be what a reduction gives.
    template <OneOf<A, Wide<A>, Real<Wide<A>>> S>
    Coefficient(const ConstView<S>& scalar) : CoefficientSource(footprint(scalar)), value_(1) {
        if constexpr (!std::same_as<S, A>) kind_ = std::same_as<S, Wide<A>> ? Kind::wide : Kind::real;
    }

    Coefficient operator-() const {
        Coefficient negated = *this;
        negated.value_ = -value_;
        return negated;
    }

    // Whether the host knows it to be 0.
    bool is_zero() const { return !on_device() && value_ == A{}; }

    // Its value. If that is on the device, only a kernel can ask.
    HALOSOLVE_HD A read() const {
        if (!on_device()) return value_;
        const A stored = kind_ == Kind::own    ? *static_cast<const A*>(data_)
                         : kind_ == Kind::wide ? static_cast<A>(*static_cast<const Wide<A>*>(data_))
                                               : A(static_cast<Real<A>>(*static_cast<const Real<Wide<A>>*>(data_)));
        return real_part(value_) * stored;
    }

    // A functor's init() calls resolve() or set(). After that, `*a` is the value and a * x a product.
    HALOSOLVE_HD void resolve() { value_ = read(); }
    HALOSOLVE_HD void set(A value) { value_ = value; }
    HALOSOLVE_HD A operator*() const { return value_; }
    template <class X>
    HALOSOLVE_HD auto operator*(X x) const {
        return value_ * x;
    }

private:
    enum class Kind { own, wide, real };

    A value_{};  // the sign, for a scalar on the device that has not been resolved
    Kind kind_ = Kind::own;
};

template <class... A>
HALOSOLVE_HD void resolve(Coefficient<A>&... coefficients) {
    (coefficients.resolve(), ...);
}

// Parameters that take no part in deducing T: a coefficient of that type, and one that is real even if T is not.
template <class T>
using Factor = Coefficient<As<T>>;
template <class T>
using RealFactor = Coefficient<Real<T>>;

}  // namespace halosolve
