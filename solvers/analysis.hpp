// What solvers need to know about A's values.
#pragma once

#include <optional>

#include <halosolve/solvers/linear_map.hpp>

namespace halosolve {

template <class T>
struct Analysis {
    // Allocates, and does not communicate.
    explicit Analysis(const LinearMap<T>& A) : diagonal(A.rows()), largest(A.rows()), x(A.columns()), y(A.rows()) {}

    // Collective, and does not allocate.
    void update(const LinearMap<T>& A);

    Vector<T> diagonal;       // zeros unless A is stored and square
    Vector<Real<T>> largest;  // magnitude in each row; for an operator, estimated from its products
    Vector<T> x, y;           // scratch, for anyone between updates

    double largest_entry = 0;
    double spread = 1;       // of the rows' scales: the highest of `largest` over the lowest that is not 0
    bool hermitian = false;  // <v, A u> = <A v, u> to six digits, for random u and v
    bool one_sign = false;   // the diagonal does not rule out that A is definite
    bool damped = false;     // every row sums to over 3% of its diagonal, as with a short time step
    std::optional<GlobalIndex> non_finite_row, zero_diagonal_row;  // the first
};

}  // namespace halosolve
