#include <memory>

#include "../petsc_system.hpp"
#include "peer.hpp"

namespace halosolve::bench {
namespace {

using Names = std::initializer_list<std::pair<std::string, std::string>>;

void add_matrix(Peer& peer, const Input<double>& input, const std::shared_ptr<PetscSystem>& system) {
    const Context& context = input.rows.context();
    peer["product"] = [=] { return timed(context, [&] { check(MatMult(system->matrix, system->in, system->out)); }); };
    peer["transposed product"] = [=] {
        return timed(context, [&] { check(MatMultTranspose(system->matrix, system->in, system->out)); });
    };
    peer["assembly, host rows"] = [=, &input] {
        const PetscRows rows(input.entries);
        return timed(context, [&] {
            Mat matrix = rows.assemble(input.block_size);
            check(MatDestroy(&matrix));
        });
    };
}

void add_methods(Peer& peer, const Context& context, const std::shared_ptr<PetscSystem>& system) {
    for (const auto& [ours, theirs] : Names{{"cg", "cg"},
                                            {"fcg", "fcg -ksp_fcg_mmax 1"},
                                            {"pipecg", "pipecg"},
                                            {"minres", "minres"},
                                            {"gmres", "gmres -ksp_gmres_cgs_refinement_type refine_always"},
                                            {"fgmres", "fgmres -ksp_gmres_cgs_refinement_type refine_always"},
                                            {"bicgstab", "bcgs"},
                                            {"chebyshev", "chebyshev"},
                                            {"richardson", "richardson"},
                                            {"lsqr", "lsqr -pc_type none"}}) {
        peer["iteration, " + ours] = [=, options = "-pc_type jacobi -ksp_rtol 1e-30 -ksp_type " + theirs] {
            const PetscSolver solver(*system, options);
            return timed_iteration(context, [&](int limit) {
                check(KSPSetTolerances(solver.ksp, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT, limit));
                return solver.solve();
            });
        };
    }
}

void add_preconditioners(Peer& peer, const Context& context, const std::shared_ptr<PetscSystem>& system,
                         bool hermitian) {
    const std::string sweep = hermitian ? "sor -pc_sor_local_symmetric" : "sor -pc_sor_local_forward";
    for (const auto& [ours, theirs] : Names{{"jacobi", "jacobi"},
                                            {"l1-jacobi", "jacobi -pc_jacobi_type rowsum -pc_jacobi_abs"},
                                            {"block-jacobi", "pbjacobi"},
                                            {"gs", sweep},
                                            {"sor", sweep},
                                            {"ilu", "bjacobi -sub_pc_type ilu"},
                                            {"ic", "bjacobi -sub_pc_type icc"}}) {
        const std::string options = "-ksp_type preonly -pc_type " + theirs;
        const auto apply = [=] {
            const PetscSolver solver(*system, options);
            return timed(context, [&] { solver.solve(); });
        };
        peer["application, " + ours] = apply;
        // PETSc leaves some of its set-up to the first application, so that is timed and taken off. These two keep all
        // of theirs with the matrix, where it is done once.
        if (theirs == sweep || theirs == "pbjacobi") continue;
        peer["set-up, " + ours] = [=] {
            return timed(context, [&] { PetscSolver(*system, options).solve(); }) - apply();
        };
    }
}

bool has_full_diagonal(const Input<double>& input) {
    const HostRows<double>& rows = input.entries;
    Offset found = 0;
    for (Index i = 0; i < input.rows.local_size(); ++i) {
        for (Offset e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e)
            found += rows.columns[e] == input.rows.first() + i && rows.values[e] != 0 ? 1 : 0;
    }
    return input.rows.context().communicator().sum(found) == input.rows.size();
}

}  // namespace

void with_peer(const std::function<void(const Context&)>& work) {
    check(PetscInitializeNoArguments());
    work(Context(PETSC_COMM_WORLD, DeviceChoice::cpu));
    check(PetscFinalize());
}

template <>
Peer make_peer(const Input<double>& input, bool hermitian, const Vector<double>& x, Vector<double>& y) {
    const Context& context = input.rows.context();
    const auto system = std::make_shared<PetscSystem>(input, x, y);
    Peer peer;
    add_matrix(peer, input, system);
    add_methods(peer, context, system);
    if (!has_full_diagonal(input)) return peer;  // its preconditioners would fail
    add_preconditioners(peer, context, system, hermitian);
    // Multigrid is tried only where ILU is slow to converge, since on power-law rows GAMG takes many minutes.
    peer["default solve"] = [=] {
        const auto with = [&](const char* options) { return solve_with_petsc(context, *system, hermitian, options); };
        const PeerRun ilu = with("-pc_type bjacobi");
        return 1e3 * (ilu.iterations < 30 && std::isfinite(ilu.ms)
                          ? ilu.ms
                          : std::min({ilu.ms, with(boomer).ms, with(gamg).ms}));
    };
    return peer;
}

// This PETSc is built for real numbers.
template <>
Peer make_peer(const Input<Complex<double>>& /*input*/, bool /*hermitian*/, const Vector<Complex<double>>& /*x*/,
               Vector<Complex<double>>& /*y*/) {
    return {};
}

}  // namespace halosolve::bench
