// The library's preconditioners. Each is a file in preconditioners/ and a row in its registry.cpp.
#pragma once

#include <memory>
#include <span>

#include <halosolve/distribution/matrix.hpp>
#include <halosolve/solvers/operator.hpp>
#include <halosolve/solvers/options.hpp>
#include <halosolve/solvers/progress.hpp>
#include <halosolve/solvers/report.hpp>

namespace halosolve {

// Making one does the work that depends on the pattern, and refresh() the work that depends on the values. Both are
// collective, and throw the same error on every rank. apply() never allocates.
template <class T>
class Preconditioner : public Operator<T> {
public:
    // Needed before the first apply(), and after the matrix's values change. What apply() queues stays the same.
    virtual void refresh() = 0;
    // For a diagonal preconditioner, M⁻¹ as a vector, which methods can fuse into their own kernels.
    virtual const Vector<T>* inverse_diagonal() const { return nullptr; }
    // Like apply(), but it may be skipped once the method has stopped.
    virtual void apply_while(const Progress* /*running*/, const Vector<T>& r, Vector<T>& z) { this->apply(r, z); }
    // Adds what it has to say about itself. It does not communicate.
    virtual void describe(Report& /*report*/) const {}
};

template <class T>
struct NearNullSpace;

// What a preconditioner is made from. The matrix is square and outlives it; the options do not.
template <class T>
struct PreconditionerSetup {
    const Matrix<T>& A;
    const Options& options;
    // The method needs a Hermitian, definite M, as CG and MINRES do. For a negative definite A, either sign will do.
    bool hermitian;
    bool symmetric_matrix = false;  // A is known to be Hermitian, whatever the method
    const NearNullSpace<T>* near_null_space = nullptr;
};

template <class T>
struct PreconditionerInfo {
    const char* name;
    std::unique_ptr<Preconditioner<T>> (*make)(const PreconditionerSetup<T>&);
};

template <class T>
std::span<const PreconditionerInfo<T>> preconditioner_registry();

// The one with that name, refreshed.
template <class T>
std::unique_ptr<Preconditioner<T>> make_preconditioner(std::string_view name, const PreconditionerSetup<T>& setup);

}  // namespace halosolve
