// What a solver's handle holds: its settings, which may change, and what was set up for them.
#pragma once

#include <halosolve/solvers/fixed_preconditioner.hpp>
#include <halosolve/solvers/kept_extras.hpp>

#include "interrupts.hpp"
#include "matrix.hpp"

namespace halosolve::c {

template <class T>
struct HeldSolver {
    std::shared_ptr<HeldMatrix<T>> matrix;
    Options options;
    std::shared_ptr<HeldMatrix<T>> preconditioning{};
    VectorArguments<T> vectors{};
    KeptExtras<T> extras{};
    std::optional<FixedPreconditioner<T>> preconditioner{};
    std::optional<Solver<T>> solver{};

    void forget_set_up() {
        solver.reset();
        preconditioner.reset();
    }
};

}  // namespace halosolve::c

struct halosolve_solver {
    halosolve::Context context;
    halosolve::c::OfAnyScalar<halosolve::c::HeldSolver> held{};
    halosolve_monitor monitor = nullptr;
    void* monitor_data = nullptr;
    bool stops_on_interrupt = false;
    std::optional<halosolve::c::InterruptWatch> watch{};  // during a solve
    std::optional<halosolve::Report> report{};            // of the last one
    std::string json{};
};
