#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/solvers/analysis.hpp>

namespace halosolve {
namespace {

struct Findings {
    First non_finite, zero_diagonal;
    Max<double> highest, negated_lowest;  // of the diagonal's magnitudes

    HALOSOLVE_HD Findings operator+(Findings o) const {
        return {non_finite + o.non_finite, zero_diagonal + o.zero_diagonal, highest + o.highest,
                negated_lowest + o.negated_lowest};
    }
};

template <class T>
struct InspectRow {
    HALOSOLVE_HD Findings operator()(T diagonal, double largest, GlobalIndex row) const {
        const double size = magnitude(diagonal);
        return {First::where(!is_finite(largest), row), First::where(size == 0, row), {size}, {-size}};
    }
};

// Entry i of a random vector, scaled so that every row of a Hermitian matrix counts alike.
HALOSOLVE_HD double probe(int which, GlobalIndex i, double largest) {
    const double uniform = static_cast<double>(hash(2 * i + which) >> 11) * 0x1p-52 - 1;
    return largest > 0 ? uniform / std::sqrt(largest) : 0;
}

template <class T>
struct MakeProbe {
    int which;
    HALOSOLVE_HD void operator()(double largest, GlobalIndex i, T& u) const { u = probe(which, i, largest); }
};

// The dot product with a probe, and the sum of its terms' squares.
template <class T>
struct DotProbe {
    int which;
    HALOSOLVE_HD Sums<T, 2> operator()(T y, double largest, GlobalIndex i) const {
        const T term = probe(which, i, largest) * y;
        return {{term, squared(term)}};
    }
};

std::optional<GlobalIndex> row_of(First first) { return first.found() ? std::optional(first.index) : std::nullopt; }

}  // namespace

template <class T>
void Analysis<T>::update(const Matrix<T>& A) {
    get_diagonal(A, diagonal);
    row_maxima(A, largest);
    const Findings found = elementwise(InspectRow<T>{}, in(diagonal), in(largest), index_in(diagonal));
    non_finite_row = row_of(found.non_finite);
    zero_diagonal_row = row_of(found.zero_diagonal);
    uniform_diagonal = !zero_diagonal_row && found.highest.value == -found.negated_lowest.value;
}

template <class T>
bool Analysis<T>::is_hermitian(const Matrix<T>& A) {
    auto& [u, y] = scratch;
    Sums<T, 2> forms[2];
    for (const int which : {0, 1}) {
        elementwise(MakeProbe<T>{which}, in(largest), index_in(u), out(u));
        multiply(A, u, y);
        forms[which] = elementwise(DotProbe<T>{1 - which}, in(y), in(largest), index_in(y));
    }
    return magnitude(forms[0][0] - conjugate(forms[1][0])) <= 1e-6 * std::sqrt(real_part(forms[0][1] + forms[1][1]));
}

#define INSTANTIATE(T) template struct Analysis<T>;
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
