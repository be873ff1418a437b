// elementwise(), as the public operations use it: with checked coefficients, and with the three forms of a reduction.
#pragma once

#include <halosolve/kernels/coefficient.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/kernels/result.hpp>

namespace halosolve {

// What a functor's total means to the caller: F::result(total) if there is such a function, or else the total.
template <class F, class Sum>
HALOSOLVE_HD auto result_of(const Sum& total) {
    if constexpr (requires { F::result(total); }) {
        return F::result(total);
    } else {
        return total;
    }
}

// F, with a place on the device for its result.
template <class F, class Sum, class R>
struct Storing : F {
    R* place;

    HALOSOLVE_HD void finish(const Sum& total) const { *place = result_of<F>(total); }
};

template <class Lead, class... Rest>
void check_coefficients(std::initializer_list<CoefficientSource> coefficients, const Lead& lead, const Rest&... rest) {
    for (const CoefficientSource& coefficient : coefficients) {
        if (coefficient.on_device()) coefficient.check(lead.extent.stream(), {lead.footprint(), rest.footprint()...});
    }
}

inline namespace HALOSOLVE_LAUNCHERS {

// elementwise() for a functor that holds these coefficients.
template <class F, class... Access>
void update(const F& f, std::initializer_list<CoefficientSource> coefficients, const Operand<Access>&... operands) {
    check_coefficients(coefficients, operands...);
    elementwise(f, operands...);
}

// elementwise() for a functor that returns a sum and has no finish(). The result goes where `to` says: Now{}, later
// or into(place). The three share one kernel.
template <class To, class F, class Lead, class... Rest>
auto reduce(const To& to, const F& f, const Operand<Lead>& lead, const Operand<Rest>&... rest) {
    using Sum = SumOf<F, typename Lead::Argument, typename Rest::Argument...>;
    using R = decltype(result_of<F>(Sum{}));
    static_assert(!Finishes<F, Sum>, "a functor with its own finish() is for elementwise()");
    const Stream& stream = lead.extent.stream();
    const Team* team = lead.extent.team();

    Storing<F, Sum, R> storing{f, nullptr};
    if constexpr (std::is_same_v<To, Into<R>>) {
        to.place.require_contiguous(stream, 1, "the place for a result");
        storing.place = to.place.data();
    }
    const auto queue = element_queue(Family::reduction, storing, lead, rest...);

    if constexpr (std::is_same_v<To, Now>) {
        return result_of<F>(sum_launches<Sum>(stream, team, f, 1, queue));
    } else if constexpr (std::is_same_v<To, Later>) {
        const Mailbox mailbox(stream, sizeof(Sum));
        queue(mailbox.as<Sum>());
        return Pending<R>(stream, [mailbox, team] {
            Sum total = *mailbox.as<Sum>();
            if (team) team->sum(&total, 1, SumType::of<Sum>());
            return result_of<F>(total);
        });
    } else {
        static_assert(std::is_same_v<To, Into<R>>, "the place has another type than the result");
        sum_launches<Sum>(stream, team, storing, 1, queue);
    }
}

}  // namespace HALOSOLVE_LAUNCHERS
}  // namespace halosolve
