// The true residual, in double whatever the matrix's precision.
#pragma once

#include <algorithm>

#include <halosolve/solvers/analysis.hpp>

namespace halosolve {

// ‖v‖ and ‖S v‖, where S divides each row by its largest magnitude, so that a few huge rows cannot hide the rest.
struct Norms {
    double plain = 0, scaled = 0;

    bool finite() const { return std::isfinite(plain) && std::isfinite(scaled); }
    // How many times too large the worse of the two is; 0 when both are within the limits.
    double excess_over(Norms limits) const {
        if (!finite()) return INFINITY;
        const auto ratio = [](double norm, double limit) { return norm <= limit ? 0 : norm / limit; };
        return std::max(ratio(plain, limits.plain), ratio(scaled, limits.scaled));
    }
    bool within(Norms limits) const { return finite() && plain <= limits.plain && scaled <= limits.scaled; }
};

// Making one allocates, and does not communicate. Everything else is collective, and may use the analysis's y.
template <class T>
class Residual {
public:
    Residual(const LinearMap<T>& A, Analysis<T>& analysis) : A_(A), analysis_(analysis), r_(A.rows()) {}

    Norms norms_of(const Vector<T>& v) const;
    // r <- b - A x
    Norms update(const Vector<T>& b, const Vector<T>& x);
    const Vector<Wide<T>>& r() const { return r_; }

    // The norms of |A| |x| + |b|. Rounding alone leaves a residual of about epsilon times this.
    Norms rounding_scale(const Vector<T>& b, const Vector<T>& x);
    // Where r, or S r, is largest.
    GlobalIndex worst_row(bool scaled);

    // For least squares. This estimates the norm of each column of A, from products of Aᴴ with random vectors.
    void measure_columns();
    double smallest_column() const { return smallest_column_; }  // of those that are not empty
    // ‖D⁻¹ Aᴴ r‖ / ‖r‖, with those norms in D so that every column counts alike. It uses the analysis's x too.
    double gradient();

private:
    const LinearMap<T>& A_;
    Analysis<T>& analysis_;
    Vector<Wide<T>> r_;
    std::optional<Vector<Real<T>>> columns_;
    double smallest_column_ = 0;
};

}  // namespace halosolve
