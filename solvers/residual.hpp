// The true residual, and the tests that it must pass for `converged`.
#pragma once

#include <algorithm>

#include <halosolve/distribution/matrix.hpp>
#include <halosolve/solvers/options.hpp>

namespace halosolve {

// ‖v‖ and ‖S v‖, where S divides each row by its largest magnitude, so that a few huge rows cannot hide the rest.
struct Norms {
    double plain = 0, scaled = 0;

    bool finite() const { return std::isfinite(plain) && std::isfinite(scaled); }
    // How many times too large the worse of the two is. It is at most 1 when both are within the limits.
    double excess_over(Norms limits) const {
        if (!finite()) return INFINITY;
        const auto ratio = [](double norm, double limit) { return norm <= limit ? 0 : norm / limit; };
        return std::max(ratio(plain, limits.plain), ratio(scaled, limits.scaled));
    }
};

// `largest` holds each row's largest magnitude. All of these are collective.
template <class T>
Norms norms_of(const Vector<T>& v, const Vector<double>& largest);

// r <- b - A x
template <class T>
Norms true_residual(const Matrix<T>& A, const Vector<T>& b, const Vector<T>& x, const Vector<double>& largest,
                    Vector<T>& r);

// The norms of |A| |x| + |b|. Rounding alone leaves a residual of about epsilon times this.
template <class T>
Norms rounding_scale(const Matrix<T>& A, const Vector<T>& b, const Vector<T>& x, const Vector<double>& largest,
                     Vector<double>& scratch);

}  // namespace halosolve
