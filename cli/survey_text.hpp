// A survey in words, and as fields of a record.
#pragma once

#include "command.hpp"
#include "survey.hpp"

namespace halosolve::cli {

void add_survey(const Survey& found, Offset nonzeros, bool square, bool complex, Outcome& outcome);

}  // namespace halosolve::cli
