// What a solver can be told.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include <halosolve/storage/types.hpp>

namespace halosolve {

inline constexpr int max_shadows = 16;

// option_table() says what each means and accepts.
struct Options {
    std::string method = "auto";
    std::string precond = "auto";
    double omega = 1;
    double rtol = 1e-8;
    double atol = 0;
    Offset max_iters = 50000;
    double max_seconds = 0;
    std::string relative_to = "rhs";
    double warm_start_gain = 100;
    std::string precision = "auto";
    std::string scaling = "auto";
    std::string null_space = "auto";
    double max_inconsistency = 1e-4;

    int restart = 30;
    int shadows = 4;
    int degree = 3;
    int block_size = 0;
    int overlap = 0;
    std::string ordering = "auto";
    double strength = 0.27;  // above the 1/4 of the diagonal neighbours in stretched linear elements
    int sweeps = 0;
    std::string reuse = "auto";
    std::string direct = "auto";
    double direct_mb = 2000;
    double memory_mb = 4000;

    std::string partition = "given";
    std::string reorder = "auto";
    std::string merge = "auto";

    std::string timeline = "off";
    std::string name = "solver";
    std::string log = "off";
    std::string dump = "off";

    // Called for each iteration with its relative residual by the method's own account, some iterations after the
    // fact. If it returns false on any rank, the solve stops. Ranks may differ in whether they have one.
    std::function<bool(Offset iteration, double residual)> monitor{};
};

// Otherwise multigrid frees the data for refreshes, and is rebuilt where it would have been refreshed.
inline bool keeps_refresh_data(const Options& options) { return options.reuse == "auto" || options.reuse == "refresh"; }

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

// Sets the options in a list such as "rtol=1e-10 method=cg". A setting "pressure.rtol=1e-6" counts only if the option
// `name` is pressure.
void set_options(Options& options, std::string_view list);

// Copies the options that only say when to stop, and so need no new set-up.
void copy_stopping(const Options& from, Options& to);

// Throws an Error for a value out of range.
void validate(const Options& options);

}  // namespace halosolve
