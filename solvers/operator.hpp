// A linear map that is known only by its action: a matrix-free A, or a preconditioner.
#pragma once

#include <halosolve/distribution/vector.hpp>
#include <halosolve/storage/error.hpp>

namespace halosolve {

template <class T>
class Operator {
public:
    virtual ~Operator() = default;

    // y <- A x, or for a preconditioner y <- M⁻¹ x. Collective. x and y are different vectors, y starts undefined, and
    // the work goes on the context's stream.
    virtual void apply(const Vector<T>& x, Vector<T>& y) = 0;
    // y <- Aᴴ x. Only LSQR needs it.
    virtual void apply_adjoint(const Vector<T>& /*x*/, Vector<T>& /*y*/) {
        throw Error(Cause::input, "LSQR needs the operator's apply_adjoint()", true);
    }

    // Whether, on one rank, apply() only queues the same kernels each time, with no waiting and no allocation. It is
    // then recorded in a CUDA graph, anew at each refresh(), and must ask x.stream().native() for its stream in every
    // call.
    virtual bool capturable() const { return false; }
    // Whether apply() differs from call to call or is not linear, like an inner solver. That takes a flexible method.
    virtual bool varies() const { return false; }
};

}  // namespace halosolve
