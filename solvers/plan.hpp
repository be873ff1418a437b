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

template <class T>
struct Analysis;

// Its two halves. The first checks the shape, and that every rank has the same valid options.
template <class T>
Analysis<T> prepare_analysis(const Matrix<T>& A, const Options& options);
template <class T>
Plan choose_plan(const Matrix<T>& A, Analysis<T>& analysis, const Options& options);

}  // namespace halosolve
