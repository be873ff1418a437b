// The benchmark problems, and the summary of a ratio over them.
#pragma once

#include <cmath>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <fmt/core.h>

namespace halosolve::bench {

inline const std::vector<std::string> large_problems{
    "poisson7:256", "poisson27:160", "diffusion:200", "stretched:200", "convection:200", "cloud:128", "elasticity:80"};
inline const std::vector<std::string> small_problems{"diffusion:32", "diffusion:64", "cloud:64"};

inline std::vector<std::string> all_problems() {
    std::vector<std::string> all = large_problems;
    all.insert(all.end(), small_problems.begin(), small_problems.end());
    return all;
}

// A table of the peers' times, with a row for each problem.
class Peers {
public:
    explicit Peers(const std::string& path) {
        std::ifstream file(path);
        std::string header, line;
        for (std::getline(file, header); std::getline(file, line);) {
            std::istringstream names(header), cells(line);
            for (std::string name, cell; names >> name && cells >> cell;) {
                if (name != "problem" && cell != "-") times_[{line.substr(0, line.find('\t')), name}] = std::stod(cell);
            }
        }
    }

    // The least of those columns, or NaN.
    double best(const std::string& problem, std::initializer_list<const char*> columns) const {
        double least = NAN;
        for (const char* column : columns) {
            if (const auto found = times_.find({problem, column}); found != times_.end())
                least = std::fmin(least, found->second);
        }
        return least;
    }

private:
    std::map<std::pair<std::string, std::string>, double> times_;
};

// A peer's time over ours, for each problem.
class Ratios {
public:
    void add(const std::string& problem, double ratio) {
        if (std::isfinite(ratio)) all_.push_back({problem, ratio});
    }

    // Constant coefficients flatter compression, so the mean is also shown without the Poisson problems.
    void print(const std::string& title) const {
        if (all_.empty()) return;
        Entry worst = all_.front();
        for (const Entry& entry : all_) worst = entry.ratio < worst.ratio ? entry : worst;
        fmt::print("{}: geometric mean {:.2f}x ({:.2f}x without constant coefficients), worst {:.2f}x on {}\n", title,
                   mean(true), mean(false), worst.ratio, worst.problem);
    }

private:
    struct Entry {
        std::string problem;
        double ratio;
    };

    double mean(bool with_constant) const {
        double logs = 0, count = 0;
        for (const Entry& entry : all_) {
            if (!with_constant && entry.problem.starts_with("poisson")) continue;
            logs += std::log(entry.ratio);
            ++count;
        }
        return std::exp(logs / count);
    }

    std::vector<Entry> all_;
};

}  // namespace halosolve::bench
