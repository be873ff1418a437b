// Describes a command's arguments, so that only main.cpp needs the parser.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <halosolve/solvers/options.hpp>

namespace halosolve::cli {

// The makers below keep a reference to `target`.
struct Flag {
    std::string name;   // "--rhs", or "-o,--output"; without dashes, a required positional argument
    std::string value;  // what the help shows for the value; empty for a switch, which takes none
    std::string help;
    std::function<void(const std::string&)> set;  // throws an Error for a bad value
};

Flag text_flag(std::string name, std::string value, std::string help, std::string& target);

Flag switch_flag(std::string name, std::string help, bool& target);

// A whole number from 1 up.
Flag count_flag(const std::string& name, std::string help, int& target);

// A finite number above 0.
Flag positive_flag(const std::string& name, std::string value, std::string help, double& target);

// `choose` gets the position of the word given.
Flag word_flag(const std::string& name, std::string help, const std::vector<std::string>& words,
               const std::function<void(std::size_t)>& choose);

template <class T>
Flag choice_flag(const std::string& name, std::string help, const std::vector<std::pair<std::string, T>>& choices,
                 T& target) {
    std::vector<std::string> words;
    words.reserve(choices.size());
    for (const auto& choice : choices) words.push_back(choice.first);
    return word_flag(name, std::move(help), words, [choices, &target](std::size_t i) { target = choices[i].second; });
}

// A flag for each row of option_table(). `given` lists those that are used.
void add_solver_flags(std::vector<Flag>& flags, Options& target, std::vector<const OptionInfo*>* given = nullptr);

}  // namespace halosolve::cli
