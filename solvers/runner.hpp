// Runs a method until it stops, as a CUDA graph where it can.
#pragma once

#include <functional>
#include <memory>

#include <halosolve/solvers/method.hpp>

namespace halosolve {

// Shown the progress every so often, on every rank; returns whether to go on.
using Look = std::function<bool(const Progress&)>;

template <class T>
class Runner {
public:
    // Allocates, and does not communicate. The arguments outlive it.
    Runner(std::string_view method, const LinearMap<T>& A, Operator<T>* M, const Vector<T>* inverse_diagonal,
           const Options& options);

    // Follows new values in A and M. It is needed before the first run too. Collective, like run().
    void refresh();
    // Iterates from that state, and returns the one that it ends in.
    Progress run(const Progress& from, const Look& look);

    Method<T>& method() { return *method_; }

private:
    void follow_first_rank(Progress& now);

    Context context_;
    Buffer<Progress> progress_;
    std::unique_ptr<Method<T>> method_;
    bool as_graph_;
    bool foreign_;  // A or M is the user's, and may queue other kernels after a change
    int calls_;     // of iterate(), in a batch
    std::function<void()> batch_;
};

}  // namespace halosolve
