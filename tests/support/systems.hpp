// Linear systems for the solvers' tests, and a solve that checks its report.
#pragma once

#include <halosolve/halosolve.hpp>

#include "support/matrices.hpp"

namespace halosolve::test {

// A whole system on every rank.
template <class T = double>
struct System {
    Pattern pattern;
    std::vector<T> values, b;

    // Changes each entry to edit(row, column, value).
    template <class Edit>
    System& with(Edit edit) {
        for (std::size_t e = 0; e < values.size(); ++e)
            values[e] = edit(pattern.positions[e].row, pattern.positions[e].column, values[e]);
        return *this;
    }
};

// Diffusion with random conductivities, plus `shift` on the diagonal. It is Hermitian and positive definite.
template <class T = double>
System<T> diffusion(int nx = 23, int ny = 19, double shift = 0.01) {
    System<T> system{grid_pattern(nx, ny), {}, random_values<T>(GlobalIndex{nx} * ny, 1)};
    const std::vector<double> k = random_values<double>(system.pattern.rows, 2);
    std::vector<double> diagonal(k.size(), shift);
    for (const auto [i, j] : system.pattern.positions) {
        const double coupling = i == j ? 0 : std::pow(10, k[i] + k[j]);
        diagonal[i] += coupling;
        T value = static_cast<Real<T>>(-coupling);
        if constexpr (is_complex<T>) value *= T(0.8, i < j ? 0.6 : -0.6);
        system.values.push_back(value);
    }
    return system.with(
        [&](GlobalIndex i, GlobalIndex j, T value) { return i == j ? T(static_cast<Real<T>>(diagonal[i])) : value; });
}

inline System<> diagonal_system(const std::vector<double>& d, const std::vector<double>& b) {
    System<> system{{"", std::ssize(d), std::ssize(d)}, d, b};
    for (GlobalIndex i = 0; i < std::ssize(d); ++i) system.pattern.positions.push_back({i, i});
    return system;
}

template <class T>
struct Outcome {
    Report report;
    std::vector<T> x;
};

// ‖r‖ / ‖b‖ and ‖S r‖ / ‖S b‖, in long double. With `of_rounding`, r is what rounding can add to a residual in double.
template <class T>
std::pair<double, double> residuals(const System<T>& system, const std::vector<T>& x, bool of_rounding = false) {
    const Product product = reference_product(system.pattern, system.values, x);
    std::vector<long double> largest(system.b.size());
    for (std::size_t e = 0; e < system.values.size(); ++e) {
        long double& row = largest[system.pattern.positions[e].row];
        row = std::max(row, std::abs(exact(system.values[e])));
    }
    long double r = 0, b = 0, scaled_r = 0, scaled_b = 0;
    for (std::size_t i = 0; i < system.b.size(); ++i) {
        const long double noise = 4 * std::numeric_limits<double>::epsilon() * product.scale[i],
                          bi = std::norm(exact(system.b[i]));
        const long double ri = of_rounding ? noise * noise : std::norm(exact(system.b[i]) - product.value[i]);
        r += ri;
        b += bi;
        if (largest[i] == 0) continue;
        scaled_r += ri / largest[i] / largest[i];
        scaled_b += bi / largest[i] / largest[i];
    }
    return {r > 0 ? std::sqrt(r / b) : 0, scaled_r > 0 ? std::sqrt(scaled_r / scaled_b) : 0};
}

// Solves, and holds every report to its promises: its residuals are true, and `converged` passes both tests.
template <class T>
Outcome<T> solve(const System<T>& system, const Options& options = {}, std::vector<T> guess = {},
                 const std::optional<Partition>& partition = {}) {
    const Partition rows = partition ? *partition : Partition::equal(context(), system.pattern.rows);
    const Matrix<T> A = make_matrix(rows, system.pattern, system.values);
    guess.resize(system.pattern.columns, T{});
    Vector<T> x = distribute(A.columns(), guess);
    const Report report = Solver(A, options).solve(distribute(rows, system.b), x);
    Outcome<T> outcome{report, collect(x)};
    EXPECT_EQ(report.message.empty(), report.converged());
    if (std::isnan(report.residual) || report.inconsistency > 0) return outcome;
    const auto [plain, scaled] = residuals(system, outcome.x);
    const auto [plain_noise, scaled_noise] = residuals(system, outcome.x, true);
    EXPECT_NEAR(report.residual, plain, plain_noise + 1e-12 * plain);
    EXPECT_NEAR(report.scaled_residual, scaled, scaled_noise + 1e-6 * scaled);
    if (report.converged() && options.atol == 0 && options.relative_to == "rhs") {
        EXPECT_LE(plain, options.rtol * 1.001);
        EXPECT_LE(scaled, options.rtol * 10.01);
    }
    return outcome;
}

// The same with a flow across it, which makes it nonsymmetric.
template <class T = double>
System<T> convection(int nx = 23, int ny = 19, double shift = 0.01) {
    return diffusion<T>(nx, ny, shift).with([](GlobalIndex i, GlobalIndex j, T a) {
        return i == j ? a + T(3) : j == i - 1 ? a - T(3) : a;
    });
}

}  // namespace halosolve::test
