#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include <fmt/ranges.h>

#include <halosolve/solvers/method.hpp>
#include <halosolve/solvers/options.hpp>
#include <halosolve/solvers/preconditioner.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

[[noreturn]] void refuse(std::string_view name, std::string_view accepts, std::string_view value) {
    bad_input("option {} takes {}, not '{}'", name, accepts, value);
}

OptionInfo choice(const char* name, std::string Options::*field, const std::vector<std::string>& choices,
                  const char* help) {
    const std::string accepts = fmt::format("{}", fmt::join(choices, "|"));
    return {name, help, accepts, [=](const Options& options) { return options.*field; },
            [=](Options& options, std::string_view value) {
                if (std::find(choices.begin(), choices.end(), value) == choices.end()) refuse(name, accepts, value);
                options.*field = value;
            }};
}

// From `low` to `high`, which are themselves allowed unless `open`.
template <class Number>
OptionInfo number(const char* name, Number Options::*field, double low, double high, const char* help,
                  bool open = false) {
    constexpr bool whole = std::is_integral_v<Number>;
    const std::string range = open           ? fmt::format("above {:g} and below {:g}", low, high)
                              : high < 1e300 ? fmt::format("from {:g} to {:g}", low, high)
                                             : fmt::format("from {:g} up", low);
    const std::string accepts = (whole ? "a whole number " : "a number ") + range;
    return {name, help, accepts, [=](const Options& options) { return fmt::format("{}", options.*field); },
            [=](Options& options, std::string_view text) {
                double value = 0;  // also for a count, so that 1e5 is one
                const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
                const bool inside = open ? value > low && value < high : value >= low && value <= high;
                if (error != std::errc() || end != text.end() || !inside || (whole && value != std::floor(value))) {
                    refuse(name, accepts, text);
                }
                options.*field = static_cast<Number>(value);
            }};
}

OptionInfo text(const char* name, std::string Options::*field, const char* accepts, const char* forbidden,
                const char* help) {
    return {name, help, accepts, [=](const Options& options) { return options.*field; },
            [=](Options& options, std::string_view value) {
                if (value.empty() || value.find_first_of(forbidden) != value.npos) refuse(name, accepts, value);
                options.*field = value;
            }};
}

std::vector<OptionInfo> make_table() {
    constexpr double any = 1e300;
    std::vector<std::string> methods{"auto"}, preconditioners{"auto", "none"};
    for (const MethodTraits& method : method_traits()) methods.emplace_back(method.name);
    for (const auto& info : preconditioner_registry<double>()) preconditioners.emplace_back(info.name);
    return {
        choice("method", &Options::method, methods, "The iterative method"),
        choice("precond", &Options::precond, preconditioners, "The preconditioner"),
        number("omega", &Options::omega, 0, 2, "The weight of a step of jacobi, richardson, mr and sor", true),
        number("rtol", &Options::rtol, 0, 1, "The tolerance on the true residual, relative to b"),
        number("atol", &Options::atol, 0, any,
               "The absolute tolerance on the true residual; the looser of the two counts"),
        number("max-iters", &Options::max_iters, 0, 1e15, "The most iterations in one solve, over all attempts"),
        number("max-seconds", &Options::max_seconds, 0, any, "The most time for one solve; 0 for no limit"),
        choice("relative-to", &Options::relative_to, {"rhs", "first"},
               "Whether rtol is relative to b or to the first residual"),
        number("warm-start-gain", &Options::warm_start_gain, 1, any,
               "How many times a start from a non-zero x0 must cut its first residual; 1 turns that test off"),
        choice("precision", &Options::precision, {"auto", "double", "mixed"},
               "Whether to iterate in float with reliable updates; the tolerance holds in double either way"),
        choice("scaling", &Options::scaling, {"auto", "none"},
               "Whether rows may be scaled alike for a nonsymmetric method"),
        choice("null-space", &Options::null_space, {"auto", "none"}, "Whether to look for constant null vectors"),
        number("max-inconsistency", &Options::max_inconsistency, 0, 1,
               "The share of b that may lie outside the range of a singular matrix"),
        number("restart", &Options::restart, 1, 5000, "The steps of gmres and fgmres between restarts"),
        number("shadows", &Options::shadows, 1, max_shadows, "The s of idr"),
        number("degree", &Options::degree, 1, 100, "The degree of the chebyshev preconditioner"),
        number("block-size", &Options::block_size, 0, 16,
               "The unknowns at a node, for amg and block-jacobi; 0 finds it from the pattern"),
        number("overlap", &Options::overlap, 0, 16, "The layers of other ranks' rows that ilu and ic take in"),
        choice("ordering", &Options::ordering, {"auto", "natural", "colors"},
               "The order of the rows in gs, sor, ilu and ic"),
        number("strength", &Options::strength, 0, 1,
               "The share of two nodes' strongest couplings that amg needs between them to join them"),
        number("sweeps", &Options::sweeps, 0, 8, "The smoothing steps on each side of amg's cycle; 0 chooses by level"),
        choice("reuse", &Options::reuse, {"auto", "keep", "refresh", "rebuild"},
               "What becomes of amg's hierarchy when the matrix has new values"),
        choice("direct", &Options::direct, {"auto", "off"}, "Whether auto may use the direct solve"),
        number("direct-mb", &Options::direct_mb, 0, any, "The most host memory for the direct solve, in MB"),
        number("memory-mb", &Options::memory_mb, 0, any,
               "The most memory on a rank for the long gmres that auto may fall back on, in MB"),
        choice("partition", &Options::partition, {"given", "block", "nonzeros", "cyclic", "graph"},
               "How rows go to ranks for the solve; x comes back as it was given"),
        choice("reorder", &Options::reorder, {"auto", "on", "off"},
               "Whether each rank's rows are put in a better order; auto does so if they lie at random"),
        choice("merge", &Options::merge, {"auto", "off"}, "Whether ranks that share a GPU solve on one of them"),
        choice("timeline", &Options::timeline, {"off", "on"},
               "Whether to report each phase's compute, wait, reductions and imbalance"),
        text("name", &Options::name, "a word with no dot, slash or equals sign", " \t\n./=\"",
             "What logs, dumps and HALOSOLVE_OPTIONS call this solver"),
        text("log", &Options::log, "off, stderr or a file", "\n", "Where to add a line for each solve"),
        text("dump", &Options::dump, "off or a directory", "\n", "Where to write the system of a solve that fails"),
    };
}

}  // namespace

std::span<const OptionInfo> option_table() {
    static const std::vector<OptionInfo> table = make_table();
    return table;
}

void set_option(Options& options, std::string_view name, std::string_view value) {
    std::vector<std::string_view> names;
    for (const OptionInfo& option : option_table()) {
        if (option.name == name) return option.set(options, value);
        names.push_back(option.name);
    }
    bad_input("there is no option '{}'; the options are {}", name, fmt::format("{}", fmt::join(names, ", ")));
}

void validate(const Options& options) {
    Options checked;
    for (const OptionInfo& option : option_table()) option.set(checked, option.get(options));
}

}  // namespace halosolve
