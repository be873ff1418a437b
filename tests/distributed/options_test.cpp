// Every option in the library's table: in combination, with a bad value, and when the ranks disagree on it.
#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <sstream>

#include "support/solvers.hpp"

namespace halosolve::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

bool is_choice(const OptionInfo& option) { return option.accepts.find('|') != std::string::npos; }
bool is_number(const OptionInfo& option) { return option.accepts.find("number") != std::string::npos; }

// All of an option's choices, or some of its numbers. Those that take any text have only their default.
std::vector<std::string> values_of(const OptionInfo& option) {
    static const std::map<std::string, std::vector<std::string>> numbers{
        {"omega", {"0.8", "1"}},           {"rtol", {"1e-4", "1e-10"}},
        {"atol", {"0", "1e-6"}},           {"max-iters", {"1000", "1e15"}},
        {"max-seconds", {"0", "1000"}},    {"warm-start-gain", {"1", "1000"}},
        {"max-inconsistency", {"0", "1"}}, {"restart", {"1", "30"}},
        {"shadows", {"1", "16"}},          {"degree", {"1", "6"}},
        {"block-size", {"0", "1", "4"}},   {"overlap", {"0", "2"}},
        {"strength", {"0", "1"}},          {"sweeps", {"0", "8"}},
        {"direct-mb", {"100", "2000"}},    {"memory-mb", {"0", "4000"}}};
    if (is_number(option)) return numbers.at(option.name);
    if (!is_choice(option)) return {option.get({})};
    std::vector<std::string> choices;
    std::istringstream list(option.accepts);
    for (std::string choice; std::getline(list, choice, '|');) choices.push_back(choice);
    return choices;
}

// Lists of settings in which each value of each option meets each value of every other, by a greedy choice.
std::vector<std::string> every_pair_of_settings() {
    std::vector<std::vector<int>> numbers_of_option;
    std::vector<std::string> settings;
    for (const OptionInfo& option : option_table()) {
        numbers_of_option.emplace_back();
        for (const std::string& value : values_of(option)) {
            numbers_of_option.back().push_back(static_cast<int>(settings.size()));
            settings.push_back(option.name + "=" + value + " ");
        }
    }
    std::set<std::pair<int, int>> unmet;
    for (const std::vector<int>& numbers : numbers_of_option) {
        for (const int a : numbers) {
            for (int b = numbers.back() + 1; b < std::ssize(settings); ++b) unmet.emplace(a, b);
        }
    }
    std::vector<std::string> lists;
    std::mt19937 engine(1);
    while (!unmet.empty()) {
        std::set<int> chosen{unmet.begin()->first, unmet.begin()->second};
        const auto gain = [&](int a) {
            return std::ranges::count_if(chosen, [&](int b) { return unmet.contains(std::minmax(a, b)); });
        };
        for (std::vector<int>& numbers : numbers_of_option) {
            if (std::ranges::any_of(numbers, [&](int a) { return chosen.contains(a); })) continue;
            std::shuffle(numbers.begin(), numbers.end(), engine);
            chosen.insert(std::ranges::max(numbers, {}, gain));
        }
        std::string& list = lists.emplace_back();
        for (const int a : chosen) {
            list += settings[a];
            for (const int b : chosen) unmet.erase({a, b});
        }
    }
    return lists;
}

double norm_of(const std::vector<double>& v) {
    return std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
}

TEST(EveryOption, WorksWithEveryOtherAndConvergedMeansTheSame) {
    const System<> system =
        diffusion(5, 4, 300).with([](auto, auto, double a) { return a / 330; });  // so Richardson converges
    const std::vector<double> guess(20, 0.1);
    const double first = residuals(system, guess).first;
    for (const std::string& list : every_pair_of_settings()) {
        SCOPED_TRACE(list);
        Options options;
        set_options(options, list);
        const bool takes_one = options.method == "auto" || traits_of(options.method).preconditioned;
        if (!takes_one && options.precond != "auto" && options.precond != "none" && options.precond != options.method) {
            EXPECT_THAT([&] { solve(system, options); }, fails_with("takes no preconditioner"));
            options.precond = "auto";
        }
        const auto [report, x] = solve(system, options, guess);
        EXPECT_TRUE(converged(report));
        const auto [plain, scaled] = residuals(system, x);
        const double tolerance =
            std::max(options.rtol * (options.relative_to == "first" ? first : 1), options.atol / norm_of(system.b));
        EXPECT_LE(plain, 1.001 * std::min(tolerance, first / options.warm_start_gain));
        EXPECT_LE(scaled, 10.01 * tolerance);
    }
}

TEST(EveryOption, ListsWhatItTakesWhenItRefusesAValue) {
    Options options;
    for (const OptionInfo& option : option_table()) {
        EXPECT_THAT([&] { set_option(options, "rtoll", "1"); }, fails_with(option.name));
        std::vector<std::string> bad{""};
        if (is_choice(option)) bad.push_back(option.get(options) + "x");
        if (is_number(option)) bad.insert(bad.end(), {"-1", "1e301", "nan", "1x"});
        for (const std::string& value : bad) {
            EXPECT_THAT([&] { set_option(options, option.name, value); },
                        fails_with("option " + option.name + " takes " + option.accepts + ", not '" + value + "'"));
        }
        EXPECT_EQ(option.get(options), option.get({}));
    }
}

TEST(EveryOption, IsNamedWhenTheRanksDisagreeOnIt) {
    if (context().ranks() == 1) GTEST_SKIP() << "needs several ranks";
    const System<> system = diffusion(4, 3);
    const int last = context().ranks() - 1;
    for (const OptionInfo& option : option_table()) {
        const std::vector<std::string> values = values_of(option);
        Options options;
        option.set(options, context().rank() != last ? values[0] : values.size() > 1 ? values[1] : "other");
        EXPECT_THAT([&] { solve(system, options); },
                    testing::ThrowsMessage<Error>(
                        AllOf(HasSubstr("option " + option.name + " is"), HasSubstr("rank " + std::to_string(last)))));
    }
}

}  // namespace
}  // namespace halosolve::test
