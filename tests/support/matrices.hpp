// Test matrices as plain lists of entries, and reference arithmetic on them in long double.
#pragma once

#include <complex>
#include <string>
#include <unordered_map>
#include <vector>

#include <halosolve/distribution/matrix.hpp>

#include "support/support.hpp"

namespace halosolve::test {

using Exact = std::complex<long double>;

template <class T>
Exact exact(T value) {
    return Exact(real_part(value), imaginary_part(value));
}

struct Position {
    GlobalIndex row, column;
};

// A whole pattern, the same on every rank. Positions are in any order, and may repeat.
struct Pattern {
    std::string name;
    GlobalIndex rows, columns;
    std::vector<Position> positions{};
};

// Between them these reach every layout, every kind of slice, and every special case of assembly.
const std::vector<Pattern>& patterns();
const Pattern& pattern_named(const std::string& name);
// The 5-point stencil on an nx by ny grid, in canonical order.
Pattern grid_pattern(int nx, int ny);

// Equal runs, then runs that leave the first, a middle, the last, or all but one rank empty.
std::vector<Partition> partitions(GlobalIndex size);

template <class T>
std::vector<T> owned_part(const Partition& partition, const std::vector<T>& whole) {
    std::vector<T> part;
    part.reserve(partition.local_size());
    for (const GlobalIndex index : partition.indices().to_host()) part.push_back(whole[index]);
    return part;
}

template <class T>
Vector<T> distribute(const Partition& partition, const std::vector<T>& whole) {
    return Vector<T>(partition, owned_part(partition, whole));
}

// The whole vector, on every rank.
template <class T>
std::vector<T> collect(const Vector<T>& x) {
    std::vector<T> whole(x.partition().size(), T{});
    const std::vector<T> mine = x.to_host();
    const std::vector<GlobalIndex> indices = x.partition().indices().to_host();
    for (std::size_t i = 0; i < mine.size(); ++i) whole[indices[i]] = mine[i];
    x.partition().context().communicator().sum(whole.data(), static_cast<int>(whole.size()), SumType::of<T>());
    return whole;
}

// This rank's rows, each in the pattern's order.
template <class T>
HostRows<T> owned_rows(const Partition& rows, const Pattern& pattern, const std::vector<T>& values) {
    std::vector<std::vector<std::size_t>> in_row(rows.local_size());
    std::unordered_map<GlobalIndex, Index> places;
    if (!rows.in_order()) {
        for (const GlobalIndex index : rows.indices().to_host())
            places.emplace(index, static_cast<Index>(places.size()));
    }
    for (std::size_t e = 0; e < values.size(); ++e) {
        const GlobalIndex row = pattern.positions[e].row;
        if (rows.in_order() && row >= rows.first() && row < rows.last()) in_row[row - rows.first()].push_back(e);
        if (const auto found = places.find(row); found != places.end()) in_row[found->second].push_back(e);
    }
    HostRows<T> result;
    for (const auto& entries : in_row) {
        for (const std::size_t e : entries) {
            result.columns.push_back(pattern.positions[e].column);
            result.values.push_back(values[e]);
        }
        result.offsets.push_back(std::ssize(result.values));
    }
    return result;
}

template <class T>
Matrix<T> make_matrix(const Partition& rows, const Pattern& pattern, const std::vector<T>& values,
                      Format format = Format::automatic) {
    const Partition columns =
        pattern.rows == pattern.columns ? rows : Partition::equal(rows.context(), pattern.columns);
    return Matrix<T>(rows, columns, owned_rows(rows, pattern, values), format);
}

// A x, and |A| |x| to scale the comparison with.
struct Product {
    std::vector<Exact> value;
    std::vector<long double> scale;
};

template <class T>
Product reference_product(const Pattern& pattern, const std::vector<T>& values, const std::vector<T>& x) {
    Product y{std::vector<Exact>(pattern.rows), std::vector<long double>(pattern.rows)};
    for (std::size_t e = 0; e < values.size(); ++e) {
        const auto [row, column] = pattern.positions[e];
        const Exact term = exact(values[e]) * exact(x[column]);
        y.value[row] += term;
        y.scale[row] += std::abs(term.real()) + std::abs(term.imag());
    }
    return y;
}

template <class T>
testing::AssertionResult matches(const Vector<T>& y, const Product& expected) {
    const std::vector<T> mine = y.to_host();
    const std::vector<GlobalIndex> indices = y.partition().indices().to_host();
    for (std::size_t i = 0; i < mine.size(); ++i) {
        const GlobalIndex row = indices[i];
        const long double allowed = 16 * std::numeric_limits<Real<T>>::epsilon() * expected.scale[row];
        if (!(std::norm(exact(mine[i]) - expected.value[row]) <= allowed * allowed)) {
            return testing::AssertionFailure() << "row " << row << " is " << mine[i] << ", not " << expected.value[row];
        }
    }
    return testing::AssertionSuccess();
}

}  // namespace halosolve::test
