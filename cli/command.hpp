// A command is a source file that defines a function declared here, and an entry in main.cpp's list.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <halosolve/distribution/context.hpp>

#include "flags.hpp"
#include "record.hpp"

namespace halosolve::cli {

enum ExitStatus : int { done = 0, not_converged = 1, bad_usage_or_input = 2, other_failure = 3 };

// Rank 0 prints one form or the other.
struct Outcome {
    Record record;     // for --json
    std::string text;  // for people, ending in a newline
    ExitStatus status = done;
};

// Every command also takes --device, which gives its context, and --json.
struct Command {
    std::string name, help;
    std::vector<Flag> flags;
    std::function<Outcome(const Context&)> run;  // on every rank; it keeps alive whatever the flags set
};

// `words` are the whole command line, which its report repeats.
Command solve_command(const std::vector<std::string>& words);
Command info_command();
Command convert_command();
Command bench_command();
Command tune_command();

}  // namespace halosolve::cli
