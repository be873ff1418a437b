// Blocks, elements, triangles, indices from 1, and eliminated rows.
#include <halosolve/halosolve.hpp>

#include "support/files.hpp"
#include "support/systems.hpp"

namespace halosolve::test {
namespace {

using Z = Complex<double>;

// Small integers, whose sums are exact in any order.
template <class T = double>
std::vector<T> whole_values(Offset count, unsigned seed) {
    std::vector<T> values = random_values<T>(count, seed);
    for (Real<T>& part : std::span(reinterpret_cast<Real<T>*>(values.data()), count * (is_complex<T> ? 2 : 1)))
        part = std::round(9 * part);
    return values;
}

// Runs of `length` are dealt out to the ranks in turn.
template <class T>
std::vector<T> dealt(const std::vector<T>& all, std::size_t length = 1) {
    std::vector<T> mine;
    for (std::size_t e = 0; e < all.size(); ++e) {
        if (static_cast<int>(e / length) % context().ranks() == context().rank()) mine.push_back(all[e]);
    }
    return mine;
}

template <class T>
Buffer<T> on_device(const std::vector<T>& host) {
    return Buffer<T>(stream(), host);
}

template <class I>
std::vector<I> plus(int base, const std::vector<GlobalIndex>& indices) {
    std::vector<I> shifted(indices.size());
    std::ranges::transform(indices, shifted.begin(), [&](GlobalIndex i) { return static_cast<I>(i + base); });
    return shifted;
}

template <class T>
std::vector<T> summed(const Pattern& pattern, const std::vector<T>& values) {
    std::vector<T> all(pattern.rows * pattern.columns, T{0});
    for (std::size_t e = 0; e < values.size(); ++e) {
        const auto [i, j] = pattern.positions[e];
        if (i >= 0 && j >= 0) all[i * pattern.columns + j] += values[e];
    }
    return all;
}

// Unsorted, with duplicates.
Pattern random_pattern(GlobalIndex n, Offset count, Stored stored = Stored::all) {
    Pattern pattern{"", n, n};
    std::mt19937 engine(7);
    while (std::ssize(pattern.positions) < count) {
        const GlobalIndex i = engine() % n, j = engine() % n;
        if (stored == Stored::all || (stored == Stored::lower ? j <= i : j >= i)) pattern.positions.push_back({i, j});
    }
    return pattern;
}

std::pair<std::vector<GlobalIndex>, std::vector<GlobalIndex>> dealt_indices(const Pattern& pattern) {
    std::pair<std::vector<GlobalIndex>, std::vector<GlobalIndex>> indices;
    for (const auto [row, column] : dealt(pattern.positions)) {
        indices.first.push_back(row);
        indices.second.push_back(column);
    }
    return indices;
}

TEST(EntryForms, IndicesMayCountFromOne) {
    const Pattern pattern = random_pattern(40, 300);
    const auto values = whole_values(300, 1);
    const auto [i, j] = dealt_indices(pattern);
    for (const Partition& rows : partitions(pattern.rows)) {
        const HostRows<double> mine = owned_rows(rows, pattern, values);
        const Matrix<double> A(
            rows,
            CsrRows<double>{
                on_device(plus<Index>(1, mine.offsets)), plus<GlobalIndex>(1, mine.columns), mine.values, {.base = 1}});
        EXPECT_EQ(dense(A), summed(pattern, values));
        const Matrix<double> B(
            rows, Triplets<double>{plus<Index>(1, i), on_device(plus<Index>(1, j)), dealt(values), {.base = 1}});
        EXPECT_EQ(dense(B), summed(pattern, values));
    }
}

TEST(EntryForms, ATriangleStandsForASymmetricOrHermitianMatrix) {
    for (const Stored stored : {Stored::lower, Stored::upper}) {
        const Pattern pattern = random_pattern(50, 9000, stored);  // enough to pass through the staging in pieces
        const auto [i, j] = dealt_indices(pattern);
        for (const bool hermitian : {false, true}) {
            const auto expected = [&](const std::vector<Z>& values) {
                std::vector<Z> all = summed(pattern, values);
                for (const auto [row, column] : pattern.positions) {
                    const Z given = all[row * 50 + column];
                    if (row != column) all[column * 50 + row] = hermitian ? conjugate(given) : given;
                }
                return all;
            };
            const Convention convention{.stored = stored, .hermitian = hermitian};
            const auto values = whole_values<Z>(9000, 1), later = whole_values<Z>(9000, 2);
            for (const Partition& rows : partitions(pattern.rows)) {
                const HostRows<Z> mine = owned_rows(rows, pattern, values);
                Matrix<Z> A(rows, CsrRows<Z>{mine.offsets, mine.columns, mine.values, convention});
                EXPECT_EQ(dense(A), expected(values));
                A.update_values(on_device(owned_rows(rows, pattern, later).values));
                EXPECT_EQ(dense(A), expected(later));
                const Matrix<Z> B(rows, Triplets<Z>{on_device(i), on_device(j), dealt(values), convention});
                EXPECT_EQ(dense(B), expected(values));
            }
        }
    }
}

TEST(EntryForms, ATriangleNeedsNoDiagonal) {
    const std::vector<GlobalIndex> i{1, 2}, j{0, 1};
    for (const Partition& rows : partitions(3)) {
        const Matrix<double> A(rows,
                               Triplets<double>{dealt(i), dealt(j), dealt<double>({5, 7}), {.stored = Stored::lower}});
        EXPECT_THAT(dense(A), testing::ElementsAre(0, 5, 0, 5, 0, 7, 0, 7, 0));
    }
}

TEST(EntryForms, BlockRowsInEitherOrderWholeOrAsATriangle) {
    constexpr int size = 3, nodes = 17, blocks = 90;
    for (const Stored stored : {Stored::all, Stored::upper, Stored::lower}) {
        const Pattern of_blocks = random_pattern(nodes, blocks, stored);
        std::vector<GlobalIndex> numbers(blocks);
        std::iota(numbers.begin(), numbers.end(), 0);
        for (const bool column_major : {false, true}) {
            const auto values = whole_values(blocks * size * size, 3);
            std::vector<double> expected(nodes * size * nodes * size);
            for (int e = 0; e < std::ssize(values); ++e) {
                const int slow = e / size % size, fast = e % size;
                const Position block = of_blocks.positions[e / (size * size)];
                const GlobalIndex i = block.row * size + (column_major ? fast : slow),
                                  j = block.column * size + (column_major ? slow : fast);
                if (stored == Stored::upper ? j < i : stored == Stored::lower && j > i) continue;
                expected[i * nodes * size + j] += values[e];
                if (stored != Stored::all && i != j) expected[j * nodes * size + i] += values[e];
            }
            for (const Partition& block_rows : partitions(nodes)) {
                const HostRows<GlobalIndex> mine = owned_rows(block_rows, of_blocks, numbers);
                std::vector<double> given;
                for (const GlobalIndex block : mine.values)
                    given.insert(given.end(), &values[block * size * size], &values[block * size * size] + size * size);
                const Partition rows = Partition::from_local_size(context(), block_rows.local_size() * size);
                Matrix<double> A(rows,
                                 BlockCsrRows<double>{size,
                                                      plus<Index>(1, mine.offsets),
                                                      on_device(plus<Index>(1, mine.columns)),
                                                      std::vector<double>(given.size()),
                                                      {.base = 1, .stored = stored, .column_major = column_major}});
                A.update_values(on_device(given));
                EXPECT_EQ(dense(A), expected);
            }
        }
    }
}

TEST(EntryForms, ElementsAreSummedAndSkipIndicesBelowTheBase) {
    constexpr int size = 4, count = 700, n = 60;
    for (const int skipped : {0, 9}) {
        std::mt19937 engine(5);
        std::vector<GlobalIndex> indices(size * count);
        for (GlobalIndex& index : indices) index = static_cast<GlobalIndex>(engine() % (n + skipped)) - skipped;
        for (const int base : {0, 1}) {
            const bool column_major = base == 1;
            Pattern pattern{"", n, n};
            for (int e = 0; e < count * size * size; ++e) {
                const GlobalIndex slow = indices[e / size], fast = indices[e / (size * size) * size + e % size];
                pattern.positions.push_back(column_major ? Position{fast, slow} : Position{slow, fast});
            }
            const auto values = whole_values(count * size * size, 1), later = whole_values(count * size * size, 2);
            for (const Partition& rows : partitions(n)) {
                Matrix<double> A(rows, Elements<double>{size,
                                                        on_device(plus<Index>(base, dealt(indices, size))),
                                                        dealt(values, size * size),
                                                        {.base = base, .column_major = column_major}});
                EXPECT_EQ(dense(A), summed(pattern, values));
                A.update_values(on_device(dealt(later, size * size)));
                EXPECT_EQ(dense(A), summed(pattern, later));
            }
        }
    }
}

TEST(EntryForms, ARankMaySkipAllOfItsElements) {
    const Partition rows = Partition::from_local_size(context(), 1);
    const bool last = context().rank() == context().ranks() - 1;
    const std::vector<Index> indices{last ? 0 : -1, -1};
    const Matrix<double> A(rows, Elements<double>{2, indices, std::vector{last ? 5.0 : 1.0, 2.0, 3.0, 4.0}});
    EXPECT_EQ(A.nonzeros(), 1);
    EXPECT_EQ(dense(A)[0], 5);
}

TEST(EntryForms, OneRanksMistakeIsNamedInItsOwnNumbering) {
    const Partition rows = Partition::from_local_size(context(), 2);
    const bool culprit = context().rank() == context().ranks() - 1;
    const GlobalIndex n = rows.size(), first = rows.first();
    using I = std::vector<GlobalIndex>;
    using V = std::vector<double>;
    const auto refuses = [&](auto good, auto bad, const std::string& words) {
        EXPECT_THAT([&] { Matrix<double>(rows, culprit ? bad : good); }, fails_with(words));
    };
    const auto text = [](GlobalIndex i) { return std::to_string(i); };
    const I offsets{1, 2, 3}, diagonal{first + 1, first + 2};
    const V two(2, 1), four(4, 1);
    const Convention one{.base = 1}, lower{.base = 1, .stored = Stored::lower};
    using Csr = CsrRows<double>;
    const Csr csr{offsets, diagonal, two, one}, half{offsets, diagonal, two, lower};
    refuses(
        csr, Csr{offsets, I{n - 1, 0}, two, one},
        "row " + text(n) + " has an entry in column 0, but the matrix has " + text(n) + " columns, numbered from 1");
    refuses(csr, Csr{I{0, 1, 2}, diagonal, two, one}, "start at 0, not at 1");
    refuses(half, Csr{offsets, I{n, n}, two, lower},
            "row " + text(n - 1) + " has an entry in column " + text(n) + ", but only the lower");
    refuses(half, Csr{offsets, I{1, INT64_MIN}, two, lower}, "column " + text(INT64_MIN));
    if (context().ranks() > 1) refuses(csr, half, "differ in the stored triangle");
    const Csr from_two{offsets, diagonal, two, {.base = 2}}, no_triangle{offsets, diagonal, two, {.hermitian = true}};
    refuses(from_two, from_two, "from 0 or 1, not 2");
    refuses(no_triangle, no_triangle, "need a stored triangle");
    refuses(Triplets<double>{diagonal, diagonal, two, lower}, Triplets<double>{I{1, n + 1}, I{1, 1}, two, lower},
            "entry 2 is in row " + text(n + 1));

    using E = Elements<double>;
    const E element{2, diagonal, four, one};
    refuses(element, E{2, I{1, n + 1}, four, one}, "element 1 has the index " + text(n + 1));
    refuses(element, E{2, diagonal, two, one}, "1 elements of 2 x 2 were given, but 2 values");
    refuses(element, E{2, offsets, four, one}, "3 indices do not make whole elements");
    refuses(E{0, diagonal, four}, E{0, diagonal, four}, "cannot have 0 rows");
    refuses(E{2, diagonal, four, lower}, E{2, diagonal, four, lower}, "given whole");

    using B = BlockCsrRows<double>;
    const I one_block{0, 1}, column{first / 2};
    refuses(B{2, one_block, column, four}, B{2, one_block, I{n / 2}, four},
            "has an entry in block column " + text(n / 2));
    refuses(B{2, one_block, column, four}, B{2, one_block, column, two}, "1 blocks of 2 x 2 were given, but 2 values");
    refuses(B{2, one_block, column, four}, B{2, I{0, 1, 1}, column, four}, "1 block rows need 2 offsets");
    refuses(B{3, one_block, column, V(9)}, B{3, one_block, column, V(9)}, "whole blocks of 3");
}

// ---- Elimination

bool is_fixed(GlobalIndex row) { return row % 7 == 3; }

TEST(Elimination, GivesTheSystemWithTheFixedValuesMovedToTheRight) {
    System<Z> system = convection<Z>(9, 7);
    const GlobalIndex n = system.pattern.rows;
    const std::vector<Z> boundary = random_values<Z>(n, 4);
    std::vector<GlobalIndex> fixed;
    for (GlobalIndex i = 0; i < 2 * n; ++i) {
        if (is_fixed(i % n)) fixed.push_back(i % n + 1);  // twice each, and on any rank
    }
    const auto [i, j] = dealt_indices(system.pattern);
    for (const Partition& rows : partitions(n)) {
        Matrix<Z> A(rows, Triplets<Z>{i, j, dealt(system.values)});
        A.eliminate(on_device(dealt(fixed)), 1);
        for (int step = 0; step < 3; ++step) {
            if (step == 2) A = A.converted(Format::ell);
            if (step > 0) {
                system.with(
                    [&](GlobalIndex row, GlobalIndex column, Z a) { return row == 3 && column == 3 ? Z(0) : a * 1.5; });
                A.update_values(dealt(system.values));
            }
            std::vector<Z> matrix = summed(system.pattern, system.values), rhs = system.b, x = boundary;
            for (const auto [row, column] : system.pattern.positions) {
                Z& a = matrix[row * n + column];
                if (row == column && is_fixed(row)) rhs[row] = (a = a == Z(0) ? Z(1) : a) * boundary[row];
                if (!is_fixed(row) && is_fixed(column)) rhs[row] -= a * boundary[column];
                if (row != column && (is_fixed(row) || is_fixed(column))) a = 0;
                if (!is_fixed(row)) x[row] = NAN;  // never read
            }
            EXPECT_EQ(dense(A), matrix);
            Vector<Z> b = distribute(rows, system.b);
            A.lift(distribute(rows, x), b);
            const std::vector<Z> lifted = collect(b);
            for (GlobalIndex row = 0; row < n; ++row)
                EXPECT_LE(magnitude(lifted[row] - rhs[row]), 1e-13 * (1 + magnitude(rhs[row])));
        }
    }
}

TEST(Elimination, MistakesAreErrorsAndLeaveTheMatrixAsItWas) {
    const Partition rows = Partition::from_local_size(context(), 2);
    Matrix<double> A(rows, HostRows<double>{{0, 1, 2}, {rows.first(), rows.first()}, {1, 2}});
    const std::vector<double> before = dense(A);
    Vector<double> x(rows), b(rows);
    EXPECT_THAT([&] { A.lift(x, b); }, fails_with("no rows were eliminated"));
    EXPECT_THAT([&] { A.eliminate(std::vector{rows.size()}); }, fails_with("the rows to eliminate: entry 0 is in row"));
    EXPECT_THAT([&] { A.eliminate(std::vector{0, 1}); }, fails_with("row 1 cannot be eliminated"));
    EXPECT_EQ(dense(A), before);
    A.eliminate(std::vector{0});
    EXPECT_THAT([&] { A.eliminate(std::vector{0}); }, fails_with("already eliminated"));
}

TEST(TimeStepping, LaterStepsAllocateNothingFromEitherMemory) {
    const System<> system = diffusion();
    const Partition rows = Partition::equal(context(), system.pattern.rows);
    const auto [i, j] = dealt_indices(system.pattern);
    const std::vector<double> host = dealt(system.values);
    const Buffer<double> device = on_device(host);
    Matrix<double> A(rows, Triplets<double>{i, j, host});
    A.eliminate(std::vector{0, 100});
    Solver solver(A);
    Vector<double> x(rows), b = distribute(rows, system.b);
    Offset before = 0;
    for (int step = 0; step < 5; ++step) {
        if (step == 1) before = stream().memory_use().allocations;
        A.update_values(step % 2 == 0 ? Values<double>(host) : Values<double>(device));
        scal(1.5, b);
        A.lift(x, b);
        const Report report = solver.solve(b, x);
        EXPECT_TRUE(report.converged() && report.iterations > 0);
    }
    EXPECT_EQ(stream().memory_use().allocations, before);
}

}  // namespace
}  // namespace halosolve::test
