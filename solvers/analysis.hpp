// What solvers need to know about a square matrix's values.
#pragma once

#include <optional>

#include <halosolve/distribution/matrix.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {

template <class T>
struct Analysis {
    // Allocates, and does not communicate.
    explicit Analysis(const Partition& rows)
        : diagonal(rows), largest(rows), scratch{Vector<T>(rows), Vector<T>(rows)} {}

    // Collective, like is_hermitian(). Neither allocates.
    void update(const Matrix<T>& A);
    // Whether <v, A u> = <A v, u> to six digits, for random u and v. It uses the scratch vectors.
    bool is_hermitian(const Matrix<T>& A);

    Vector<T> diagonal;
    Vector<double> largest;                                        // magnitude in each row
    Vector<T> scratch[2];                                          // for anyone between analyses
    std::optional<GlobalIndex> non_finite_row, zero_diagonal_row;  // the first
    bool uniform_diagonal = false;                                 // in magnitude, and not zero
};

}  // namespace halosolve
