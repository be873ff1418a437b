#include <cstdlib>
#include <iomanip>
#include <sstream>

#include <halosolve/solvers/option_list.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// Ranks with different options would stop at different times, and hang.
void require_same_options(const Communicator& communicator, const Options& options) {
    std::string on_first_rank;
    for (const OptionInfo& option : option_table()) on_first_rank += option.get(options) + '\0';
    communicator.broadcast(on_first_rank, 0);
    communicator.agree([&] {
        validate(options);
        const char* next = on_first_rank.c_str();
        for (const OptionInfo& option : option_table()) {
            const std::string_view expected = next;
            if (option.get(options) != expected)
                bad_input("option {} is {} on rank 0, but {} on another", option.name, expected, option.get(options));
            next += expected.size() + 1;
        }
    });
}

}  // namespace

void set_options(Options& options, std::string_view list) {
    std::istringstream text{std::string(list)};
    Options of_others;  // so that a mistake shows, whichever solver it was meant for
    for (std::string name, value; std::getline(text >> std::ws, name, '='); value.clear()) {
        const std::size_t blank = name.find_first_of(" \t\n");
        if (blank != name.npos || text.eof())
            bad_input("'{}' has no value; write name=value, with spaces between options", name.substr(0, blank));
        if (!std::isspace(text.peek())) text >> std::quoted(value);
        const std::size_t dot = name.find('.');
        const bool mine = dot == name.npos || name.substr(0, dot) == options.name;
        set_option(mine ? options : of_others, dot == name.npos ? name : name.substr(dot + 1), value);
    }
}

void copy_stopping(const Options& from, Options& to) {
    to.rtol = from.rtol;
    to.atol = from.atol;
    to.max_iters = from.max_iters;
    to.max_seconds = from.max_seconds;
    to.relative_to = from.relative_to;
    to.warm_start_gain = from.warm_start_gain;
    to.max_inconsistency = from.max_inconsistency;
    to.monitor = from.monitor;
}

Options agreed_options(const Communicator& communicator, Options options) {
    const char* variable = std::getenv("HALOSOLVE_OPTIONS");
    std::string list = variable ? variable : "";
    communicator.broadcast(list, 0);
    try {
        set_options(options, list);
    } catch (const Error& error) {
        bad_input_everywhere("HALOSOLVE_OPTIONS: {}", error.what());
    }
    require_same_options(communicator, options);
    return options;
}

}  // namespace halosolve
