#include "survey.hpp"

#include <algorithm>

#include <halosolve/io/gallery.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve::cli {
namespace {

using Z = Complex<double>;

// Compares the two triangles with no transpose and no exchange of entries, by a count sketch (Charikar, Chen and
// Farach-Colton). An entry and its mirror image hash to the same bucket and weight, so their sums are equal if they
// are, and the squared difference of the sums estimates theirs.
class TriangleSketch {
public:
    void add(GlobalIndex row, GlobalIndex column, Z value) {
        const auto mixed = static_cast<GlobalIndex>(hashed_uniform(lesser(row, column), 2) * 0x1p53);
        const double place = hashed_uniform(mixed + greater(row, column), 3) * buckets;
        const int bucket = static_cast<int>(place);
        // From -1.5 to -0.5 or 0.5 to 1.5; unequal, so that two differences do not cancel.
        const double centred = 2 * (place - bucket) - 1, weight = centred + std::copysign(0.5, centred);
        Sums& sums = sums_[2 * bucket + (row < column ? 1 : 0)];
        sums = sums + Sums{weight * value, weight};
    }

    Asymmetry finish(const Communicator& communicator) {
        communicator.sum(sums_.data(), static_cast<int>(sums_.size()), SumType::of<Sums>());
        const auto distance = [&](auto part, auto image) {
            double apart = 0, size = 0;
            for (int k = 0; k < buckets; ++k) {
                const Z below = sums_[2 * k].*part, above = sums_[2 * k + 1].*part;
                apart += squared(above - image(below));
                size += squared(above) + squared(below);
            }
            return size > 0 ? std::sqrt(apart / size) : 0;
        };
        const auto same = [](Z z) { return z; };
        return {distance(&Sums::values, same), distance(&Sums::values, [](Z z) { return conjugate(z); }),
                distance(&Sums::values, [](Z z) { return -z; }), distance(&Sums::pattern, same)};
    }

private:
    static constexpr int buckets = 2048;
    struct Sums {
        Z values = 0;
        double pattern = 0;
        Sums operator+(Sums other) const { return {values + other.values, pattern + other.pattern}; }
    };
    std::vector<Sums> sums_ = std::vector<Sums>(2 * buckets);
};

// Calls work(row, column, value) for this rank's entries that are neither 0 nor on the diagonal.
template <class T, class Work>
void for_each_off_diagonal(const HostRows<T>& rows, GlobalIndex first, Work work) {
    for (Offset i = 0; i + 1 < std::ssize(rows.offsets); ++i) {
        for (Offset e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) {
            if (rows.columns[e] != first + i && rows.values[e] != T{0})
                work(first + i, rows.columns[e], rows.values[e]);
        }
    }
}

template <class T>
Asymmetry measure_asymmetry(const HostRows<T>& rows, const Partition& partition) {
    const Communicator& communicator = partition.context().communicator();
    double largest = 0;  // keeps the squares in range
    for_each_off_diagonal(rows, partition.first(),
                          [&](auto, auto, T value) { largest = greater(largest, magnitude(value)); });
    largest = communicator.max(largest);
    TriangleSketch sketch;
    for_each_off_diagonal(rows, partition.first(),
                          [&](GlobalIndex i, GlobalIndex j, T value) { sketch.add(i, j, value / largest); });
    return sketch.finish(communicator);
}

template <class T>
void take_row(const HostRows<T>& rows, Index i, GlobalIndex row, bool square, Survey& found) {
    T diagonal = 0;
    double scale = 0, others = 0;
    for (Offset e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) {
        const T value = rows.values[e];
        const GlobalIndex column = rows.columns[e];
        scale = greater(scale, magnitude(value));
        if (value == T{0}) {
            ++found.explicit_zeros;
        } else if (column == row) {
            diagonal = value;
        } else {
            others += magnitude(value);
            ++found.off_diagonal;
            found.positive_off_diagonal += real_part(value) > 0 ? 1 : 0;
            found.lower_bandwidth = greater(found.lower_bandwidth, row - column);
            found.upper_bandwidth = greater(found.upper_bandwidth, column - row);
        }
    }
    const bool finite = std::all_of(rows.values.begin() + rows.offsets[i], rows.values.begin() + rows.offsets[i + 1],
                                    [](T value) { return is_finite(value); });
    found.lengths.take(static_cast<double>(rows.offsets[i + 1] - rows.offsets[i]));
    if (scale > 0 && finite) found.scales.take(scale);
    found.empty.take(row, scale == 0 && finite);
    found.non_finite.take(row, !finite);
    if (!square) return;
    found.zero_diagonal.take(row, diagonal == T{0});
    found.positive_diagonal.take(row, real_part(diagonal) > 0);
    found.negative_diagonal.take(row, real_part(diagonal) < 0);
    found.dominant.take(row, diagonal != T{0} && magnitude(diagonal) >= others * (1 - rounding));
    found.complex_diagonal |= std::fabs(imaginary_part(diagonal)) > rounding * magnitude(diagonal);
}

}  // namespace

