// What one pass over a matrix's entries shows about how it will solve.
#pragma once

#include <limits>
#include <optional>

#include <halosolve/distribution/matrix.hpp>

namespace halosolve::cli {

// Relative differences up to this are taken for rounding.
inline constexpr double rounding = 1e-12;

// The least and the most of some numbers.
struct Extremes {
    double low = std::numeric_limits<double>::infinity(), high = 0;

    Extremes operator+(Extremes other) const { return {lesser(low, other.low), greater(high, other.high)}; }
    void take(double value) { *this = *this + Extremes{value, value}; }
};

// Some rows, and the first of them.
struct RowCount {
    GlobalIndex count = 0, first = 0;

    RowCount operator+(RowCount later) const { return {count + later.count, count > 0 ? first : later.first}; }
    void take(GlobalIndex row, bool counts) { *this = *this + RowCount{counts ? 1 : 0, row}; }
};

// Entries that are stored as 0 count only in the lengths of rows.
struct RowSurvey {
    Extremes lengths, scales;  // a row's scale is its largest magnitude, unless that is 0
    RowCount empty, non_finite, zero_diagonal, positive_diagonal, negative_diagonal;
    RowCount dominant;  // the diagonal entry outweighs the rest of its row, or equals it to rounding
    Offset off_diagonal = 0, positive_off_diagonal = 0, explicit_zeros = 0;
    GlobalIndex lower_bandwidth = 0, upper_bandwidth = 0;

    RowSurvey operator+(const RowSurvey& later) const;
};

// How far the part above the diagonal is from the mirror image of the part below, over the norm of the two together.
// Each is 0 to rounding or else an estimate, and at most the root of 2.
struct Asymmetry {
    double symmetric, hermitian, skew, pattern;
};

struct Survey : RowSurvey {
    std::optional<Asymmetry> asymmetry;  // of a square matrix with finite entries
    GlobalIndex rows = 0;
    bool complex_diagonal = false;

    // "symmetric", "hermitian", "skew-symmetric" or "general".
    std::string symmetry(bool complex) const;
    // "lower" or "upper" for a square matrix with entries on one side of its diagonal only.
    const char* lone_triangle() const;
};

// Collective.
template <class T>
Survey survey(const Matrix<T>& A);

// Where the entries lie: the matrix cut into at most `most` by `most` cells.
struct Sparsity {
    int height, width;
    std::vector<Offset> counts;  // of the entries in each cell, row after row
    GlobalIndex rows, columns;
    std::vector<GlobalIndex> row_starts, column_starts;  // of each rank but the first
};

// Collective.
template <class T>
Sparsity sparsity(const Matrix<T>& A, int most);

}  // namespace halosolve::cli
