// The same calls through C++, C, Fortran and PETSc, for timings.py to load and time in one process.
#include <cstring>
#include <ctime>

#include <halosolve/halosolve.h>
#include <halosolve/halosolve.hpp>
#include <halosolve/solvers/fixed_preconditioner.hpp>

#ifdef WITH_PETSC
#include <petscksp.h>
#endif

namespace {

using namespace halosolve;

// The arrays are on the device that is timed. fortran_driver.f90 and timings.py have the same struct.
struct Problem {
    int rows, entries, on_gpu;
    int *offsets, *row_indices, *columns;
    double *values, *b, *x;
    const char* options;
};

struct Driver {
    explicit Driver(const Problem& given) : p(given) {}
    virtual ~Driver() = default;
    virtual void discard() = 0;  // the matrix and the solver
    virtual void assemble() = 0;
    virtual void update() = 0;
    virtual void solve() = 0;  // and sets up, the first time
    virtual void assemble_triplets() = 0;
    virtual void multiply() = 0;      // x <- A b
    virtual void precondition() = 0;  // x <- M⁻¹ b, and sets up, the first time

    Problem p;
};

void check(int code) {
    if (code != 0) throw std::runtime_error(halosolve_error_message());
}

struct CppDriver : Driver {
    using Driver::Driver;
    void discard() override {
        solver.reset();
        M.reset();
        A.reset();
    }
    void assemble() override {
        A.emplace(Partition::from_local_size(context, p.rows),
                  CsrRows<double>{{p.offsets, p.rows + 1}, {p.columns, p.entries}, {p.values, p.entries}});
    }
    void update() override { A->update_values({p.values, p.entries}); }
    void solve() override {
        if (!solver) solver.emplace(*A, options());
        Vector<double> x = wrap(p.x);
        const Report report = solver->solve(wrap(p.b), x);
        if (!report.converged()) throw std::runtime_error(report.message);
    }
    void assemble_triplets() override {
        A.emplace(Partition::from_local_size(context, p.rows),
                  Triplets<double>{{p.row_indices, p.entries}, {p.columns, p.entries}, {p.values, p.entries}});
    }
    // These two wait for the device, as the other interfaces do.
    void multiply() override {
        Vector<double> x = wrap(p.x);
        halosolve::multiply(*A, wrap(p.b), x);
        context.stream().synchronize();
    }
    void precondition() override {
        if (!M) M.emplace(*A, options());
        Vector<double> x = wrap(p.x);
        M->apply(wrap(p.b), x);
        context.stream().synchronize();
    }

    Vector<double> wrap(double* array) const { return Vector<double>::wrap(A->rows(), array); }
    Options options() const {
        Options parsed;
        set_options(parsed, p.options);
        return parsed;
    }

    Context context = p.on_gpu ? Context(MPI_COMM_SELF, CudaStream{}) : Context(MPI_COMM_SELF, DeviceChoice::cpu);
    std::optional<Matrix<double>> A;
    std::optional<Solver<double>> solver;
    std::optional<FixedPreconditioner<double>> M;
};

struct CDriver : Driver {
    explicit CDriver(const Problem& given) : Driver(given) {
        check(p.on_gpu ? halosolve_context_create_on_stream(MPI_COMM_SELF, -1, nullptr, &context)
                       : halosolve_context_create(MPI_COMM_SELF, HALOSOLVE_CPU, &context));
    }
    ~CDriver() override { halosolve_context_destroy(context); }
    void discard() override {
        halosolve_solver_destroy(std::exchange(solver, nullptr));
        halosolve_matrix_destroy(std::exchange(A, nullptr));
    }
    void assemble() override {
        check(halosolve_matrix_from_csr(context, p.rows, p.rows, HALOSOLVE_ARRAY(p.offsets, p.rows + 1),
                                        HALOSOLVE_ARRAY(p.columns, p.entries), HALOSOLVE_ARRAY(p.values, p.entries), 0,
                                        &A));
    }
    void update() override { check(halosolve_matrix_update_values(A, HALOSOLVE_ARRAY(p.values, p.entries))); }
    void solve() override {
        if (!solver) check(halosolve_solver_create(A, p.options, &solver));
        check(halosolve_solve(solver, HALOSOLVE_ARRAY(p.b, p.rows), HALOSOLVE_ARRAY(p.x, p.rows), nullptr));
    }
    void assemble_triplets() override {
        check(halosolve_matrix_from_triplets(context, p.rows, p.rows, HALOSOLVE_ARRAY(p.row_indices, p.entries),
                                             HALOSOLVE_ARRAY(p.columns, p.entries),
                                             HALOSOLVE_ARRAY(p.values, p.entries), 0, &A));
    }
    void multiply() override {
        check(halosolve_matrix_multiply(A, HALOSOLVE_ARRAY(p.b, p.rows), HALOSOLVE_ARRAY(p.x, p.rows)));
    }
    void precondition() override {
        if (!solver) check(halosolve_solver_create(A, p.options, &solver));
        check(halosolve_solver_precondition(solver, HALOSOLVE_ARRAY(p.b, p.rows), HALOSOLVE_ARRAY(p.x, p.rows)));
    }

