#include <algorithm>

#include <fmt/core.h>

#include <halosolve/solvers/advice.hpp>
#include <halosolve/solvers/method.hpp>

namespace halosolve {
namespace {

const char* what_happened(Status status) {
    switch (status) {
        case Status::max_iterations:
            return "reached max-iters";
        case Status::max_seconds:
            return "reached max-seconds";
        case Status::stopped:
            return "was stopped by the monitor";
        case Status::breakdown:
            return "broke down";
        default:
            return to_string(status);
    }
}

std::string what_to_try(const Report& report, const Facts& facts, const Options& options) {
    if (report.status == Status::stopped) return "";
    if (report.status == Status::max_seconds) return "; raise max-seconds";
    const bool out_of_budget = report.iterations >= options.max_iters;
    const std::string more = out_of_budget ? "raise max-iters, or " : "";
    if (report.method == "lsqr") return "; " + more + "scale the columns alike, or raise rtol";
    if (options.method != "auto") {
        if (traits_of(report.method).hermitian && !facts.hermitian) {
            return "; it needs a symmetric or Hermitian matrix, and this is not one: use method auto";
        }
        if (facts.zero_diagonal_row)
            return fmt::format("; the diagonal is zero or missing in row {}: {}use method auto",
                               *facts.zero_diagonal_row, more);
        return "; " + more + "try method auto";
    }
    if (facts.own_preconditioner || !facts.stored) return "; " + more + "try a stronger preconditioner";
    if (options.precond != "auto") return "; " + more + "try precond auto";
    const auto solved_directly = [](const AttemptReport& attempt) {
        return attempt.precond == "direct" && attempt.iterations > 1;
    };
    if (std::any_of(report.attempts.begin(), report.attempts.end(), solved_directly)) {
        return "; a direct solve failed too, so A is probably singular and b outside its range: give the null space, "
               "or raise rtol";
    }
    if (options.direct == "off") return "; " + more + "allow the direct solve";
    return out_of_budget
               ? "; raise max-iters"
               : "; raise direct-mb so that the direct solve fits, or use a preconditioner made for this problem";
}

}  // namespace

std::string explain_failure(const Report& report, const Facts& facts, const Options& options) {
    if (report.status == Status::least_squares) {
        return fmt::format("b is not in the range of A: x minimises the residual, at {:.2e} of b", report.residual);
    }
    const std::string row = fmt::format("the worst row is {} (counting from 0)", report.worst_row);
    if (report.status == Status::rounding_floor) {
        return fmt::format(
            "rounding keeps the residual at {:.1e}, or {:.1e} row-scaled, where the backward error is {:.1e}; {}; "
            "raise rtol",
            report.residual, report.scaled_residual, report.backward_error, row);
    }
    const std::string who = report.attempts.size() > 1 ? fmt::format("none of {} attempts worked; the last, {},",
                                                                     report.attempts.size(), report.method)
                                                       : report.method;
    return fmt::format("{} {}; {}{}", who, what_happened(report.status), row, what_to_try(report, facts, options));
}

}  // namespace halosolve
