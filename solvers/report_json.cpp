#include <nlohmann/json.hpp>

#include <halosolve/solvers/report_json.hpp>

namespace halosolve {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, method, precond, precision, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimelinePhase, name, seconds, compute, wait, reduction, imbalance, messages, bytes,
                                   reductions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AttemptReport, method, precond, precision, reason, iterations, outcome)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LevelReport, rows, nonzeros, ranks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PhaseTime, name, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, method, precond, precision, reason, status, message, iterations, residual,
                                   scaled_residual, backward_error, worst_row, history, attempts, rebuilt, kept,
                                   null_space_dimension, inconsistency, levels, operator_complexity,
                                   preconditioner_bytes, phases, device, device_name, ranks, solving_ranks, transport,
                                   partition, reordered, timeline, setup_seconds, solve_seconds)

std::string to_json(const Report& report) {
    nlohmann::json object = report;
    object["status"] = to_string(report.status);
    // A message may name a file, whose bytes need not be UTF-8.
    return object.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

// MessagePack, unlike JSON, keeps NaN and any bytes.
std::string pack(const Plan& plan, const Report* report) {
    nlohmann::json both = nlohmann::json::array({plan});
    if (report) both.push_back(*report);
    std::string bytes;
    nlohmann::json::to_msgpack(both, bytes);
    return bytes;
}

void unpack(const std::string& bytes, Plan& plan, Report* report) {
    const nlohmann::json both = nlohmann::json::from_msgpack(bytes);
    both[0].get_to(plan);
    if (report) both[1].get_to(*report);
}

}  // namespace halosolve
