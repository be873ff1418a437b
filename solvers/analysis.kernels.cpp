#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/analysis.hpp>
#include <halosolve/solvers/spectrum.hpp>

namespace halosolve {
namespace {

struct Findings {
    First non_finite, zero_diagonal, not_positive, not_negative;
    Max<double> highest, inverse_lowest;

    HALOSOLVE_HD Findings operator+(Findings o) const {
        return {non_finite + o.non_finite,     zero_diagonal + o.zero_diagonal,
                not_positive + o.not_positive, not_negative + o.not_negative,
                highest + o.highest,           inverse_lowest + o.inverse_lowest};
    }
};

// An empty row has no sign and no scale.
template <class T>
struct InspectRow {
    HALOSOLVE_HD Findings operator()(T diagonal, double largest, GlobalIndex row) const {
        const bool empty = largest == 0;
        return {First::where(!is_finite(largest), row),
                First::where(diagonal == T{}, row),
                First::where(!empty && real_part(diagonal) <= 0, row),
                First::where(!empty && real_part(diagonal) >= 0, row),
                {largest},
                {empty ? 0 : 1 / largest}};
    }
};

// Entry i of a random vector, scaled so that every row of a Hermitian matrix counts alike.
template <class R>
HALOSOLVE_HD R probe(int which, GlobalIndex i, R largest) {
    return largest > 0 ? static_cast<R>(signed_uniform(2 * i + which)) / std::sqrt(largest) : 0;
}

template <class T>
struct MakeProbe {
    int which;
    HALOSOLVE_HD void operator()(Real<T> largest, GlobalIndex i, T& u) const { u = probe(which, i, largest); }
};

// The dot product with a probe, and the sum of its terms' squares.
template <class T>
struct DotProbe {
    int which;
    HALOSOLVE_HD ProductDots<T> operator()(T y, Real<T> largest, GlobalIndex i) const {
        const T term = probe(which, i, largest) * y;
        return {widen(term), squared(term)};
    }
};

template <class T>
bool is_hermitian(const LinearMap<T>& A, Analysis<T>& analysis) {
    Vector<T>&u = analysis.x, &y = analysis.y;
    ProductDots<T> forms[2];
    for (const int which : {0, 1}) {
        elementwise(MakeProbe<T>{which}, in(analysis.largest), index_in(u), out(u));
        A.apply(u, y);
        forms[which] = elementwise(DotProbe<T>{1 - which}, in(y), in(analysis.largest), index_in(y));
    }
    return magnitude(forms[0].wy - conjugate(forms[1].wy)) <= 1e-6 * std::sqrt(forms[0].yy + forms[1].yy);
}

template <class T>
struct CountUndamped {
    HALOSOLVE_HD Offset operator()(T sum, T diagonal) const { return real_part(sum / diagonal) > 0.03 ? 0 : 1; }
};

template <class T>
bool is_damped(const LinearMap<T>& A, Analysis<T>& analysis) {
    fill(analysis.x, 1);
    A.apply(analysis.x, analysis.y);
    return elementwise(CountUndamped<T>{}, in(analysis.y), in(analysis.diagonal)) == 0;
}

std::optional<GlobalIndex> row_of(First first) { return first.found() ? std::optional(first.index) : std::nullopt; }

}  // namespace

template <class T>
void Analysis<T>::update(const LinearMap<T>& A) {
    if (A.matrix()) {
        if (A.square()) get_diagonal(*A.matrix(), diagonal);
        row_maxima(*A.matrix(), largest);
    } else {
        fill(largest, 0);
        for (int seed = 0; seed < 4; ++seed) {
            fill_random(x, seed);
            A.apply(x, y);
            elementwise(KeepLargest<T>{}, in(y), inout(largest));
        }
    }
    const Findings found = elementwise(InspectRow<T>{}, in(diagonal), in(largest), index_in(diagonal));
    largest_entry = greater(0.0, found.highest.value);
    spread = greater(1.0, largest_entry * found.inverse_lowest.value);
    non_finite_row = row_of(found.non_finite);
    zero_diagonal_row = A.matrix() ? row_of(found.zero_diagonal) : std::nullopt;
    one_sign = !A.matrix() || !found.not_positive.found() || !found.not_negative.found();
    hermitian = A.square() && is_hermitian(A, *this);
    damped = !is_complex<T> && A.matrix() && A.square() && is_damped(A, *this);
}

#define INSTANTIATE(T) template struct Analysis<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
