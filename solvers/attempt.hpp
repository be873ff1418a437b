// A recipe made ready: its working system, preconditioner and method, with their precision hidden.
#pragma once

#include <memory>

#include <halosolve/solvers/analysis.hpp>
#include <halosolve/solvers/preconditioner.hpp>
#include <halosolve/solvers/recipes.hpp>
#include <halosolve/solvers/runner.hpp>

namespace halosolve {

// Every call is collective.
template <class T>
class Attempt {
public:
    // All but the recipe and the options outlive it.
    static std::unique_ptr<Attempt> make(const Recipe& recipe, const LinearMap<T>& A, const Analysis<T>& analysis,
                                         const NearNullSpace<T>& near_null_space, Operator<T>* own_preconditioner,
                                         const Options& options);
    virtual ~Attempt() = default;

    // Follows new values, once they are analysed.
    virtual void refresh(bool keep_preconditioner) = 0;
    // Adds what the preconditioner has to say about itself.
    virtual void describe(Report& report) const = 0;

    // The norm that the method sees in r, given r's plain one.
    virtual double norm_of(const Vector<Wide<T>>& r, double plain_norm) const = 0;
    // Hands the method factor * r, to start afresh or to resume with.
    virtual void begin(const Vector<Wide<T>>& r, double factor, bool resume) = 0;
    virtual Progress run(const Progress& from, const Look& look) = 0;
    // Adds to x what the `iterations` since begin() have found.
    virtual void add_correction(Offset iterations, double factor, Vector<T>& x) = 0;

    virtual bool resumes() = 0;
    // By what factor the method's own residual may fall before it must be recomputed.
    virtual double drop_between_updates() = 0;
};

}  // namespace halosolve
