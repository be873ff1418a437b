// The library's preconditioners. Each is a file in preconditioners/ and a row in its registry.cpp.
#pragma once

#include <memory>
#include <span>

#include <halosolve/distribution/matrix.hpp>
#include <halosolve/solvers/operator.hpp>
#include <halosolve/solvers/options.hpp>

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
};

// What a preconditioner is made from. The matrix is square and outlives it; the options do not.
template <class T>
struct PreconditionerSetup {
    const Matrix<T>& A;
    const Options& options;
    // The method needs a Hermitian, definite M, as CG and MINRES do. For a negative definite A, either sign will do.
    bool hermitian;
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
