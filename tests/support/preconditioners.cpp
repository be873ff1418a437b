#include "support/preconditioners.hpp"

namespace halosolve::test {

Square Square::identity(int size) {
    Square I(size);
    for (int i = 0; i < size; ++i) I(i, i) = 1;
    return I;
}

Square Square::operator*(const Square& other) const {
    Square product(n);
    for (int i = 0; i < n; ++i) {
        for (int k = 0; k < n; ++k) {
            for (int j = 0; j < n; ++j) product(i, j) += (*this)(i, k) * other(k, j);
        }
    }
    return product;
}

Square Square::adjoint() const {
    Square result(n);
    for (int e = 0; e < n * n; ++e) result(e % n, e / n) = std::conj(values[e]);
    return result;
}

Square Square::inverse() const {
    Square A = *this, X = identity(n);
    for (int k = 0; k < n; ++k) {
        int best = k;
        for (int i = k; i < n; ++i) best = std::abs(A(i, k)) > std::abs(A(best, k)) ? i : best;
        const Number pivot = A(best, k);
        for (Square* side : {&A, &X}) {
            for (int j = 0; j < n; ++j) std::swap((*side)(k, j), (*side)(best, j) /= pivot);
        }
        for (int i = 0; i < n; ++i) {
            const Number factor = i == k ? 0 : A(i, k);
            for (Square* side : {&A, &X}) {
                for (int j = 0; j < n; ++j) (*side)(i, j) -= factor * (*side)(k, j);
            }
        }
    }
    return X;
}

Square Square::part(const std::vector<int>& indices) const {
    Square result(static_cast<int>(indices.size()));
    for (int e = 0; e < result.n * result.n; ++e)
        result.values[e] = (*this)(indices[e / result.n], indices[e % result.n]);
    return result;
}

bool Square::positive_definite() const {
    Square A = *this;
    for (int k = 0; k < n; ++k) {
        if (!(A(k, k).real() > 0)) return false;
        for (int i = k + 1; i < n; ++i) {
            for (int j = k + 1; j < n; ++j) A(i, j) -= A(i, k) / A(k, k) * A(k, j);
        }
    }
    return true;
}

testing::AssertionResult close(const Square& actual, const Square& expected, double tolerance) {
    double largest = 0;
    for (const Number value : expected.values) largest = std::max(largest, std::abs(value));
    for (int e = 0; e < expected.n * expected.n; ++e) {
        if (std::abs(actual.values[e] - expected.values[e]) <= tolerance * largest) continue;
        return testing::AssertionFailure() << "entry (" << e / expected.n << ", " << e % expected.n << ") is "
                                           << actual.values[e] << ", not " << expected.values[e];
    }
    return testing::AssertionSuccess();
}

Square dominant(const Pattern& pattern, bool complex, bool hermitian, unsigned seed) {
    Square A(static_cast<int>(pattern.rows));
    const auto random = random_values<Complex<double>>(std::ssize(pattern.positions), seed);
    for (std::size_t e = 0; e < random.size(); ++e) {
        const auto i = static_cast<int>(pattern.positions[e].row), j = static_cast<int>(pattern.positions[e].column);
        A(i, j) = {random[e].re, complex ? random[e].im : 0};
        if (hermitian) A(j, i) = i == j ? A(i, i).real() : std::conj(A(i, j));
    }
    for (int i = 0; i < A.n; ++i) {
        double sum = 1;
        for (int j = 0; j < A.n; ++j) sum += std::abs(A(i, j));
        A(i, i) += sum;
    }
    return A;
}

Pattern random_pattern(int size, int per_row, unsigned seed) {
    std::mt19937 engine(seed);
    Pattern pattern{"random", size, size};
    for (int e = 0; e < size * per_row; ++e)
        pattern.positions.push_back({e / per_row, static_cast<int>(engine() % size)});
    return pattern;
}

}  // namespace halosolve::test
