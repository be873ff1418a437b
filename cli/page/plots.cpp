#include "plots.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "markup.hpp"

namespace halosolve::cli {
namespace {

std::string segment(const char* style, double x1, double y1, double x2, double y2) {
    return fmt::format(R"(<line class="{}" x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}"/>)", style, x1, y1, x2, y2);
}

std::string label(double x, double y, const char* anchor, const std::string& text) {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, html_text(text));
}

// 1, 2 or 5 times a power of ten, such that `length` has at most `most` steps.
Offset round_step(Offset length, int most) {
    for (Offset power = 1;; power *= 10) {
        for (const Offset step : {power, 2 * power, 5 * power}) {
            if (length <= step * most) return step;
        }
    }
}

bool has_logarithm(double residual) { return residual > 0 && std::isfinite(residual); }

// The iterations to draw. Of a long history, the lowest and highest of each stretch keep the curve's outline.
std::vector<Offset> thinned(const std::vector<double>& history) {
    constexpr Offset stretches = 600;
    const Offset count = std::ssize(history), stretch = ceil_div(count, stretches);
    std::vector<Offset> kept{0, count - 1};
    for (Offset first = 0; first < count; first += stretch) {
        const auto [low, high] =
            std::minmax_element(history.begin() + first, history.begin() + lesser(count, first + stretch));
        kept.insert(kept.end(), {low - history.begin(), high - history.begin()});
    }
    std::ranges::sort(kept);
    kept.erase(std::unique(kept.begin(), kept.end()), kept.end());
    return kept;
}

class ConvergenceAxes {
public:
    static constexpr double width = 560, height = 400, left = 52, right = 540, top = 14, bottom = 356;

    ConvergenceAxes(const Report& report, double tolerance)
        : last_(greater<Offset>(std::ssize(report.history) - 1, 1)) {
        for (const double residual : report.history) cover(residual);
        cover(report.residual);
        cover(tolerance);
    }

    double x(Offset iteration) const {
        return left + (right - left) * static_cast<double>(iteration) / static_cast<double>(last_);
    }
    // A residual of 0 lies on the floor.
    double y(double residual) const { return residual > 0 ? at_power(std::log10(residual)) : bottom; }

    std::string grid() const {
        std::string svg;
        const Offset decades = round_step(highest_ - lowest_, 10), iterations = round_step(last_, 6);
        for (Offset power = highest_; power >= lowest_; --power) {
            if (power % decades != 0) continue;
            const double at = at_power(static_cast<double>(power));
            svg += segment("grid", left, at, right, at) +
                   label(left - 6, at + 4, "end", power == 0 ? "1" : fmt::format("1e{}", power));
        }
        for (Offset iteration = 0; iteration <= last_; iteration += iterations) {
            svg += segment("grid", x(iteration), top, x(iteration), bottom) +
                   label(x(iteration), bottom + 17, "middle", std::to_string(iteration));
        }
        return svg + label((left + right) / 2, height - 6, "middle", "iteration");
    }

private:
    void cover(double residual) {
        if (!has_logarithm(residual)) return;
        lowest_ = lesser(lowest_, static_cast<Offset>(std::ceil(std::log10(residual))) - 1);
        highest_ = greater(highest_, static_cast<Offset>(std::ceil(std::log10(residual))));
    }
    double at_power(double power) const {
        return bottom -
               (bottom - top) * (power - static_cast<double>(lowest_)) / static_cast<double>(highest_ - lowest_);
    }

