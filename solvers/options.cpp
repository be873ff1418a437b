#include <algorithm>
#include <charconv>
#include <vector>

#include <fmt/format.h>

#include <halosolve/solvers/options.hpp>
#include <halosolve/solvers/registry.hpp>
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

template <class Number>
OptionInfo number(const char* name, Number Options::*field, const char* accepts, bool (*in_range)(double),
                  const char* help) {
    return {name, help, accepts, [=](const Options& options) { return fmt::format("{}", options.*field); },
            [=](Options& options, std::string_view text) {
                double value = 0;  // also for a count, so that 1e5 is one
                const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
                if (error != std::errc() || end != text.end() || !in_range(value)) refuse(name, accepts, text);
                options.*field = static_cast<Number>(value);
            }};
}

std::vector<OptionInfo> make_table() {
    std::vector<std::string> methods{"auto"};
    for (const MethodInfo<double>& method : method_registry<double>()) methods.emplace_back(method.name);
    return {
        choice("method", &Options::method, methods, "The iterative method"),
        choice("precond", &Options::precond, {"auto", "none", "jacobi"}, "The preconditioner"),
        number(
            "omega", &Options::omega, "a number above 0 and below 2", [](double v) { return v > 0 && v < 2; },
            "The weight of a step of the Jacobi method"),
        number(
            "rtol", &Options::rtol, "a number from 0 to 1", [](double v) { return v >= 0 && v <= 1; },
            "The tolerance on the true residual, relative to b"),
        number(
            "atol", &Options::atol, "a finite number from 0 up", [](double v) { return v >= 0 && std::isfinite(v); },
            "The absolute tolerance on the true residual; the looser of the two counts"),
        number(
            "max-iters", &Options::max_iters, "a whole number from 0 to 1e15",
            [](double v) { return v >= 0 && v <= 1e15 && v == std::floor(v); }, "The most iterations in one solve"),
        choice("relative-to", &Options::relative_to, {"rhs", "first"},
               "Whether rtol is relative to b or to the first residual"),
        number(
            "warm-start-gain", &Options::warm_start_gain, "a finite number from 1 up",
            [](double v) { return v >= 1 && std::isfinite(v); },
            "How many times a start from a non-zero x0 must cut its first residual; 1 turns that test off"),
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
