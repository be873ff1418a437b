// The solvers that a promise must hold for, taken from the library's tables so that a new one is tested too.
#pragma once

#include <halosolve/solvers/method.hpp>
#include <halosolve/solvers/preconditioner.hpp>

#include "support/systems.hpp"

namespace halosolve::test {

// `auto`, each method, and each preconditioner in its Hermitian form and its general one. The rest is as in `options`.
inline std::vector<Options> every_solver(Options options = {}) {
    std::vector<Options> all;
    const auto add = [&](const char* method, const char* precond) {
        options.method = method;
        options.precond = precond;
        all.push_back(options);
    };
    add("auto", "auto");
    for (const MethodTraits& traits : method_traits()) add(traits.name, "auto");
    for (const char* method : {"cg", "gmres"}) {
        add(method, "none");
        for (const auto& info : preconditioner_registry<double>()) {
            if (info.name != std::string("jacobi")) add(method, info.name);  // a named method has it by default
        }
    }
    return all;
}

inline bool needs_symmetry(const Options& options) {
    return (options.method != "auto" && traits_of(options.method).hermitian) || options.precond == "ic" ||
           options.precond == "chebyshev";
}

inline std::string label(const Options& options) {
    return options.method + " with " + options.precond + ", precision " + options.precision;
}

inline testing::AssertionResult converged(const Report& report) {
    if (report.converged()) return testing::AssertionSuccess();
    return testing::AssertionFailure() << to_string(report.status) << " after " << report.iterations
                                       << " iterations: " << report.message;
}

// Whether each entry is within `distance` of the expected one.
inline auto is_near(const std::vector<double>& expected, double distance) {
    return testing::Pointwise(testing::DoubleNear(distance), expected);
}

// Makes x the solution.
inline System<> with_solution(System<> system, const std::vector<double>& x) {
    const Product b = reference_product(system.pattern, system.values, x);
    for (std::size_t i = 0; i < system.b.size(); ++i) system.b[i] = static_cast<double>(b.value[i].real());
    return system;
}

}  // namespace halosolve::test
