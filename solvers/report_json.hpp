// A report for programs in other languages, and for files.
#pragma once

#include <halosolve/solvers/report.hpp>

namespace halosolve {

// One JSON object, with the fields' own names. A number that is not finite is null.
std::string to_json(const Report& report);

// For another rank. The report may be null.
std::string pack(const Plan& plan, const Report* report);
void unpack(const std::string& bytes, Plan& plan, Report* report);

}  // namespace halosolve