    halosolve_context* context = nullptr;
    halosolve_matrix* A = nullptr;
    halosolve_solver* solver = nullptr;
};

#ifdef WITH_FORTRAN
extern "C" int fortran_driver(const Problem* problem, MPI_Fint comm, char call, const char* options, int length);

struct FortranDriver : Driver {
    explicit FortranDriver(const Problem& given) : Driver(given) { call('o'); }
    void call(char which) const {
        check(fortran_driver(&p, comm, which, p.options, static_cast<int>(std::strlen(p.options))));
    }
    void discard() override { call('d'); }
    void assemble() override { call('a'); }
    void update() override { call('u'); }
    void solve() override { call('s'); }
    void assemble_triplets() override { call('t'); }
    void multiply() override { call('m'); }
    void precondition() override { call('p'); }

    MPI_Fint comm = MPI_Comm_c2f(MPI_COMM_SELF);
};
#endif

#ifdef WITH_PETSC
// The plug-in takes the matrix in KSPSolve(), and leaves assembly and products to PETSc.
struct PetscDriver : Driver {
    explicit PetscDriver(const Problem& given) : Driver(given) {
        if (!PetscInitializeCalled) {
            PETSC_COMM_WORLD = MPI_COMM_SELF;
            petsc(PetscOptionsInsertString(nullptr, "-no_signal_handler -dll_append " PETSC_PLUGIN));
            petsc(PetscInitializeNoArguments());
        }
        // The options arrive in PETSc's spelling.
        petsc(PetscOptionsInsertString(nullptr, p.options));
        petsc(MatCreateSeqAIJWithArrays(MPI_COMM_SELF, p.rows, p.rows, p.offsets, p.columns, p.values, &A));
        petsc(VecCreateSeqWithArray(MPI_COMM_SELF, 1, p.rows, p.b, &b));
        petsc(VecCreateSeqWithArray(MPI_COMM_SELF, 1, p.rows, p.x, &x));
    }
    ~PetscDriver() override {
        MatDestroy(&A);
        VecDestroy(&b);
        VecDestroy(&x);
    }
    static void petsc(PetscErrorCode code) {
        if (code != 0) throw std::runtime_error("PETSc has failed");
    }
    void discard() override {
        petsc(KSPDestroy(&ksp));
        petsc(PCDestroy(&pc));
    }
    void assemble() override {
        petsc(KSPCreate(MPI_COMM_SELF, &ksp));
        petsc(KSPSetOperators(ksp, A, A));
        petsc(KSPSetFromOptions(ksp));
    }
    void update() override {
        double* values = nullptr;
        petsc(MatSeqAIJGetArray(A, &values));
        petsc(MatSeqAIJRestoreArray(A, &values));
    }
    void solve() override { petsc(KSPSolve(ksp, b, x)); }
    void assemble_triplets() override { assemble(); }
    void multiply() override { petsc(MatMult(A, b, x)); }
    void precondition() override {
        if (!pc) {
            petsc(PCCreate(MPI_COMM_SELF, &pc));
            petsc(PCSetOperators(pc, A, A));
            petsc(PCSetType(pc, "halosolve"));
            petsc(PCSetFromOptions(pc));
        }
        petsc(PCApply(pc, b, x));
    }

    Mat A = nullptr;
    Vec b = nullptr, x = nullptr;
    KSP ksp = nullptr;
    PC pc = nullptr;
};
#endif

}  // namespace

// An error ends the process, with its message.
extern "C" {

// Null for an interface that was not built.
void* open_driver(const char* name, const Problem* problem) {
    const std::string_view interface = name;
    Driver* driver = nullptr;
    if (interface == "C++") driver = new CppDriver(*problem);
    if (interface == "C") driver = new CDriver(*problem);
#ifdef WITH_FORTRAN
    if (interface == "Fortran") driver = new FortranDriver(*problem);
#endif
#ifdef WITH_PETSC
    if (interface == "PETSc") driver = new PetscDriver(*problem);
#endif
    return driver;
}

void close_driver(void* driver) { delete static_cast<Driver*>(driver); }

// The seconds for the calls whose letters are given.
double time_driver(void* handle, const char* calls, clockid_t clock) {
    Driver& driver = *static_cast<Driver*>(handle);
    timespec start{}, end{};
    clock_gettime(clock, &start);
    for (const char call : std::string_view(calls)) {
        if (call == 'd') driver.discard();
        if (call == 'a') driver.assemble();
        if (call == 'u') driver.update();
        if (call == 's') driver.solve();
        if (call == 't') driver.assemble_triplets();
        if (call == 'm') driver.multiply();
        if (call == 'p') driver.precondition();
    }
    clock_gettime(clock, &end);
    return static_cast<double>(end.tv_sec - start.tv_sec) + 1e-9 * static_cast<double>(end.tv_nsec - start.tv_nsec);
}

// Calls take(rows, offsets, columns, values, b) with a problem of the gallery.
void with_gallery(const char* name,
                  void (*take)(Offset, const Offset*, const GlobalIndex*, const double*, const double*)) {
    const GalleryProblem problem = gallery_problem(Context(MPI_COMM_SELF, DeviceChoice::cpu), name);
    const HostRows<double>& rows = problem.entries;
    take(problem.rows.size(), rows.offsets.data(), rows.columns.data(), rows.values.data(), problem.b.data());
}
}
