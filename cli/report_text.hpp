// Adds the parts of a solver's report to an outcome, as fields and as lines.
#pragma once

#include "command.hpp"

namespace halosolve::cli {

// How the solve ended, and what was tried. It also sets the exit status.
void add_report(const Report& report, bool square, Outcome& outcome);
// Where the system was moved to. Its line continues that of the device.
void add_ranks(const Report& report, Outcome& outcome);
void add_timeline(const std::vector<TimelinePhase>& timeline, Outcome& outcome);

}  // namespace halosolve::cli
