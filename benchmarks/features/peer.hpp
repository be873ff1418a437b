// The library that a feature is timed beside: PETSc on CPU ranks, or cuSPARSE on one GPU.
#pragma once

#include <functional>
#include <map>

#include <halosolve/distribution/timing.hpp>

#include "inputs.hpp"

namespace halosolve::bench {

// For each feature that the peer has, a function that times it in microseconds.
using Peer = std::map<std::string, std::function<double()>>;

// Starts the peer's library, calls work() with the context that it can be compared on, and ends the library.
void with_peer(const std::function<void(const Context&)>& work);

// x and y outlive it. Its product is y <- A x, and its solves are for A y = x.
template <class T>
Peer make_peer(const Input<T>& input, bool hermitian, const Vector<T>& x, Vector<T>& y);

// Microseconds for a call of `work`. One that takes long is repeated less.
template <class Work>
double timed(const Context& context, const Work& work) {
    const double first = time_seconds(context, work);
    if (first < 0.01) return microseconds(context, work, 0.002);
    double best = first;
    for (int repeat = first < 0.1 ? 3 : first < 5 ? 1 : 0; repeat > 0; --repeat)
        best = std::min(best, time_seconds(context, work));
    return 1e6 * best;
}

// Microseconds for an iteration, without a solve's start and end. solve(limit) returns the iterations that it took.
// NaN if it ends too soon.
template <class Solve>
double timed_iteration(const Context& context, const Solve& solve) {
    constexpr int few = 30, many = 60;
    Offset done_few = 0, done_many = 0;
    const double shorter = timed(context, [&] { done_few = solve(few); });
    const double longer = timed(context, [&] { done_many = solve(many); });
    return done_many == many && done_few == few ? (longer - shorter) / (many - few)
           : done_many >= few / 2               ? longer / done_many
                                                : NAN;
}

}  // namespace halosolve::bench