    Offset last_, lowest_ = -1, highest_ = 0;
};

// Darker by the logarithm of the count, so that a lone entry shows beside a full diagonal. Equal neighbours are merged.
std::string shaded_cells(const Sparsity& picture) {
    constexpr int shades = 6;
    const double most = static_cast<double>(std::ranges::max(picture.counts));
    const auto shade_at = [&](int i, int j) {
        const auto count = static_cast<double>(picture.counts[i * picture.width + j]);
        return count == 0 ? -1 : static_cast<int>((shades - 1) * (std::log(2 * count) / std::log(2 * most)));
    };
    std::vector<std::string> paths(shades);
    for (int i = 0; i < picture.height; ++i) {
        for (int j = 0, end = 0; j < picture.width; j = end) {
            const int shade = shade_at(i, j);
            while (end < picture.width && shade_at(i, end) == shade) ++end;
            if (shade >= 0) paths[shade] += fmt::format("M{0} {1}h{2}v1h-{2}z", j, i, end - j);
        }
    }
    std::string svg;
    for (int shade = 0; shade < shades; ++shade) {
        if (paths[shade].empty()) continue;
        svg += fmt::format(R"(<path class="cells" fill-opacity="{:.2f}" d="{}"/>)", 0.3 + 0.7 * shade / (shades - 1),
                           paths[shade]);
    }
    return svg;
}

}  // namespace

std::string convergence_plot(const Report& report, double tolerance) {
    using Axes = ConvergenceAxes;
    const Axes axes(report, tolerance);
    std::string svg = axes.grid();
    if (tolerance > 0) {
        const double y = axes.y(tolerance);
        svg += segment("mark", Axes::left, y, Axes::right, y) + label(Axes::left + 6, y - 5, "start", "rtol");
    }
    const Offset last = greater<Offset>(std::ssize(report.history) - 1, 0);
    Offset begun = 0;
    int later = 0;
    for (const AttemptReport& attempt : report.attempts) {
        if (begun > 0 && attempt.iterations > 0) {
            const double x = axes.x(lesser(begun, last));
            const bool on_left = x < (Axes::left + Axes::right) / 2;
            svg += segment("mark", x, Axes::top, x, Axes::bottom) +
                   label(x + (on_left ? 5 : -5), Axes::top + 14 * ++later, on_left ? "start" : "end",
                         attempt.method + " + " + attempt.precond);
        }
        begun += attempt.iterations;
    }
    std::string points;
    for (const Offset k : report.history.empty() ? std::vector<Offset>() : thinned(report.history)) {
        if (std::isfinite(report.history[k]))
            points += fmt::format("{:.1f},{:.1f} ", axes.x(k), axes.y(report.history[k]));
    }
    svg += fmt::format(R"(<polyline class="curve" points="{}"/>)", points);
    if (std::isfinite(report.residual)) {
        svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="4"/>)", axes.x(last), axes.y(report.residual));
    }
    return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="The residual at each iteration">{}</svg>)",
                       Axes::width, Axes::height, svg);
}

std::string sparsity_plot(const Sparsity& picture) {
    // The shape is kept, short of a sliver.
    constexpr double side = 400, least_side = 40;
    const auto rows = static_cast<double>(greater<GlobalIndex>(picture.rows, 1));
    const auto columns = static_cast<double>(greater<GlobalIndex>(picture.columns, 1));
    const double height = std::clamp(side * rows / columns, least_side, side),
                 width = std::clamp(side * columns / rows, least_side, side);
    std::string svg =
        fmt::format(R"svg(<rect width="{:.1f}" height="{:.1f}"/><g transform="scale({:.5f} {:.5f})">{}</g>)svg", width,
                    height, width / picture.width, height / picture.height, shaded_cells(picture));
    // Many ranks' lines would hide the matrix.
    const std::size_t every = picture.row_starts.size() / most_boundaries + 1;
    for (std::size_t k = every - 1; k < picture.row_starts.size(); k += every) {
        const double y = height * static_cast<double>(picture.row_starts[k]) / rows;
        const double x = width * static_cast<double>(picture.column_starts[k]) / columns;
        svg += segment("rank", 0, y, width, y) + segment("rank", x, 0, x, height);
    }
    return fmt::format(
        R"(<svg viewBox="-1 -1 {} {:.1f}" role="img" aria-label="Where the matrix has entries">{}</svg>)", side + 2,
        height + 2, svg);
}

}  // namespace halosolve::cli
