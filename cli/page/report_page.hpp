// `solve --report`: one HTML page that needs no other file and has no script.
#pragma once

#include <filesystem>

#include "../command.hpp"
#include "../survey.hpp"

namespace halosolve::cli {

inline constexpr int sparsity_cells = 200;  // along each side

struct SolveSummary {
    std::string matrix;                // its label
    std::vector<std::string> command;  // the program's words, without the launcher's
    const Options& options;
    const Report& report;
    const Sparsity& sparsity;
    double read_seconds, setup_seconds, solve_seconds;
};

// Throws now if the page cannot be written, or would replace an input or the file of x. Both are collective.
void check_page(const Context& context, const std::string& page, const std::string& x_file,
                const std::vector<std::filesystem::path>& inputs);
// The page repeats the outcome's text, which then names the page.
void write_page(const Context& context, const std::string& page, const SolveSummary& summary, Outcome& outcome);

}  // namespace halosolve::cli
