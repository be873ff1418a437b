#include <algorithm>
#include <map>
#include <memory>

#include <fmt/ranges.h>

#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/solvers/solver.hpp>

#include "command.hpp"
#include "source.hpp"

namespace halosolve::cli {
namespace {

struct InfoFlags {
    SourceFlags source;
    Options options;
    Format format = Format::automatic;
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
    const Offset in_halo = communicator.sum<Offset>(A.halo().entries());
    outcome.record.add({{"storage", storage}, {"storage_bytes", bytes}, {"halo_nonzeros", in_halo}});
    outcome.text += line("storage", fmt::format("{}, {:.4g} MB", storage, static_cast<double>(bytes) / 1e6));
    if (communicator.size() > 1) outcome.text += line("halo", counted(in_halo, "nonzero") + " in other ranks' columns");
}

template <class T>
void add_plan(const Matrix<T>& A, const Options& options, Outcome& outcome) {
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
    } catch (const Error& error) {
        if (error.cause() != Cause::input || !error.collective()) throw;
        outcome.record.add({{"method", nullptr}, {"precond", nullptr}, {"reason", error.what()}});
        outcome.text += line("solver", "none") + line("", error.what());
    }
}

template <class T>
Outcome describe(const Matrix<T>& A, const Source& source, const Options& options) {
    Outcome outcome;
    outcome.text = source.describe(A, outcome.record);
    const double norm = frobenius_norm(A);
    outcome.record.add({{"frobenius", norm}});
    outcome.text += line("norm", fmt::format("{:.10e} (Frobenius)", norm));
    add_storage(A, outcome);
    add_plan(A, options, outcome);
    outcome.record.add_device(A.context());
    outcome.text += line("device", describe_device(A.context()));
    return outcome;
}

Outcome info(const Context& context, const InfoFlags& flags) {
    context.communicator().agree([&] { validate(flags.options); });
    const Source source(context, flags.source);
    return source.with_scalar([&]<class T>(T) {
        return describe(source.assemble(source.load<T>().entries, flags.format), source, flags.options);
    });
}

}  // namespace

Command info_command() {
    const auto flags = std::make_shared<InfoFlags>();
    const auto run = [flags](const Context& context) { return info(context, *flags); };
    Command command{"info", "Describe a matrix, and what solve would choose for it", {}, run};
    add_source_flags(command.flags, flags->source);
    add_solver_flags(command.flags, flags->options);
    command.flags.push_back(format_flag(flags->format));
    return command;
}

}  // namespace halosolve::cli
