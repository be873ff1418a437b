// faulty_ranks FAULT cpu|gpu: solves on several ranks, of which rank 1 has that fault.
#include <chrono>
#include <csignal>
#include <iostream>
#include <string_view>
#include <thread>

#include <halosolve/halosolve.hpp>

using namespace halosolve;

namespace {

// The identity, until its third call.
class Faulty final : public Operator<double> {
public:
    explicit Faulty(std::string_view fault) : fault_(fault) {}

    void apply(const Vector<double>& r, Vector<double>& z) override {
        copy(r, z);
        if (++calls_ != 3) return;
        if (fault_ == "all-throw") throw std::runtime_error("the mesh is tangled");
        if (r.partition().context().rank() != 1) return;
        if (fault_ == "is-killed") std::raise(SIGKILL);
        if (fault_ == "exits-in-mid-solve") std::exit(5);
        if (fault_ == "throws") throw std::runtime_error("the mesh is tangled");
        if (fault_ == "is-late") std::this_thread::sleep_for(std::chrono::seconds(1));
        if (fault_ == "stalls") std::this_thread::sleep_for(std::chrono::hours(1));
    }

private:
    std::string_view fault_;
    int calls_ = 0;
};

struct Problem {
    GalleryProblem given;
    Matrix<double> A{given.rows, CsrRows<double>(given.entries)};
    Vector<double> b{given.rows, given.b}, x{given.rows};

    explicit Problem(const Context& context) : given(gallery_problem(context, "diffusion:12")) {}
};

// Each rank ends its solvers in another order, the last of them after MPI.
int outlive_mpi(DeviceChoice device) {
    MPI_Init(nullptr, nullptr);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    struct Case {
        Problem problem;
        Solver<double> solver{problem.A, {.precond = "amg"}};
    };
    std::vector<std::unique_ptr<Case>> cases;
    for (const int color : {0, rank % 2, rank / 2}) {
        MPI_Comm part = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, color, -rank, &part);
        cases.emplace_back(new Case{Problem(Context(part, device))});
        MPI_Comm_free(&part);
    }
    bool converged = true;
    for (const auto& one : cases) converged &= one->solver.solve(one->problem.b, one->problem.x).converged();
    cases[rank % 3].reset();
    MPI_Finalize();
    cases[(rank + 1) % 3].reset();
    return converged ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    const std::string_view fault = argv[1];
    const DeviceChoice device = std::string_view(argv[2]) == "gpu" ? DeviceChoice::gpu : DeviceChoice::cpu;
    try {
        if (fault == "outlives-mpi") return outlive_mpi(device);
        const Context context(device);
        Problem problem(context);
        Faulty preconditioner(fault);
        Solver<double> solver(problem.A, {}, {.preconditioner = &preconditioner});
        if (context.rank() == 1 && fault == "exits") return 5;
        if (context.rank() == 1 && fault == "never-arrives") std::this_thread::sleep_for(std::chrono::hours(1));
        if (fault == "exits" && nrm2(problem.b) == 0) return 1;
        return solver.solve(problem.b, problem.x).converged() ? 0 : 1;
    } catch (const std::exception& error) {
        std::cout << "caught: " + std::string(error.what()) + "\n";
        return 0;
    }
}
