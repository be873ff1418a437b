// What a solver can be told.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include <halosolve/storage/types.hpp>

namespace halosolve {

// option_table() says what each means and accepts.
struct Options {
    std::string method = "auto";
    std::string precond = "auto";
    double omega = 1;
    double rtol = 1e-8;
    double atol = 0;
    Offset max_iters = 10000;
    std::string relative_to = "rhs";
    double warm_start_gain = 100;

    int block_size = 0;             // for block-jacobi; 0 finds it from the pattern
    int overlap = 0;                // for ilu and ic: layers of other ranks' rows
    std::string ordering = "auto";  // for gs, sor, ilu and ic: auto, natural or colors
    double direct_mb = 2000;        // the most host memory that the direct solve may take
};

// One row of the table that the command line, its help and the checks on Options are made from.
struct OptionInfo {
    std::string name;  // as on the command line, without the dashes: "max-iters"
    std::string help;
    std::string accepts;  // the choices, or the range
    std::function<std::string(const Options&)> get;
    std::function<void(Options&, std::string_view)> set;  // throws an Error that says what is accepted
};

std::span<const OptionInfo> option_table();

// Sets an option from text. An unknown name is an Error that lists the right ones.
void set_option(Options& options, std::string_view name, std::string_view value);

// Throws an Error for a value out of range.
void validate(const Options& options);

}  // namespace halosolve
