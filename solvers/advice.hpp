// Puts a failure into words, with what to try.
#pragma once

#include <string>

#include <halosolve/solvers/recipes.hpp>

namespace halosolve {

std::string explain_failure(const Report& report, const Facts& facts, const Options& options);

}  // namespace halosolve
