// Times each feature of the library on inputs that it was not tuned to, beside a peer and the time that its bytes need.
//
//   mpirun -n 2 bench_features_cpu [--only REGEX] [--rows N...] [INPUT...]
//   bench_features_gpu ...
//
// The bytes are those of plain CSR, with a value and a 32-bit column for each entry, and of each vector's passes.
#include <filesystem>
#include <fstream>

#include <CLI/CLI.hpp>

#include <halosolve/solvers/method.hpp>

#include "../suite.hpp"
#include "table.hpp"

namespace halosolve::bench {
namespace {

// How often a feature must move the matrix, and how often a vector.
struct Passes {
    double matrix, vectors;
};

// With Jacobi, and each update fused as far as the method's sums allow. GMRES(30) reads 15.5 vectors three times.
const std::map<std::string, Passes> iteration_passes{
    {"cg", {1, 11}},     {"fcg", {1, 16}},      {"pipecg", {1, 20}}, {"minres", {1, 17}},    {"gmres", {1, 55}},
    {"fgmres", {1, 55}}, {"bicgstab", {2, 18}}, {"idr", {1, 24}},    {"chebyshev", {1, 10}}, {"richardson", {1, 10}},
    {"mr", {1, 10}},     {"jacobi", {1, 4}},    {"lsqr", {2, 12}}};

// Multigrid's is for a finest level in float that is read twice, and coarse levels and transfers that add as much.
const std::map<std::string, Passes> application_passes{
    {"jacobi", {0, 3}}, {"l1-jacobi", {0, 3}}, {"block-jacobi", {0, 2}}, {"gs", {1, 6}},        {"sor", {1, 6}},
    {"ilu", {1, 6}},    {"ic", {1, 6}},        {"chebyshev", {3, 20}},   {"amg", {8.0 / 3, 12}}};

template <class T>
class Features {
public:
    Features(Table& table, std::string name, const Input<T>& input)
        : table_(table),
          name_(std::move(name)),
          input_(input),
          context_(input.rows.context()),
          A_(input.rows, input.entries),
          b_(input.rows),
          x_(input.rows),
          hermitian_(traits_of(plan_solver(A_, {.direct = "off"}).front().method).hermitian) {
        std::vector<T> solution(input.rows.local_size());
        for (Index i = 0; i < std::ssize(solution); ++i) solution[i] = signed_uniform(input.rows.first() + i);
        multiply(A_, Vector<T>(input.rows, solution), b_);
        peer_ = make_peer(input, hermitian_, b_, x_);
    }

    void run(const std::filesystem::path& folder) {
        assembly();
        products();
        for (const MethodTraits& method : method_traits()) {
            if (hermitian_ || !method.hermitian) iteration(method);
        }
        for (const PreconditionerInfo<T>& info : preconditioner_registry<T>()) {
            const std::string name = info.name;
            if (application_passes.contains(name) && (hermitian_ || name != "ic")) preconditioner(name);
        }
        default_solve();
        redistribution();
        for (const char* ending : {"h5", "mtx"}) files(folder / fmt::format("bench_features.{}", ending), ending);
    }

private:
    double least_time(Passes passes) const {
        return table_.least_time(passes.matrix * static_cast<double>(A_.nonzeros() * (sizeof(T) + 4)) +
                                 passes.vectors * static_cast<double>(A_.rows().size() * sizeof(T)));
    }

    // measure() returns microseconds. A method or preconditioner that refuses the matrix has no line.
    void add(const std::string& feature, double least, const std::function<double()>& measure) {
        if (!table_.wants(feature)) return;
        try {
            const double ours = measure();
            table_.add(name_, feature, ours, peer_.contains(feature) ? peer_[feature]() : NAN, least);
        } catch (const Error& error) {
            if (error.cause() != Cause::input) throw;
        }
    }
    void time(const std::string& feature, Passes passes, const std::function<void()>& work) {
        add(feature, least_time(passes), [&] { return timed(context_, work); });
    }

    void assembly() {
        const HostRows<T>& host = input_.entries;
        const Stream& stream = context_.stream();
        std::vector<Index> row_of_entry;
        for (Index i = 0; i < input_.rows.local_size(); ++i)
            row_of_entry.resize(host.offsets[i + 1], static_cast<Index>(input_.rows.first() + i));
        const Buffer<Index> rows(stream, row_of_entry),
            offsets(stream, std::vector<Index>(host.offsets.begin(), host.offsets.end())),
            columns(stream, std::vector<Index>(host.columns.begin(), host.columns.end()));
        const Buffer<T> values(stream, host.values);

        // On a GPU, the host's rows are bound by the bus.
        time("assembly, host rows", {stream.on_gpu() ? NAN : 2, 1}, [&] { Matrix<T>(input_.rows, host); });
        time("assembly, rows", {2, 1}, [&] { Matrix<T>(input_.rows, CsrRows<T>{offsets, columns, values}); });
        time("assembly, triplets", {2.5, 1}, [&] { Matrix<T>(input_.rows, Triplets<T>{rows, columns, values}); });
        time("conversion", {4, 1}, [&] { A_.converted(Format::automatic); });
        time("update", {1.5, 1}, [&] { A_.update_values(values); });
    }

