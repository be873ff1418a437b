// Times our product beside cuSPARSE's best, and checks it against a plain loop.
#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include <halosolve/distribution/timing.hpp>
#include <halosolve/halosolve.hpp>

#include "command.hpp"
#include "cusparse_product.hpp"
#include "solver_race.hpp"
#include "source.hpp"

namespace halosolve::cli {
namespace {

struct BenchFlags {
    SourceFlags source;
    Options options;
    Format format = Format::automatic;
    bool solvers = false;
};

// A rank's rows, and a random x for every column that they touch: the owned ones, then the halo.
template <class T>
struct LocalProblem {
    PlainCsr<T> A;
    std::vector<T> x;

    explicit LocalProblem(const Matrix<T>& matrix) {
        const Partition& columns = matrix.columns();
        const std::vector<GlobalIndex> halo = matrix.halo_columns().to_host();
        for (GlobalIndex j = columns.first(); j < columns.last(); ++j) x.push_back(hashed_uniform(j, 0) - 0.5);
        for (const GlobalIndex j : halo) x.push_back(hashed_uniform(j, 0) - 0.5);

        HostRows<T> rows = matrix.to_host(Columns::positions);
        if (std::ssize(rows.values) > max_local_size) {
            throw Error(Cause::input, "bench takes at most 2^31 entries on a rank, as cuSPARSE's 32-bit indices do");
        }
        A = {matrix.rows().local_size(),
             static_cast<Index>(x.size()),
             {rows.offsets.begin(), rows.offsets.end()},
             {},
             std::move(rows.values)};
        for (const GlobalIndex j : rows.columns) {
            const bool owned = j >= columns.first() && j < columns.last();
            A.indices.push_back(static_cast<Index>(
                owned ? j - columns.first()
                      : columns.local_size() + (std::lower_bound(halo.begin(), halo.end(), j) - halo.begin())));
        }
    }

    // The largest |y - A x| of any row, as a share of what rounding allows there.
    double misfit(const std::vector<T>& y) const {
        double worst = 0;
        for (Index i = 0; i < A.rows; ++i) {
            T sum{};
            double scale = 0;
            for (Index e = A.offsets[i]; e < A.offsets[i + 1]; ++e) {
                sum += A.values[e] * x[A.indices[e]];
                scale += magnitude(A.values[e] * x[A.indices[e]]);
            }
            if (!std::isfinite(scale) || y[i] == sum) continue;
            const double allowed =
                4 * std::numeric_limits<double>::epsilon() * (A.offsets[i + 1] - A.offsets[i]) * scale;
            worst = std::max(worst, is_finite(y[i]) ? magnitude(y[i] - sum) / allowed : INFINITY);
        }
        return worst;
    }
};

struct Baseline {
    double microseconds = NAN;
    std::string kernel;
    double misfit = 0;
};

// cuSPARSE has no halo exchange, so it is given the halo for nothing.
template <class T>
Baseline time_cusparse([[maybe_unused]] const Context& context, [[maybe_unused]] const LocalProblem<T>& problem) {
    Baseline best;
#ifdef HALOSOLVE_CUDA
    if (!context.all_on_gpus()) return best;
    const std::pair<CusparseKernel, const char*> kernels[] = {{CusparseKernel::csr_algorithm_1, "CSR, algorithm 1"},
                                                              {CusparseKernel::csr_algorithm_2, "CSR, algorithm 2"},
                                                              {CusparseKernel::sliced_ell, "sliced ELL"}};
    const Buffer<T> x(context.stream(), problem.x);
    for (const auto& [kernel, name] : kernels) {
        if (context.communicator().sum(CusparseProduct<T>::fits(problem.A, kernel) ? 0 : 1) > 0) continue;
        auto y = Buffer<T>::zeros(context.stream(), problem.A.rows);
        std::optional<CusparseProduct<T>> product;
        if (!problem.A.values.empty()) product.emplace(problem.A, kernel, x, y);
        const double time = microseconds(context, [&] {
            if (product) (*product)();
        });
        if (!(best.microseconds <= time)) best = {time, name, problem.misfit(y.to_host())};
    }
#endif
    return best;
}

template <class T>
Outcome compare(const Matrix<T>& A, const Source& source) {
    const Context& context = A.context();
    const auto problem = context.communicator().agree([&] { return LocalProblem<T>(A); });
    const Vector<T> x(A.columns(), std::span(problem.x).first(A.columns().local_size()));
    Vector<T> y(A.rows());
    const double ours = microseconds(context, [&] { multiply(A, x, y); });
    const Baseline theirs = time_cusparse(context, problem);
    const bool agree = context.communicator().max(std::max(problem.misfit(y.to_host()), theirs.misfit)) <= 1;

    Outcome outcome;
    outcome.status = agree ? done : other_failure;
    outcome.text = source.describe(A, outcome.record);
    outcome.record.add({{"spmv_us", ours}, {"cusparse_us", theirs.microseconds}, {"agree", agree}});
    outcome.record.add_device(context);
    outcome.text += line("device", describe_device(context)) + line("product", fmt::format("{:.1f} us", ours));
    outcome.text +=
        line("cuSPARSE", theirs.kernel.empty() ? "not timed, since it needs a GPU"
                                               : fmt::format("{:.1f} us ({}), {:.2f} times ours", theirs.microseconds,
                                                             theirs.kernel, theirs.microseconds / ours));
    outcome.text += line("results", agree ? "agree with a plain loop, to rounding" : "DIFFER from a plain loop");
    return outcome;
}

Outcome bench(const Context& context, BenchFlags flags) {
    if (flags.solvers) {
        context.communicator().agree([&] { validate(flags.options); });
        return race_solvers(Source(context, flags.source), flags.options, flags.format);
    }
    const auto is_set = [&](const OptionInfo& option) {
        return option.name != "partition" && option.get(flags.options) != option.get({});
    };
    if (!flags.source.rhs.empty() || !flags.source.x0.empty() || std::ranges::any_of(option_table(), is_set)) {
        throw Error(Cause::input, "--rhs, --x0 and the solver's options need --solvers", true);
    }
    flags.source.with_vectors = false;
    if (flags.source.read.triangle == Triangle::ask) flags.source.read.triangle = Triangle::as_is;
    const Source source(context, flags.source);
    return source.with_scalar([&]<class T>(T) {
        const Matrix<T> A = source.assemble(source.load<T>().entries, flags.format);
        const std::optional<Matrix<T>> moved = partitioned(A, flags.options);
        return moved ? compare(moved->converted(flags.format), source) : compare(A, source);
    });
}

}  // namespace

Command bench_command() {
    const auto flags = std::make_shared<BenchFlags>();
    flags->source.with_vectors = true;
    flags->source.read.triangle = Triangle::ask;
    const auto run = [flags](const Context& context) { return bench(context, *flags); };
    Command command{"bench", "Time the product beside cuSPARSE's, or with --solvers rank the solvers", {}, run};
    add_source_flags(command.flags, flags->source);
    command.flags.push_back(
        switch_flag("--solvers", "Try the sensible methods on the system, and rank them", flags->solvers));
    add_solver_flags(command.flags, flags->options);
    command.flags.push_back(format_flag(flags->format));
    return command;
}

}  // namespace halosolve::cli
