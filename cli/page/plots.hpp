// The pictures of a report, as SVG elements whose colours come from the page's style.
#pragma once

#include <string>

#include <halosolve/solvers/report.hpp>

#include "../survey.hpp"

namespace halosolve::cli {

// The residual against the iterations, with the tolerance and where each later attempt began.
std::string convergence_plot(const Report& report, double tolerance);

// With a line between ranks, or between every few if there are more than this.
inline constexpr std::size_t most_boundaries = 64;
std::string sparsity_plot(const Sparsity& picture);

}  // namespace halosolve::cli
