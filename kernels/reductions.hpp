// The functors of the reductions, and measured(), which fuses any of them with an update. See reduce() in apply.hpp.
#pragma once

#include <bit>
#include <cstring>
#include <tuple>
#include <utility>

#include <halosolve/kernels/apply.hpp>
#include <halosolve/kernels/fused.hpp>

namespace halosolve::functors {

struct Total {
    HALOSOLVE_HD auto operator()(auto x) const { return widen(x); }
};

struct Dot {
    HALOSOLVE_HD auto operator()(auto x, auto y) const { return conjugate(widen(x)) * widen(y); }
};

struct Nrm2 {
    HALOSOLVE_HD Norm operator()(auto x) const { return Norm::of(x); }
    HALOSOLVE_HD static double result(const Norm& total) { return total.value(); }
};

// |x| in double, or in 64 bits for an integer.
template <class T>
HALOSOLVE_HD Real<Wide<T>> wide_magnitude(T x) {
    if constexpr (std::is_same_v<T, Complex<float>>) {
        return std::sqrt(squared(x));  // the square is always in range
    } else {
        return magnitude(widen(x));
    }
}

struct Asum {
    HALOSOLVE_HD auto operator()(auto x) const { return wide_magnitude(x); }
};

struct DotsOfPair {
    template <class T>
    HALOSOLVE_HD ThreeDots<T> operator()(T x, T y) const {
        return {Dot{}(x, y), squared(x), squared(y)};
    }
};

// Maps numbers to integers in the same order, with every NaN to the greatest. A maximum of these takes one
// instruction, and no floating-point number maps to the lowest, which therefore means "none".
template <class R>
struct Ordinal {
    using Key = std::conditional_t<sizeof(R) == 4, std::int32_t, std::int64_t>;
    static constexpr Key top = std::numeric_limits<Key>::max(), none = std::numeric_limits<Key>::lowest();

    HALOSOLVE_HD static Key of(R x) {
        Key bits = 0;
        std::memcpy(&bits, &x, sizeof(R));
        if constexpr (std::is_integral_v<R>) return bits;
        return (bits & top) > infinity ? top : flip(bits);  // in integers, or the CPU's loop would not vectorise
    }
    HALOSOLVE_HD static R value(Key key, R otherwise) {
        const Key bits = std::is_integral_v<R> ? key : flip(key);
        R x = otherwise;
        if (key != none) std::memcpy(&x, &bits, sizeof(R));
        return x;
    }

private:
    static constexpr Key infinity = std::bit_cast<Key>(std::numeric_limits<R>::infinity());

    HALOSOLVE_HD static Key flip(Key bits) { return bits < 0 ? bits ^ top : bits; }
};

template <class R>
struct MaxValue {
    using Key = typename Ordinal<R>::Key;
    HALOSOLVE_HD Max<Key> operator()(R x) const { return {Ordinal<R>::of(x)}; }
    HALOSOLVE_HD static R result(Max<Key> total) {
        return Ordinal<R>::value(total.value, std::numeric_limits<R>::lowest());
    }
};

// |x|, in the narrowest type that holds it.
template <class T>
HALOSOLVE_HD auto size_of(T x) {
    if constexpr (std::is_floating_point_v<T>) {
        return magnitude(x);
    } else {
        return wide_magnitude(x);
    }
}

// max |x|
template <class T>
struct AbsMax {
    using Size = Ordinal<decltype(size_of(T{}))>;
    using Sum = Max<typename Size::Key>;

    HALOSOLVE_HD Sum operator()(T x) const { return {Size::of(size_of(x))}; }
    HALOSOLVE_HD static Real<Wide<T>> result(Sum total) { return Size::value(total.value, 0); }
};

template <class T>
struct AbsMaxDiff : AbsMax<Wide<T>> {
    HALOSOLVE_HD auto operator()(T x, T y) const { return AbsMax<Wide<T>>::operator()(widen(x) - widen(y)); }
};

// The first of the largest elements so far.
template <class T>
struct Largest {
    using Size = Ordinal<decltype(size_of(T{}))>;
    std::int64_t size = Size::none;  // members of one width vectorise
    GlobalIndex index = -1;

