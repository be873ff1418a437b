#include "report_text.hpp"

#include <algorithm>

#include <fmt/ranges.h>

namespace halosolve::cli {
namespace {

void add_attempts(const Report& report, Outcome& outcome) {
    std::vector<std::string> attempts;
    for (const AttemptReport& attempt : report.attempts) {
        attempts.push_back(
            fmt::format("{} ({}): {}{}", describe_plan(attempt), attempt.reason, attempt.outcome,
                        attempt.iterations > 0 ? " after " + counted(attempt.iterations, "iteration") : ""));
    }
    outcome.record.add({{"method", report.method},
                        {"precond", report.precond},
                        {"precision", report.precision},
                        {"reason", report.reason},
                        {"attempts", attempts}});
    outcome.text += line("solver", describe_plan(report) + ": " + report.reason);
    if (attempts.size() < 2) return;
    for (const std::string& attempt : attempts)
        outcome.text += line(&attempt == attempts.data() ? "attempts" : "", attempt);
}

void add_levels(const Report& report, Outcome& outcome) {
    if (report.levels.empty()) return;
    std::vector<double> rows, nonzeros, ranks, seconds;
    std::vector<std::string> phases, times;
    outcome.text +=
        line("multigrid",
             fmt::format("{}, operator complexity {:.2f}, {:.1f} MB", counted(std::ssize(report.levels), "level"),
                         report.operator_complexity, static_cast<double>(report.preconditioner_bytes) / 1e6));
    for (const LevelReport& level : report.levels) {
        rows.push_back(static_cast<double>(level.rows));
        nonzeros.push_back(static_cast<double>(level.nonzeros));
        ranks.push_back(level.ranks);
        outcome.text += line("", fmt::format("{:>12} rows {:>13} entries on {}", level.rows, level.nonzeros,
                                             counted(level.ranks, "rank")));
    }
    for (const PhaseTime& phase : report.phases) {
        phases.push_back(phase.name);
        seconds.push_back(phase.seconds);
        times.push_back(phase.name + " " + describe_seconds(phase.seconds));
    }
    outcome.text += line("", fmt::format("{}", fmt::join(times, ", ")));
    outcome.record.add({{"level_rows", rows},
                        {"level_nonzeros", nonzeros},
                        {"level_ranks", ranks},
                        {"operator_complexity", report.operator_complexity},
                        {"preconditioner_bytes", report.preconditioner_bytes},
                        {"phases", phases},
                        {"phase_seconds", seconds}});
}

}  // namespace

void add_report(const Report& report, bool square, Outcome& outcome) {
    const bool solved = report.solved(square);
    outcome.status = solved ? done : not_converged;
    outcome.record.add({{"status", to_string(report.status)},
                        {"iterations", report.iterations},
                        {"residual", report.residual},
                        {"scaled_residual", report.scaled_residual}});
    const std::string iterations = counted(report.iterations, "iteration");
    if (report.converged()) {
        outcome.text += line("status", "converged in " + iterations);
    } else {
        outcome.record.add({{"message", report.message},
                            {"backward_error", report.backward_error},
                            {"worst_row", report.worst_row >= 0 ? Record::Value(report.worst_row) : nullptr}});
        outcome.text +=
            line("status",
                 fmt::format("{}{} after {}", solved ? "" : "NOT converged: ", to_string(report.status), iterations));
        outcome.text += line("", report.message);
    }
    add_attempts(report, outcome);
    add_levels(report, outcome);
    outcome.text += line("residual", fmt::format("{:.2e}, row-scaled {:.2e}", report.residual, report.scaled_residual));
    outcome.record.add(
        {{"null_space_dimension", report.null_space_dimension}, {"inconsistency", report.inconsistency}});
    if (report.null_space_dimension == 0) return;
    outcome.text +=
        line("singular", fmt::format("{}; {:.2e} of b was outside the range, and removed",
                                     counted(report.null_space_dimension, "null vector"), report.inconsistency));
}

void add_ranks(const Report& report, Outcome& outcome) {
    outcome.record.add({{"solving_ranks", report.solving_ranks},
                        {"transport", report.transport},
                        {"partition", report.partition},
                        {"reordered", report.reordered}});
    std::vector<std::string> remarks;
    if (report.solving_ranks < report.ranks) remarks.push_back("merged onto " + counted(report.solving_ranks, "rank"));
    if (report.solving_ranks > 1) remarks.push_back("transport " + report.transport);
    if (report.partition != "given") remarks.push_back("partition " + report.partition);
    if (report.reordered) remarks.emplace_back("rows reordered");
    if (!remarks.empty()) outcome.text += line("", fmt::format("{}", fmt::join(remarks, ", ")));
}

void add_timeline(const std::vector<TimelinePhase>& timeline, Outcome& outcome) {
    if (timeline.empty()) return;
    std::vector<std::string> names;
    outcome.text += line("timeline", fmt::format("{:<18}{:>10}{:>10}{:>11}{:>11}{:>10}{:>10}{:>12}", "", "compute",
                                                 "wait", "reduction", "imbalance", "messages", "sent", "reductions"));
    for (const TimelinePhase& phase : timeline) {
        names.push_back(phase.name);
        outcome.text += line("", fmt::format("{:<18}{:>10}{:>10}{:>11}{:>10.0f}%{:>10}{:>10}{:>12}", phase.name,
                                             describe_seconds(phase.compute), describe_seconds(phase.wait),
                                             describe_seconds(phase.reduction), 100 * phase.imbalance, phase.messages,
                                             describe_bytes(phase.bytes), phase.reductions));
    }
    const auto column = [&](auto field) {
        std::vector<std::remove_cvref_t<decltype(timeline[0].*field)>> values(timeline.size());
        std::ranges::transform(timeline, values.begin(), field);
        return values;
    };
    outcome.record.add({{"timeline", names},
                        {"timeline_compute", column(&TimelinePhase::compute)},
                        {"timeline_wait", column(&TimelinePhase::wait)},
                        {"timeline_reduction", column(&TimelinePhase::reduction)},
                        {"timeline_imbalance", column(&TimelinePhase::imbalance)},
                        {"timeline_messages", column(&TimelinePhase::messages)},
                        {"timeline_bytes", column(&TimelinePhase::bytes)},
                        {"timeline_reductions", column(&TimelinePhase::reductions)}});
}

}  // namespace halosolve::cli
