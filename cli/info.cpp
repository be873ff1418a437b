#include <algorithm>
#include <map>
#include <memory>
#include <numeric>

#include <fmt/ranges.h>

#include <halosolve/distribution/block_size.hpp>
#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/solvers/solver.hpp>

#include "command.hpp"
#include "object_list.hpp"
#include "source.hpp"
#include "survey_text.hpp"

namespace halosolve::cli {
namespace {

struct InfoFlags {
    SourceFlags source;
    Options options;
    Format format = Format::automatic;
    bool list = false;
};

// Each rank chooses for its own rows.
template <class T>
void add_storage(const Matrix<T>& A, Outcome& outcome) {
    const Communicator& communicator = A.context().communicator();
    const std::vector<Format> formats = communicator.all_gather(A.local().format());
    std::map<std::string, int> ranks_by_format;
    for (int rank = 0; rank < communicator.size(); ++rank) {
        const bool has_rows = A.rows().first(rank) < A.rows().first(rank + 1);
        if (has_rows || rank == 0) ++ranks_by_format[to_string(formats[rank])];
    }
    std::vector<std::string> uses;
    uses.reserve(ranks_by_format.size());
    for (const auto& [name, ranks] : ranks_by_format) {
        uses.push_back(ranks_by_format.size() == 1 ? name : name + " on " + counted(ranks, "rank"));
    }
    const std::string storage = fmt::format("{}", fmt::join(uses, ", "));
    const Offset bytes = communicator.sum<Offset>(A.local().bytes() + A.halo().bytes());
    outcome.record.add({{"storage", storage}, {"storage_bytes", bytes}});
    outcome.text += line("storage", storage + ", " + describe_bytes(bytes));
}

template <class T>
void add_halo(const Matrix<T>& A, Outcome& outcome) {
    const Communicator& communicator = A.context().communicator();
    const Offset in_halo = communicator.sum<Offset>(A.halo().entries());
    const auto rows = communicator.all_gather<Offset>(A.rows().local_size());
    const auto halos = communicator.all_gather<Offset>(A.halo_columns().size());
    const auto neighbors = communicator.all_gather<Offset>(std::ssize(A.exchange().plan()->route().sources()));
    outcome.record.add(
        {{"halo_nonzeros", in_halo}, {"rank_rows", rows}, {"rank_halo", halos}, {"rank_neighbors", neighbors}});
    if (communicator.size() == 1) {
        outcome.text += line("halo", "none on one rank; run info under mpirun for that of more");
        return;
    }
    outcome.text += line("halo", counted(in_halo, "nonzero") + " in other ranks' columns");
    const auto add_rank = [&](Offset rank, const char* remark) {
        outcome.text +=
            line("", fmt::format("rank {}{}: {}, a halo of {} from {}", rank, remark, counted(rows[rank], "row"),
                                 halos[rank], counted(neighbors[rank], "rank")));
    };
    constexpr int most_lines = 8;
    if (communicator.size() <= most_lines) {
        for (int rank = 0; rank < communicator.size(); ++rank) add_rank(rank, "");
    } else {
        add_rank(std::ranges::min_element(halos) - halos.begin(), ", with the least");
        add_rank(std::ranges::max_element(halos) - halos.begin(), ", with the most");
    }
}

template <class T>
void add_blocks(const Matrix<T>& A, Outcome& outcome) {
    const int size = find_block_size(A);
    outcome.record.add({{"block_size", size}});
    outcome.text +=
        line("blocks", size > 1 ? fmt::format("{} unknowns for each node, by the pattern", size) : "none found");
}

// Measured by setting the solver up, since a preconditioner's size shows only then.
template <class T>
void add_memory(const Matrix<T>& A, const Options& options, const Extras<T>& extras, const std::optional<Plan>& plan,
                Offset loading, Outcome& outcome) {
    const Context& context = A.context();
    std::string remark = plan ? "to load it and set the solver up" : "to load it";
    Offset peak = loading;
    try {
        if (plan) {
            context.stream().reset_peak();
            const auto b_and_x =
                context.communicator().agree([&] { return std::pair(Vector<T>(A.rows()), Vector<T>(A.columns())); });
            const Solver<T> solver(A, for_one_solve(options), extras);
            peak = greater(peak, context.stream().memory_use().peak_bytes);
            if (solver.plan().precond == "direct") remark += ", and the factors on the first rank's host";
        }
    } catch (const Error& error) {
        if (!error.collective()) throw;
        remark = std::string("to load it; the solver cannot be set up: ") + error.what();
    }
    const std::vector<Offset> peaks = context.communicator().all_gather(peak);
    const Offset total = std::accumulate(peaks.begin(), peaks.end(), Offset{0});
    outcome.record.add({{"memory_bytes", total}, {"rank_memory_bytes", peaks}});
    const std::string most =
        peaks.size() > 1 ? ", at most " + describe_bytes(std::ranges::max(peaks)) + " on a rank," : "";
    outcome.text += line("memory", describe_bytes(total) + most + " " + remark);
}

template <class T>
std::optional<Plan> add_plan(const Matrix<T>& A, const Options& options, Outcome& outcome) {
    try {
        const std::vector<Plan> plans = plan_solver(A, options);
        const Plan& plan = plans.front();
        std::vector<std::string> fallbacks;
        std::transform(plans.begin() + 1, plans.end(), std::back_inserter(fallbacks), describe_plan);
        outcome.record.add({{"method", plan.method},
                            {"precond", plan.precond},
                            {"precision", plan.precision},
                            {"reason", plan.reason},
                            {"fallbacks", fallbacks}});
        outcome.text += line("solver", describe_plan(plan)) + line("", plan.reason);
        for (const std::string& fallback : fallbacks)
            outcome.text += line(&fallback == fallbacks.data() ? "or else" : "", fallback);
        return plan;
    } catch (const Error& error) {
        if (error.cause() != Cause::input || !error.collective()) throw;
        outcome.record.add({{"method", nullptr}, {"precond", nullptr}, {"reason", error.what()}});
        outcome.text += line("solver", "none") + line("", error.what());
        return std::nullopt;
    }
}

template <class T>
Outcome describe(const Context& context, const Source& source, const InfoFlags& flags) {
    // `solve` has the entries on the device while it assembles them.
    System<T> system = source.load<T>();
    const Offset entry_bytes = system.entries.bytes();
    const Matrix<T> A = source.assemble(std::move(system.entries), flags.format);
    const Offset loading = entry_bytes + context.stream().memory_use().peak_bytes;

    Outcome outcome;
    outcome.text = source.describe(A, outcome.record);
    if (const auto& stored = source.stored()) {
        constexpr std::size_t most_lines = 12;
        add_objects(list_objects(context, stored->A.file, flags.source.read), stored, most_lines, outcome);
    }
    const double norm = frobenius_norm(A);
    outcome.record.add({{"frobenius", norm}});
    outcome.text += line("norm", fmt::format("{:.10e} (Frobenius)", norm));
    const bool square = A.rows().size() == A.columns().size();
    add_survey(survey(A), A.nonzeros(), square, is_complex<T>, outcome);
    if (square) add_blocks(A, outcome);
    add_storage(A, outcome);
    const std::optional<Matrix<T>> moved = partitioned(A, flags.options);
    add_halo(moved ? *moved : A, outcome);
    const std::optional<Plan> plan = add_plan(A, flags.options, outcome);
    add_memory<T>(A, flags.options, system.extras, plan, loading, outcome);
    outcome.record.add_device(context);
    outcome.text += line("device", describe_device(context));
    return outcome;
}

Outcome info(const Context& context, const InfoFlags& flags) {
    context.communicator().agree([&] { validate(flags.options); });
    if (flags.list) {
        const std::vector<FileObject> objects = list_objects(context, flags.source.matrix, flags.source.read);
        Outcome outcome{{}, printable(flags.source.matrix) + "\n"};
        add_objects(objects, std::nullopt, objects.size(), outcome);
        return outcome;
    }
    const Source source(context, flags.source);
    return source.with_scalar([&]<class T>(T) { return describe<T>(context, source, flags); });
}

}  // namespace

Command info_command() {
    const auto flags = std::make_shared<InfoFlags>();
    const auto run = [flags](const Context& context) { return info(context, *flags); };
    Command command{"info", "Describe a matrix, and what solve would choose for it", {}, run};
    add_source_flags(command.flags, flags->source);
    add_solver_flags(command.flags, flags->options);
    command.flags.push_back(switch_flag("--list", "Only list the file's objects, from their headers", flags->list));
    command.flags.push_back(format_flag(flags->format));
    return command;
}

}  // namespace halosolve::cli
