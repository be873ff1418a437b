// The benchmark problems, and the summary of a ratio over them.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include <fmt/core.h>

namespace halosolve::bench {

inline const std::vector<std::string> large_problems{
    "poisson7:256", "poisson27:160", "diffusion:200", "stretched:200", "convection:200", "cloud:128", "elasticity:80"};
inline const std::vector<std::string> small_problems{"diffusion:32", "diffusion:64", "cloud:64"};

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
