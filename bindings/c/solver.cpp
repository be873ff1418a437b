// Making a solver, and solving.
#include "solver.hpp"

using namespace halosolve;
using namespace halosolve::c;

namespace {

static_assert(static_cast<int>(Status::non_finite_guess) == HALOSOLVE_STATUS_NON_FINITE_GUESS);

template <class T>
FixedPreconditioner<T>& ready_preconditioner(HeldSolver<T>& held) {
    const Matrix<T>& P = (held.preconditioning ? held.preconditioning : held.matrix)->A;
    if (!held.preconditioner) held.preconditioner.emplace(P, held.options, held.extras);
    held.preconditioner->refresh();
    return *held.preconditioner;
}

template <class T>
Solver<T>& ready_solver(HeldSolver<T>& held) {
    Operator<T>* preconditioner = held.preconditioning ? &ready_preconditioner(held) : nullptr;
    if (held.solver) return *held.solver;
    Options options = held.options;
    Extras<T> extras = held.extras;
    extras.preconditioner = preconditioner;
    if (preconditioner) options.precond = "auto";  // that option has gone to the preconditioner
    return held.solver.emplace(held.matrix->A, options, extras);
}

// Runs a solve with the watch for SIGINT, if one is wanted.
class Watching {
public:
    explicit Watching(halosolve_solver& solver) : watch_(solver.watch) {
        if (solver.stops_on_interrupt) watch_.emplace();
    }
    ~Watching() { watch_.reset(); }

    bool interrupted() const { return watch_ && watch_->interrupted(); }

private:
    std::optional<InterruptWatch>& watch_;
};

}  // namespace

int halosolve_solver_create(halosolve_matrix* matrix, const char* options, halosolve_solver** solver) {
    if (solver) *solver = nullptr;
    return call_on(matrix, "the matrix", [&](const halosolve_matrix& of) {
        auto made = of.context.communicator().agree([&] {
            required(solver, "the place for the solver");
            std::unique_ptr<halosolve_solver> handle(new halosolve_solver{of.context});
            Options parsed;
            set_options(parsed, options ? options : "");
            parsed.monitor = [&self = *handle](Offset iteration, double residual) {
                if (self.watch && self.watch->interrupted()) return false;
                return !self.monitor || self.monitor(iteration, residual, self.monitor_data) == 0;
            };
            std::visit(
                [&]<class T>(const std::shared_ptr<HeldMatrix<T>>& A) {
                    handle->held = std::make_shared<HeldSolver<T>>(HeldSolver<T>{A, parsed});
                },
                of.held);
            return handle;
        });
        *solver = made.release();
    });
}

void halosolve_solver_destroy(halosolve_solver* solver) { destroy(solver); }

int halosolve_solver_set_up(halosolve_solver* solver) {
    return call_on_held(solver, "the solver", [](auto& held) { ready_solver(held).follow_values(); });
}

int halosolve_solver_set_up_preconditioner(halosolve_solver* solver) {
    return call_on_held(solver, "the solver", [](auto& held) { ready_preconditioner(held); });
}

int halosolve_solve(halosolve_solver* solver, halosolve_array b, halosolve_array x, halosolve_summary* summary) {
    return call_on_held(solver, "the solver", [&]<class T>(HeldSolver<T>& held) -> int {
        const Watching watching(*solver);
        const Matrix<T>& A = held.matrix->A;
        held.vectors.bind(A, x, "x", b, "b");
        solver->report = ready_solver(held).solve(held.vectors.b.vector(), held.vectors.x.vector());
        held.vectors.x.give_back();

        const Report& report = *solver->report;
        if (summary) {
            *summary = {static_cast<int>(report.status), report.iterations,    report.residual,
                        report.scaled_residual,          report.setup_seconds, report.solve_seconds};
        }
        if (report.solved(A.rows().size() == A.columns().size())) return HALOSOLVE_OK;
        if (report.status == Status::stopped && solver->context.communicator().sum(watching.interrupted() ? 1 : 0) > 0)
            return failed(HALOSOLVE_INTERRUPTED, "the solve was interrupted");
        return failed(HALOSOLVE_NOT_CONVERGED, to_string(report.status) + (": " + report.message));
    });
}

int halosolve_solver_precondition(halosolve_solver* solver, halosolve_array r, halosolve_array z) {
    return call_on_held(solver, "the solver", [&](auto& held) {
        held.vectors.bind(held.matrix->A, z, "z", r, "r", &held.vectors.x);
        ready_preconditioner(held).apply(held.vectors.b.vector(), held.vectors.x.vector());
        held.vectors.x.give_back();
    });
}
