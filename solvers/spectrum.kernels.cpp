#include <algorithm>
#include <vector>

#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/spectrum.hpp>

namespace halosolve {
namespace {

template <class T>
struct Random {
    int seed;
    HALOSOLVE_HD void operator()(GlobalIndex i, T& x) const { x = static_cast<Real<T>>(signed_uniform(16 * i + seed)); }
};

// A symmetric positive definite tridiagonal matrix. squares[i] is the square of the entry before diagonal[i].
struct Tridiagonal {
    std::vector<double> diagonal, squares;

    // By Sylvester's law of inertia.
    std::size_t eigenvalues_below(double shift) const {
        std::size_t count = 0;
        double pivot = 1;
        for (std::size_t i = 0; i < diagonal.size(); ++i) {
            pivot = diagonal[i] - shift - squares[i] / pivot;
            if (pivot == 0) pivot = -1e-300;
            count += pivot < 0 ? 1 : 0;
        }
        return count;
    }

    // The k-th from the lowest, by bisection of its logarithm.
    double eigenvalue(std::size_t k) const {
        double high = 3 * *std::max_element(diagonal.begin(), diagonal.end()), low = 1e-16 * high;
        for (int step = 0; step < 60; ++step) {
            const double middle = std::sqrt(low * high);
            (eigenvalues_below(middle) > k ? high : low) = middle;
        }
        return high;
    }
};

}  // namespace

template <class T>
void fill_random(Vector<T>& x, int seed) {
    elementwise(Random<T>{seed}, index_in(x), out(x));
}

// CG's coefficients give Lanczos's matrix. It is kept in units of the first step, which also takes out the sign.
template <class T>
Interval estimate_spectrum(const LinearMap<T>& A, Operator<T>* M, int steps, std::array<Vector<T>*, 3> scratch) {
    Vector<T>&r = *scratch[0], &p = *scratch[1], &q = *scratch[2];
    fill_random(q, 0);
    A.apply(q, r);  // a start in the range leaves out the zeros of a singular A
    scal(1 / nrm2(r), r);
    Tridiagonal lanczos;
    double unit = 1, previous_rho = 0, previous_alpha = 1, first_rho = 0, lowest = INFINITY;
    for (int step = 0; step < steps; ++step) {
        if (M) M->apply(r, q);
        const double rho = real_part(dot(r, M ? q : r)), beta = step > 0 ? rho / previous_rho : 0;
        if (step == 0) first_rho = rho;
        if (!(rho / first_rho > 1e-12)) break;
        add(1, M ? q : r, beta, p, p);
        A.apply(p, q);
        const double length = rho / real_part(dot(p, q));
        if (step == 0) unit = length;
        const double alpha = length / unit;
        if (!(alpha > 0)) break;
        axpy(-length, q, r);
        lanczos.diagonal.push_back(1 / alpha + beta / previous_alpha);
        lanczos.squares.push_back(beta / (previous_alpha * previous_alpha));
        previous_rho = rho;
        previous_alpha = alpha;
        if (step % 20 == 19 && std::exchange(lowest, lanczos.eigenvalue(0)) < 1.05 * lanczos.eigenvalue(0)) break;
    }
    if (lanczos.diagonal.empty()) return {1, 1};
    const std::size_t last = lanczos.diagonal.size() - 1;
    return {lanczos.eigenvalue(0) / unit, (last > 0 ? 1.1 : 1) * lanczos.eigenvalue(last) / unit};
}

#define INSTANTIATE(T)                          \
    template void fill_random(Vector<T>&, int); \
    template Interval estimate_spectrum(const LinearMap<T>&, Operator<T>*, int, std::array<Vector<T>*, 3>);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
