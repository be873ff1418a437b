// Solves A x = b.
#pragma once

#include <memory>

#include <halosolve/distribution/matrix.hpp>
#include <halosolve/solvers/options.hpp>
#include <halosolve/solvers/plan.hpp>
#include <halosolve/solvers/report.hpp>

namespace halosolve {

// Set up once, solve many times. Every call is collective. T is double or Complex<double>.
template <class T>
class Solver {
public:
    // The matrix must outlive the solver, and stay where it is.
    explicit Solver(const Matrix<T>& A, const Options& options = {});
    explicit Solver(Matrix<T>&&, const Options& = {}) = delete;
    Solver(Solver&&) noexcept;
    Solver& operator=(Solver&&) noexcept;
    ~Solver();

    // Starts from the x given. After a failure, x is that or a finite iterate with a smaller residual.
    Report solve(const Vector<T>& b, Vector<T>& x);

    // Redoes what depends on the matrix's values. solve() calls it when they have changed.
    void refresh();

    const Plan& plan() const;

private:
    class Engine;
    std::unique_ptr<Engine> engine_;
};

}  // namespace halosolve
