// What can be changed in a solver after it is made.
#include <algorithm>

#include <halosolve/kernels/blas.hpp>

#include "solver.hpp"

using namespace halosolve;
using namespace halosolve::c;

namespace {

bool differ(const Options& a, const Options& b) {
    return std::ranges::any_of(option_table(),
                               [&](const OptionInfo& option) { return option.get(a) != option.get(b); });
}

template <class T>
std::vector<Vector<T>>& vectors_of(KeptExtras<T>& extras, int kind) {
    if (kind == HALOSOLVE_NULL_SPACE) return extras.null_space;
    if (kind == HALOSOLVE_LEFT_NULL_SPACE) return extras.left_null_space;
    if (kind == HALOSOLVE_NEAR_NULL_SPACE) return extras.near_null_space;
    bad_input_everywhere("{} is not a kind of vector", kind);
}

template <class R>
std::vector<Vector<R>> split_coordinates(const Partition& nodes, int dimensions, Values<R> given) {
    const Stream& stream = nodes.context().stream();
    Buffer<R> all(stream, given.size());
    stream.copy(all.data(), given.data(), all.bytes());
    std::vector<Vector<R>> axes;
    for (int axis = 0; axis < dimensions; ++axis) {
        Vector<R>& along = axes.emplace_back(nodes);
        if (!along.empty()) copy(all.slice(axis, along.size(), dimensions), along.local());
    }
    stream.synchronize();
    return axes;
}

}  // namespace

int halosolve_solver_set_options(halosolve_solver* solver, const char* options) {
    return call_on_held(solver, "the solver", [&](auto& held) {
        const Communicator& communicator = solver->context.communicator();
        Options wanted = held.options, with_old_set_up = held.options;
        communicator.agree([&] { set_options(wanted, options ? options : ""); });
        copy_stopping(wanted, with_old_set_up);
        if (communicator.sum(differ(wanted, with_old_set_up) ? 1 : 0) > 0) held.forget_set_up();
        if (held.solver) held.solver->set_stopping(wanted);
        held.options = wanted;
    });
}

int halosolve_solver_set_vectors(halosolve_solver* solver, int kind, int count, const halosolve_array* vectors) {
    return call_on_held(solver, "the solver", [&]<class T>(HeldSolver<T>& held) {
        const Communicator& communicator = solver->context.communicator();
        require_same_everywhere(communicator, kind, "the kind of vector");
        require_same_everywhere(communicator, count, "the number of vectors");
        std::vector<Vector<T>>& kept = vectors_of(held.extras, kind);
        const Matrix<T>& A = held.matrix->A;
        std::vector<Vector<T>> copies;
        communicator.agree([&] {
            if (count < 0) bad_input("there cannot be {} vectors", count);
            if (count > 0) required(vectors, "the list of vectors");
            for (int k = 0; k < count; ++k) {
                const std::string name = "vector " + std::to_string(k) + " (counting from 0)";
                copies.push_back(copy_of<T>(A.rows(), vectors[k], name.c_str()));
            }
            solver->context.stream().synchronize();
        });
        held.forget_set_up();
        kept = std::move(copies);
    });
}

int halosolve_solver_set_coordinates(halosolve_solver* solver, int dimensions, halosolve_array coordinates) {
    return call_on_held(solver, "the solver", [&]<class T>(HeldSolver<T>& held) {
        const Communicator& communicator = solver->context.communicator();
        require_same_everywhere(communicator, dimensions, "the number of dimensions");
        const Values<Real<T>> given = communicator.agree([&] {
            if (dimensions < 0 || dimensions > 3) bad_input("nodes have up to 3 coordinates, not {}", dimensions);
            if (dimensions > 0 ? coordinates.size % dimensions != 0 : coordinates.size != 0)
                bad_input("{} coordinates do not make whole nodes of {}", coordinates.size, dimensions);
            return as_values<Real<T>>(coordinates, "the array of coordinates");
        });
        const Partition nodes = Partition::from_local_size(solver->context, given.size() / std::max(dimensions, 1));
        auto axes = communicator.agree([&] { return split_coordinates(nodes, dimensions, given); });
        held.forget_set_up();
        held.extras.coordinates = std::move(axes);
    });
}

int halosolve_solver_set_preconditioning_matrix(halosolve_solver* solver, halosolve_matrix* matrix) {
    return call_on_held(solver, "the solver", [&]<class T>(HeldSolver<T>& held) {
        using Shared = std::shared_ptr<HeldMatrix<T>>;
        const Communicator& communicator = solver->context.communicator();
        Shared P = communicator.agree([&] {
            const Shared* found = matrix ? std::get_if<Shared>(&matrix->held) : &held.matrix;
            if (!found) bad_input("the preconditioning matrix must be {}, as the matrix is", type_name(type_of<T>));
            return *found == held.matrix ? nullptr : *found;
        });
        require_same_everywhere(communicator, P ? 1 : 0, "whether they give a preconditioning matrix");
        if (P) held.matrix->A.rows().require(P->A.rows(), "the preconditioning matrix", "rows of the matrix");
        held.forget_set_up();
        held.preconditioning = std::move(P);
    });
}

int halosolve_solver_set_monitor(halosolve_solver* solver, halosolve_monitor monitor, void* data) {
    return guarded([&] {
        required(solver, "the solver").monitor = monitor;
        solver->monitor_data = data;
    });
}

int halosolve_solver_stop_on_interrupt(halosolve_solver* solver, int enable) {
    return guarded([&] { required(solver, "the solver").stops_on_interrupt = enable != 0; });
}
