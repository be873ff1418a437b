// Runs a method until it stops, as a CUDA graph where it can.
#pragma once

#include <functional>
#include <memory>

#include <halosolve/solvers/registry.hpp>

namespace halosolve {

template <class T>
class Runner {
public:
    // Allocates, and does not communicate. The arguments outlive it.
    Runner(const Matrix<T>& A, const Analysis<T>& analysis, const Options& options, const Plan& plan);

    // Follows new values, once they are analysed. It is needed before the first run too.
    void refresh();
    // Iterates from that state, and returns the one that the method stopped in.
    Progress run(const Progress& from);

    Method<T>& method() { return *method_; }

private:
    Buffer<Progress> progress_;
    bool alone_;
    std::unique_ptr<Method<T>> method_;
    std::function<void()> batch_;
};

}  // namespace halosolve
