// The ends of a spectrum, and the Chebyshev iteration that needs them.
#pragma once

#include <array>

#include <halosolve/kernels/sums.hpp>
#include <halosolve/solvers/linear_map.hpp>

namespace halosolve {

// Of one sign, with `near` the closer to zero.
struct Interval {
    double near, far;
};

// The extreme Ritz values of M⁻¹ A, for Hermitian definite A and M, with `far` moved out by a tenth for safety. Lanczos
// runs until `near` has settled, or for `steps`. Collective; it uses the vectors as scratch.
template <class T>
Interval estimate_spectrum(const LinearMap<T>& A, Operator<T>* M, int steps, std::array<Vector<T>*, 3> scratch);

// The coefficients of d <- of_d d + of_z M⁻¹ r, where each d is added to the solution.
struct ChebyshevSteps {
    double of_d = 0, of_z, center, radius, rho;

    ChebyshevSteps() = default;
    explicit ChebyshevSteps(Interval ends)
        : of_z(2 / (ends.far + ends.near)),
          center((ends.far + ends.near) / 2),
          radius((ends.far - ends.near) / 2),
          rho(radius / center) {}

    HALOSOLVE_HD void advance() {
        const double half_step = 1 / (2 * center - radius * rho);
        of_d = rho * radius * half_step;
        of_z = 2 * half_step;
        rho = radius * half_step;
    }
};

// A vector with entries in [-1, 1) that depend on `seed` and the global index alone.
template <class T>
void fill_random(Vector<T>& x, int seed);

// Products with such vectors tell the scale of each row. Returns one over the smallest that is not 0.
template <class T>
struct KeepLargest {
    HALOSOLVE_HD Max<double> operator()(T y, Real<T>& largest) const {
        largest = (Max<Real<T>>{magnitude(y)} + Max<Real<T>>{largest}).value;
        return {largest > 0 ? 1.0 / largest : 0};
    }
};

}  // namespace halosolve
