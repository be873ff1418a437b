#include "survey_text.hpp"

#include <fmt/ranges.h>

namespace halosolve::cli {
namespace {

std::string rows_from(RowCount rows) {
    if (rows.count == 1) return fmt::format("row {} (counting from 0)", rows.first);
    return fmt::format("{} rows, the first being row {} (counting from 0)", rows.count, rows.first);
}

void add_symmetry(const Survey& found, bool complex, Outcome& outcome) {
    const std::string symmetry = found.symmetry(complex);
    const char* triangle = found.lone_triangle();
    if (!found.asymmetry) {
        outcome.record.add({{"symmetry", symmetry},
                            {"asymmetry", nullptr},
                            {"symmetric_pattern", nullptr},
                            {"lone_triangle", nullptr}});
        return;
    }
    const double distance = lesser(found.asymmetry->symmetric, found.asymmetry->hermitian);
    const bool pattern = found.asymmetry->pattern <= rounding;
    outcome.record.add({{"symmetry", symmetry},
                        {"asymmetry", distance},
                        {"symmetric_pattern", pattern},
                        {"lone_triangle", triangle ? Record::Value(triangle) : nullptr}});
    if (triangle) {
        outcome.text +=
            line("symmetry",
                 fmt::format("only the {} triangle has entries; it may be half of a symmetric matrix", triangle));
        outcome.text += line("", "solve will ask for --triangle symmetric, hermitian, skew or as-is");
    } else if (symmetry != "general") {
        outcome.text +=
            line("symmetry", symmetry == "symmetric" && complex ? "symmetric, but not Hermitian" : symmetry);
    } else if (distance <= rounding) {
        outcome.text += line("symmetry", "Hermitian but for its complex diagonal");
    } else {
        outcome.text +=
            line("symmetry",
                 fmt::format("none: the triangles differ by about {:.2g} of their norm; the pattern is {}symmetric",
                             distance, pattern ? "" : "not "));
    }
}

void add_signs(const Survey& found, Outcome& outcome) {
    const GlobalIndex positive = found.positive_diagonal.count, negative = found.negative_diagonal.count;
    const char* sign = positive > 0 ? (negative > 0 ? "mixed" : "positive") : (negative > 0 ? "negative" : "none");
    outcome.record.add({{"diagonal_sign", sign},
                        {"zero_diagonals", found.zero_diagonal.count},
                        {"dominant_rows", found.dominant.count},
                        {"positive_off_diagonals", found.positive_off_diagonal}});
    std::vector<std::string> parts;
    for (const auto& [count, word] : {std::pair{positive, "positive"}, {negative, "negative"}}) {
        if (count > 0)
            parts.push_back(count == found.rows ? fmt::format("all {}", word) : fmt::format("{} {}", count, word));
    }
    if (found.zero_diagonal.count > 0) parts.push_back("ZERO or missing in " + rows_from(found.zero_diagonal));
    parts.push_back(found.dominant.count == found.rows ? "dominant in every row"
                                                       : "dominant in " + counted(found.dominant.count, "row"));
    outcome.text += line("diagonal", fmt::format("{}", fmt::join(parts, "; ")));
    if (found.off_diagonal == 0) return;
    outcome.text += line(
        "", fmt::format("{} of the {} entries off it are positive", found.positive_off_diagonal, found.off_diagonal));
}

void add_rows(const Survey& found, Offset nonzeros, Outcome& outcome) {
    const auto shortest = static_cast<Offset>(lesser(found.lengths.low, found.lengths.high));
    const auto longest = static_cast<Offset>(found.lengths.high);
    const double mean = static_cast<double>(nonzeros) / static_cast<double>(greater<GlobalIndex>(found.rows, 1));
    outcome.record.add({{"row_length_min", shortest},
                        {"row_length_mean", mean},
                        {"row_length_max", longest},
                        {"empty_rows", found.empty.count},
                        {"non_finite_rows", found.non_finite.count},
                        {"explicit_zeros", found.explicit_zeros}});
    std::string text = fmt::format("{} to {} entries, {:.1f} on average", shortest, longest, mean);
    if (found.explicit_zeros > 0) text += "; " + counted(found.explicit_zeros, "stored zero");
    outcome.text += line("rows", text);
    if (found.empty.count > 0) outcome.text += line("", "NOTHING in " + rows_from(found.empty));
    if (found.non_finite.count > 0) outcome.text += line("", "NaN or Inf in " + rows_from(found.non_finite));
}

void add_scaling(Extremes scales, Outcome& outcome) {
    scales.low = lesser(scales.low, scales.high);
    outcome.record.add({{"row_scale_min", scales.low}, {"row_scale_max", scales.high}});
    if (scales.high == 0) return;
    outcome.text +=
        line("scaling", fmt::format("the rows' largest magnitudes run from {:.3g} to {:.3g}, a ratio of {:.3g}",
                                    scales.low, scales.high, scales.high / scales.low));
}

}  // namespace

void add_survey(const Survey& found, Offset nonzeros, bool square, bool complex, Outcome& outcome) {
    add_symmetry(found, complex, outcome);
    if (square && found.rows > 0) add_signs(found, outcome);
    add_scaling(found.scales, outcome);
    add_rows(found, nonzeros, outcome);
    outcome.record.add({{"lower_bandwidth", found.lower_bandwidth}, {"upper_bandwidth", found.upper_bandwidth}});
    outcome.text +=
        line("bandwidth", fmt::format("{} below the diagonal, {} above", found.lower_bandwidth, found.upper_bandwidth));
}

}  // namespace halosolve::cli
