// Solves the system in an HDF5 file, and writes x.
//
//   halosolve convert gallery:diffusion:32 system.h5
//   mpirun -n 4 example_solve_file system.h5 x.h5
#include <cstdio>

#include <halosolve/halosolve.hpp>

int main(int argc, char** argv) try {
    const char* system = argc > 1 ? argv[1] : "system.h5";
    const halosolve::Context context;
    const auto A = halosolve::read_matrix<double>(context, system);
    const auto b = halosolve::read_vector<double>(A.rows(), system, "/b");
    halosolve::Vector<double> x(A.columns());

    halosolve::Solver solver(A, {.rtol = 1e-8});
    const auto report = solver.solve(b, x);
    halosolve::write_vector(argc > 2 ? argv[2] : "x.h5", x);

    if (context.rank() == 0) std::printf("%s, with residual %.2e\n", to_string(report.status), report.residual);
    return report.converged() ? 0 : 1;
} catch (const halosolve::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
