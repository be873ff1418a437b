#include "flags.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/ranges.h>

#include <halosolve/storage/error.hpp>

namespace halosolve::cli {
namespace {

bool parse_all(const std::string& text, auto& number) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    return error == std::errc() && stop == end;
}

}  // namespace

Flag text_flag(std::string name, std::string value, std::string help, std::string& target) {
    // An empty value is usually a script's unset variable, and must not pass for a flag left out.
    auto set = [name, &target](const std::string& text) {
        if (text.empty()) throw Error(Cause::input, name + " cannot be empty");
        target = text;
    };
    return {std::move(name), std::move(value), std::move(help), std::move(set)};
}

Flag switch_flag(std::string name, std::string help, bool& target) {
    return {std::move(name), "", std::move(help), [&target](const std::string& /*none*/) { target = true; }};
}

Flag count_flag(const std::string& name, std::string help, int& target) {
    return {name, "N", std::move(help), [name, &target](const std::string& text) {
                if (parse_all(text, target) && target >= 1) return;
                throw Error(Cause::input, fmt::format("{} takes a whole number from 1 up, not '{}'", name, text));
            }};
}

Flag positive_flag(const std::string& name, std::string value, std::string help, double& target) {
    return {name, std::move(value), std::move(help), [name, &target](const std::string& text) {
                if (parse_all(text, target) && target > 0 && std::isfinite(target)) return;
                throw Error(Cause::input, fmt::format("{} takes a number above 0, not '{}'", name, text));
            }};
}

Flag word_flag(const std::string& name, std::string help, const std::vector<std::string>& words,
               const std::function<void(std::size_t)>& choose) {
    return {name, fmt::format("{}", fmt::join(words, "|")), std::move(help), [=](const std::string& text) {
                const auto found = std::find(words.begin(), words.end(), text);
                if (found == words.end()) {
                    throw Error(Cause::input, fmt::format("{} takes {}, not '{}'", name, fmt::join(words, ", "), text));
                }
                choose(found - words.begin());
            }};
}

void add_solver_flags(std::vector<Flag>& flags, Options& target, std::vector<const OptionInfo*>* given) {
    for (const OptionInfo& option : option_table()) {
        flags.push_back(
            {"--" + option.name, "VALUE",
             fmt::format("{}\nTakes {}; the default is {}", option.help, option.accepts, option.get(target)),
             [&option, &target, given](const std::string& text) {
                 option.set(target, text);
                 if (given) given->push_back(&option);
             }});
    }
}

}  // namespace halosolve::cli
