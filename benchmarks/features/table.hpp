// Prints each timing beside its peer and its bytes, and ranks the gaps.
#pragma once

#include <algorithm>
#include <regex>

#include <fmt/core.h>

#include "peer.hpp"

namespace halosolve::bench {

class Table {
public:
    Table(const Context& context, const std::string& only) : speaks_(context.rank() == 0), only_(only) {
        const Partition large = Partition::from_local_size(context, 1 << 25);
        Vector<double> from(large), to(large);
        fill(from, 1);
        bytes_per_us_ = 16 * static_cast<double>(large.size()) / timed(context, [&] { copy(from, to); });
        print(fmt::format("{}, {} ranks; a copy moves {:.0f} GB/s. Times are in us.\n", context.stream().device().name,
                          context.ranks(), bytes_per_us_ / 1e3));
        print(heading);
    }

    bool wants(const std::string& feature) const { return std::regex_search(feature, only_); }
    double least_time(double bytes) const { return bytes / bytes_per_us_; }

    // `least` is the time that its bytes need. Either it or `peer` may be NaN.
    void add(const std::string& input, const std::string& feature, double ours, double peer, double least) {
        const auto cell = [](double value, int digits) {
            return std::isnan(value) ? std::string() : fmt::format("{:.{}f}", value, digits);
        };
        lines_.push_back({feature, ours / peer, least < cached ? NAN : ours / least,
                          fmt::format("| {} | {} | {} | {} | {} | {} |", input, feature, cell(ours, 1), cell(peer, 1),
                                      cell(ours / peer, 2), cell(ours / least, 2))});
        print(lines_.back().text);
    }

    void print_gaps() const {
        print_worst("Behind the peer", &Line::over_peer, 1);
        print_worst("Above twice the time for its bytes", &Line::over_bytes, 2);
    }

private:
    static constexpr const char* heading =
        "| input | feature | ours | peer | over the peer | over its bytes |\n|---|---|--:|--:|--:|--:|";
    static constexpr double cached = 20;  // below so many microseconds, launches and caches decide, not bytes

    struct Line {
        std::string feature;
        double over_peer, over_bytes;
        std::string text;
    };

    void print_worst(const char* title, double Line::*ratio, double limit) const {
        std::map<std::string, Line> worst;
        for (const Line& line : lines_) {
            if (line.*ratio > limit && !(worst[line.feature].*ratio > line.*ratio)) worst[line.feature] = line;
        }
        std::multimap<double, std::string, std::greater<>> ranked;
        for (const auto& [feature, line] : worst) ranked.emplace(line.*ratio, line.text);
        print(fmt::format("\n{}, with each feature's worst input:\n\n{}", title, heading));
        for (const auto& [gap, text] : ranked) print(text);
    }

    void print(const std::string& text) const {
        if (speaks_) std::puts(text.c_str());
        std::fflush(stdout);
    }

    bool speaks_;
    std::regex only_;
    double bytes_per_us_ = 0;
    std::vector<Line> lines_;
};

}  // namespace halosolve::bench