    void products() {
        time("product", {1, 2}, [&] { multiply(A_, b_, x_); });
        time("transposed product", {1, 2}, [&] { multiply_transposed(A_, b_, x_); });
    }

    void iteration(const MethodTraits& method) {
        add(fmt::format("iteration, {}", method.name), least_time(iteration_passes.at(method.name)), [&] {
            Options options{.method = method.name,
                            .precond = method.preconditioned ? "jacobi" : "auto",
                            .rtol = 0,
                            .reorder = "off"};
            Solver solver(A_, options);
            return timed_iteration(context_, [&](int limit) {
                options.max_iters = limit;
                solver.set_stopping(options);
                fill(x_, 0);
                return solver.solve(b_, x_).iterations;
            });
        });
    }

    void preconditioner(const std::string& name) {
        const Options options;
        const auto make = [&] { return make_preconditioner<T>(name, {A_, options, hermitian_}); };
        std::unique_ptr<Preconditioner<T>> M;
        const auto made = [&]() -> Preconditioner<T>& { return *(M ? M : M = make()); };
        Passes passes = application_passes.at(name);
        if (name == "block-jacobi") passes.vectors += input_.block_size;
        // A read of A and a write of what is applied, or the steps that estimate a spectrum.
        const Passes making = name == "chebyshev" ? Passes{15, 150} : Passes{1 + passes.matrix, 2};
        time("set-up, " + name, making, make);
        time("refresh, " + name, making, [&] { made().refresh(); });
        time("application, " + name, passes, [&] { made().apply(b_, x_); });
    }

    void default_solve() {
        time("default solve", {NAN, 0}, [&] {
            fill(x_, 0);
            const Report report = Solver(A_).solve(b_, x_);
            if (!report.converged()) throw Error(Cause::system, name_ + ": " + report.message);
        });
    }

    // Runs of 1,024 rows go to the ranks in turn, in reverse order, so that one rank has work too.
    void redistribution() {
        if (!table_.wants("redistribution, vector") && !table_.wants("redistribution, matrix")) return;
        std::vector<GlobalIndex> indices =
            Partition::block_cyclic(context_, A_.rows().size(), 1024).indices().to_host();
        std::reverse(indices.begin(), indices.end());
        const Partition other = Partition::from_indices(context_, indices);
        Redistribution<T> plan(A_.rows(), other);
        Vector<T> moved(other);
        time("redistribution, vector", {0, 3}, [&] { plan.apply(b_, moved); });
        time("redistribution, matrix", {4, 2}, [&] { redistributed(A_, other, other); });
    }

    // Beside one rank's plain write and read of as many bytes. Reading includes assembly.
    void files(const std::filesystem::path& file, const std::string& ending) {
        if (!table_.wants("writing, " + ending) && !table_.wants("reading, " + ending)) return;
        write_matrix(file, A_);
        std::string bytes(std::filesystem::file_size(file), ' ');
        const double plain_read = timed(context_, [&] {
            if (context_.rank() == 0) std::ifstream(file).read(bytes.data(), std::ssize(bytes));
        });
        add("reading, " + ending, plain_read + least_time({2, 1}),
            [&] { return timed(context_, [&] { read_matrix<T>(context_, file); }); });
        const double plain_write = timed(context_, [&] { write_text(context_, file, bytes); });
        add("writing, " + ending, plain_write, [&] { return timed(context_, [&] { write_matrix(file, A_); }); });
        if (context_.rank() == 0) std::filesystem::remove(file);
    }

    Table& table_;
    std::string name_;
    const Input<T>& input_;
    Context context_;
    Matrix<T> A_;
    Vector<T> b_, x_;
    bool hermitian_;
    Peer peer_;
};

int run(int argc, char** argv) {
    std::vector<std::string> inputs;
    std::vector<GlobalIndex> sizes;
    std::string only;
    std::filesystem::path folder = std::filesystem::temp_directory_path();
    CLI::App app("Each feature beside its peer and its bytes");
    app.add_option("inputs", inputs, "Files, or the names in inputs.hpp; the suite by default");
    app.add_option("--rows", sizes, "Adds every generated input, at about this size")->allow_extra_args(false);
    app.add_option("--only", only, "The features to time, as a regular expression");
    app.add_option("--folder", folder, "Where to write files")->check(CLI::ExistingDirectory);
    CLI11_PARSE(app, argc, argv);
    for (const GlobalIndex rows : sizes) {
        for (const std::string& name : generated_inputs(rows)) inputs.push_back(name);
    }
    if (inputs.empty()) inputs = all_problems();

    with_peer([&](const Context& context) {
        Table table(context, only);
        for (const std::string& name : inputs) {
            std::visit(
                [&](const auto& input) {
                    Features(table, std::filesystem::path(name).stem().stem(), input).run(folder);
                },
                make_input(context, name));
        }
        table.print_gaps();
    });
    return 0;
}

}  // namespace
}  // namespace halosolve::bench

int main(int argc, char** argv) try { return halosolve::bench::run(argc, argv); } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
