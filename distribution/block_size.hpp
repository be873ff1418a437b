// Finds how many unknowns each point of a mesh has, from the pattern.
#pragma once

#include <numeric>

#include <halosolve/distribution/matrix.hpp>

namespace halosolve {

inline constexpr int largest_found_block = 8;

// The largest b up to that limit for which, in over two thirds of the runs of b rows that start at a multiple of b, all
// rows have the same columns. The rest allows for boundary conditions. It is 1 if there is none. Collective.
template <class T>
int find_block_size(const Matrix<T>& A);

// The same where rows are long enough to make the search worth while, and are whole nodes; otherwise 1.
template <class T>
int find_node_size(const Matrix<T>& A) {
    const int found = A.nonzeros() >= 8 * A.rows().size() ? find_block_size(A) : 1;
    return A.rows().size() % found == 0 ? found : 1;
}

// How many rows a new partition must keep together: a divisor of `given`, or for 0 of what is found.
template <class T>
int rows_kept_together(const Matrix<T>& A, int given) {
    return static_cast<int>(std::gcd(A.rows().size(), given > 0 ? given : find_node_size(A)));
}

}  // namespace halosolve