    HALOSOLVE_HD bool beats(Largest other) const {
        return (size > other.size) | ((size == other.size) & (index < other.index));
    }
    HALOSOLVE_HD Largest operator+(Largest other) const {
#ifdef __CUDA_ARCH__
        // Few elements are a new record, and a branch spares the others the work on their index.
        if (static_cast<typename Size::Key>(size) > static_cast<typename Size::Key>(other.size)) return *this;
#endif
        const bool mine = beats(other);
        return {mine ? size : other.size, mine ? index : other.index};
    }
};

// Its second operand is index_in(x).
template <class T>
struct Iamax {
    HALOSOLVE_HD Largest<T> operator()(T x, GlobalIndex i) const { return {Largest<T>::Size::of(size_of(x)), i}; }
    HALOSOLVE_HD static GlobalIndex result(Largest<T> total) { return total.index; }
};

// A real value is its size and a sign, which rides in the lowest bit of the index.
template <class T>
struct Viamax {
    HALOSOLVE_HD Largest<T> operator()(T x, GlobalIndex i) const {
        return Iamax<T>{}(x, 2 * i + (std::signbit(x) ? 1 : 0));
    }
    HALOSOLVE_HD static T result(Largest<T> total) {
        using Size = typename Largest<T>::Size;
        const T size = Size::value(static_cast<typename Size::Key>(total.size), 0);
        return total.index >= 0 && total.index % 2 == 1 ? -size : size;
    }
};

template <class R>
struct Viamax<Complex<R>> {
    using T = Complex<R>;
    struct Sum {
        Largest<T> where;
        T value{};

        HALOSOLVE_HD Sum operator+(Sum other) const {
            return {where + other.where, where.beats(other.where) ? T(value) : T(other.value)};
        }
    };
    HALOSOLVE_HD Sum operator()(T x, GlobalIndex i) const { return {Iamax<T>{}(x, i), x}; }
    HALOSOLVE_HD static T result(const Sum& total) { return total.value; }
};

// Values of several types. Unlike std::tuple, it can be copied as bytes. Structured bindings take it apart.
template <class First, class... Rest>
struct Several {
    First first{};
    Several<Rest...> rest{};

    template <std::size_t I>
    HALOSOLVE_HD auto get() const {
        if constexpr (I == 0) {
            return first;
        } else {
            return rest.template get<I - 1>();
        }
    }
    HALOSOLVE_HD Several operator+(const Several& other) const { return {first + other.first, rest + other.rest}; }
};
template <class Last>
struct Several<Last> {
    Last first{};

    template <std::size_t I>
    HALOSOLVE_HD Last get() const {
        return first;
    }
    HALOSOLVE_HD Several operator+(const Several& other) const { return {first + other.first}; }
};

template <class First, class... Rest>
HALOSOLVE_HD Several<First, Rest...> several(First first, Rest... rest) {
    if constexpr (sizeof...(Rest) == 0) {
        return {first};
    } else {
        return {first, several(rest...)};
    }
}

// The reduction F of the operands at these positions, counted from 0.
template <class F, int... Position>
struct Of : F {
    HALOSOLVE_HD auto operator()(const auto&... operands) const {
        return F::operator()(several(operands...).template get<Position>()...);
    }
};

// See measured().
template <class Update, class... Measures>
struct Measured {
    Update update;

    HALOSOLVE_HD bool init() { return initialize(update); }
    template <class... Operands>
    HALOSOLVE_HD auto operator()(Operands&... operands) const {
        apply_to_first<sizeof...(Operands)>(std::tie(operands...), std::index_sequence_for<Operands...>{});
        return several(Measures{}(operands...)...);
    }
    template <class... Sum>
    HALOSOLVE_HD static auto result(const Several<Sum...>& total) {
        if constexpr (sizeof...(Measures) == 1) {
            return result_of<Measures...>(total.first);
        } else {
            return results(total, std::index_sequence_for<Sum...>{});
        }
    }

private:
    template <std::size_t Count, class Tuple, std::size_t... I>
    HALOSOLVE_HD void apply_to_first(const Tuple& operands, std::index_sequence<I...> /*positions*/) const {
        if constexpr (std::is_invocable_v<const Update&, std::tuple_element_t<I, Tuple>...>) {
            update(std::get<I>(operands)...);
        } else {
            static_assert(Count > 0, "the update does not take these operands");
            apply_to_first<Count - 1>(operands, std::make_index_sequence<Count - 1>{});
        }
    }
    template <class Sum, std::size_t... I>
    HALOSOLVE_HD static auto results(const Sum& total, std::index_sequence<I...> /*positions*/) {
        return several(result_of<Measures>(total.template get<I>())...);
    }
};

// `update`, and in the same pass sums of the updated operands. Operands past those that it takes serve the sums alone.
//
//   auto [norm, zy] = reduce(Now{}, measured<Of<Nrm2, 1>, Of<Dot, 2, 1>>(Axpy<T>{a}), in(x), inout(y), in(z));
template <class... Measures, class Update>
Measured<Update, Measures...> measured(const Update& update) {
    return {update};
}

}  // namespace halosolve::functors

template <class... T>
struct std::tuple_size<halosolve::functors::Several<T...>> : std::integral_constant<std::size_t, sizeof...(T)> {};
template <std::size_t I, class... T>
struct std::tuple_element<I, halosolve::functors::Several<T...>> : std::tuple_element<I, std::tuple<T...>> {};
