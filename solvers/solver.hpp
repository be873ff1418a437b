// Solves A x = b.
#pragma once

#include <memory>
#include <vector>

#include <halosolve/distribution/matrix.hpp>
#include <halosolve/solvers/operator.hpp>
#include <halosolve/solvers/options.hpp>
#include <halosolve/solvers/report.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {

// What becomes of the preconditioner when A has new values.
enum class Reuse {
    keep,     // multigrid stays as it is; any other is refreshed
    refresh,  // it gets new values on the patterns that it has
    rebuild   // it is set up from scratch
};

// What a solver can be given besides its options.
template <class T>
struct Extras {
    // In place of the option precond. It may be another Solver, and must outlive this one.
    Operator<T>* preconditioner = nullptr;
    // Vectors with A v = 0, and with Aᴴ v = 0 if those differ. They are copied, and add to the constant ones found.
    std::vector<const Vector<T>*> null_space{}, left_null_space{};
    // For multigrid: vectors that A nearly annihilates, such as rigid-body modes. They are copied.
    std::vector<const Vector<T>*> near_null_space{};
    // Or the x, y and any z of each node, from which it makes those modes. A node is block_size consecutive rows.
    std::vector<const Vector<Real<T>>*> coordinates{};
};

// Set up once, solve many times. Every call is collective.
template <class T>
class Solver final : public Operator<T> {
public:
    // The matrix must outlive the solver, and stay where it is.
    explicit Solver(const Matrix<T>& A, const Options& options = {}, const Extras<T>& extras = {});
    explicit Solver(Matrix<T>&&, const Options& = {}, const Extras<T>& = {}) = delete;
    // Matrix-free: A takes vectors spread like `columns` to vectors spread like `rows`.
    Solver(Operator<T>& A, const Partition& rows, const Partition& columns, const Options& options = {},
           const Extras<T>& extras = {});
    Solver(Solver&&) noexcept;
    Solver& operator=(Solver&&) noexcept;
    ~Solver() override;

    // Starts from the x given. After a failure, x is that or a finite iterate with a smaller residual.
    Report solve(const Vector<T>& b, Vector<T>& x);

    // Follows new values of A. solve() does so by itself when a stored matrix has changed, as the option `reuse` says;
    // for an operator, you do.
    void refresh(Reuse reuse = Reuse::refresh);
    // Does now what the next solve would do about them, if a stored matrix has changed.
    void follow_values();

    // Takes the tolerances, limits and monitor of these options for the next solves, with no new set-up.
    void set_stopping(const Options& options);

    // What the next solve starts with.
    const Plan& plan() const;

    // As a preconditioner: z <- the last iterate of a solve from zero, converged or not.
    void apply(const Vector<T>& r, Vector<T>& z) override;
    bool varies() const override { return true; }

private:
    class Parts;
    std::unique_ptr<Parts> parts_;
};

// What a Solver would try, in order, without setting any of it up. Collective.
template <class T>
std::vector<Plan> plan_solver(const Matrix<T>& A, const Options& options = {});

}  // namespace halosolve