RowSurvey RowSurvey::operator+(const RowSurvey& later) const {
    return {lengths + later.lengths,
            scales + later.scales,
            empty + later.empty,
            non_finite + later.non_finite,
            zero_diagonal + later.zero_diagonal,
            positive_diagonal + later.positive_diagonal,
            negative_diagonal + later.negative_diagonal,
            dominant + later.dominant,
            off_diagonal + later.off_diagonal,
            positive_off_diagonal + later.positive_off_diagonal,
            explicit_zeros + later.explicit_zeros,
            greater(lower_bandwidth, later.lower_bandwidth),
            greater(upper_bandwidth, later.upper_bandwidth)};
}

std::string Survey::symmetry(bool complex) const {
    if (!asymmetry) return "general";
    if (complex && asymmetry->hermitian <= rounding && !complex_diagonal) return "hermitian";
    if (asymmetry->symmetric <= rounding) return "symmetric";
    return asymmetry->skew <= rounding && zero_diagonal.count == rows ? "skew-symmetric" : "general";
}

const char* Survey::lone_triangle() const {
    if (!asymmetry || (lower_bandwidth > 0) == (upper_bandwidth > 0)) return nullptr;
    return lower_bandwidth > 0 ? "lower" : "upper";
}

template <class T>
Survey survey(const Matrix<T>& A) {
    const Communicator& communicator = A.context().communicator();
    const HostRows<T> rows = A.to_host();
    const bool square = A.rows().size() == A.columns().size();
    Survey found;
    found.rows = A.rows().size();
    for (Index i = 0; i < A.rows().local_size(); ++i) take_row(rows, i, A.rows().first() + i, square, found);
    static_cast<RowSurvey&>(found) = communicator.sum<RowSurvey>(found);
    found.complex_diagonal = communicator.sum(found.complex_diagonal ? 1 : 0) > 0;
    if (square && found.non_finite.count == 0) found.asymmetry = measure_asymmetry(rows, A.rows());
    return found;
}

template <class T>
Sparsity sparsity(const Matrix<T>& A, int most) {
    const GlobalIndex height = A.rows().size(), width = A.columns().size();
    const auto cells = [&](GlobalIndex size) { return static_cast<int>(std::clamp<GlobalIndex>(size, 1, most)); };
    Sparsity picture{cells(height), cells(width), {}, height, width, {}, {}};
    picture.counts.resize(picture.height * picture.width);
    const HostRows<T> rows = A.to_host();
    for (Index i = 0; i < A.rows().local_size(); ++i) {
        Offset* line = &picture.counts[(A.rows().first() + i) * picture.height / height * picture.width];
        for (Offset e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) ++line[rows.columns[e] * picture.width / width];
    }
    A.context().communicator().sum(picture.counts.data(), picture.height * picture.width, SumType::of<Offset>());
    for (int rank = 1; rank < A.context().ranks(); ++rank) {
        picture.row_starts.push_back(A.rows().first(rank));
        picture.column_starts.push_back(A.columns().first(rank));
    }
    return picture;
}

#define INSTANTIATE(T)                           \
    template Survey survey<T>(const Matrix<T>&); \
    template Sparsity sparsity<T>(const Matrix<T>&, int);
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve::cli
