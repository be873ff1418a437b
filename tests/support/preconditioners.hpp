// Dense references for preconditioners, and a way to see the matrix that one applies.
#pragma once

#include <halosolve/solvers/preconditioner.hpp>

#include "support/matrices.hpp"

namespace halosolve::test {

using Number = std::complex<double>;

// A small square matrix, the same on every rank.
struct Square {
    explicit Square(int size) : n(size), values(static_cast<std::size_t>(size) * size) {}
    static Square identity(int size);

    Number& operator()(int i, int j) { return values[i * n + j]; }
    Number operator()(int i, int j) const { return values[i * n + j]; }
    Square operator*(const Square& other) const;
    Square adjoint() const;
    Square inverse() const;
    Square part(const std::vector<int>& indices) const;
    bool positive_definite() const;

    int n;
    std::vector<Number> values;
};

// Whether they differ by at most `tolerance` times the largest entry of `expected`.
testing::AssertionResult close(const Square& actual, const Square& expected, double tolerance);

// Seeded values on a pattern, with a diagonal that dominates.
Square dominant(const Pattern& pattern, bool complex, bool hermitian, unsigned seed);
// `per_row` random entries in each row, and so no symmetry.
Pattern random_pattern(int size, int per_row, unsigned seed);

template <class T>
inline constexpr double tolerance = 2000 * std::numeric_limits<Real<T>>::epsilon();

// Stores the entries that are not zero.
template <class T>
HostRows<T> sparse_rows(const Partition& rows, const Square& A) {
    HostRows<T> mine;
    for (auto i = static_cast<int>(rows.first()); i < rows.last(); ++i) {
        for (int j = 0; j < A.n; ++j) {
            if (A(i, j) == 0.0) continue;
            mine.columns.push_back(j);
            T& value = mine.values.emplace_back(static_cast<Real<T>>(A(i, j).real()));
            if constexpr (is_complex<T>) value.im = static_cast<Real<T>>(A(i, j).imag());
        }
        mine.offsets.push_back(std::ssize(mine.values));
    }
    return mine;
}

// M⁻¹, a column at a time. What apply() does not write shows as NaN.
template <class T>
Square applied(Operator<T>& M, const Partition& rows) {
    Square result(static_cast<int>(rows.size()));
    const std::vector<T> poison(result.n, std::numeric_limits<Real<T>>::quiet_NaN());
    for (int j = 0; j < result.n; ++j) {
        std::vector<T> unit(result.n, T{});
        unit[j] = T{1};
        Vector<T> z = distribute(rows, poison);
        M.apply(distribute(rows, unit), z);
        auto i = static_cast<int>(rows.first());
        for (const T value : z.to_host()) result(i++, j) = {real_part(value), imaginary_part(value)};
    }
    rows.context().communicator().sum(result.values.data(), result.n * result.n, SumType::of<Number>());
    return result;
}

template <class T>
Square applied(const std::string& name, const Partition& rows, const Square& dense, const Options& options = {},
               bool hermitian = false) {
    const Matrix<T> A(rows, sparse_rows<T>(rows, dense));
    return applied(*make_preconditioner<T>(name, {A, options, hermitian}), rows);
}

}  // namespace halosolve::test
