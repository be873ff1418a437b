// Chooses the method and preconditioner for a matrix.
#pragma once

#include <string>

#include <halosolve/distribution/matrix.hpp>
#include <halosolve/solvers/options.hpp>

namespace halosolve {

struct Plan {
    std::string method, precond;
    std::string reason;  // why, in a sentence
};

// What a Solver with these options would run. Collective. It throws an Error where the matrix is not square, or where
// the method cannot run on it.
template <class T>
Plan plan_solver(const Matrix<T>& A, const Options& options = {});

}  // namespace halosolve
