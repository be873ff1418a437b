// Epilogues of a product whose rows come in two parts. operator() takes a row's sum over the local part, and add()
// takes its sum over the halo part, later and only if it has one.
#pragma once

#include <halosolve/kernels/functor.hpp>
#include <halosolve/storage/subset.hpp>

namespace halosolve {

// y <- the rows' sums
template <class T>
struct StoreSum {
    T* y;
    HALOSOLVE_HD void operator()(Index i, T sum) const { y[i] = sum; }
    HALOSOLVE_HD void add(Index i, T sum) const { y[i] += sum; }
};

// r <- alpha A x + beta y
template <class T>
struct GemvStep {
    T alpha, beta;
    const T* y;
    T* r;

    HALOSOLVE_HD void operator()(Index i, T sum) const { r[i] = beta == T{} ? alpha * sum : alpha * sum + beta * y[i]; }
    HALOSOLVE_HD void add(Index i, T sum) const { r[i] += alpha * sum; }
};

// u <- old + omega D⁻¹ (b - A old)
template <class T>
struct JacobiStep {
    Real<T> omega;
    const T *d, *b, *old;
    T* u;

    HALOSOLVE_HD void operator()(Index i, T sum) const { u[i] = old[i] + omega * ((b[i] - sum) / d[i]); }
    HALOSOLVE_HD void add(Index i, T sum) const { u[i] -= omega * (sum / d[i]); }
};

// A step may also have measure(i), which is called once row i is complete and whose results are summed.
template <class Step>
concept Measures = requires(const Step& step) {
    step.measure(Index{});
};

// The step over the local part. Rows that still wait for their halo part are not measured yet.
template <class Step>
struct LocalStep : Step {
    SubsetView waiting;

    template <class T>
    HALOSOLVE_HD auto operator()(Index i, T sum) const {
        Step::operator()(i, sum);
        if constexpr (Measures<Step>) return waiting.contains(i) ? decltype(Step::measure(i)){} : Step::measure(i);
    }
};

// The step over the halo part, whose row j is the local row rows[j].
template <class Step>
struct HaloStep : Step {
    const Index* rows;

    template <class T>
    HALOSOLVE_HD auto operator()(Index j, T sum) const {
        Step::add(rows[j], sum);
        if constexpr (Measures<Step>) return Step::measure(rows[j]);
    }
};

}  // namespace halosolve
