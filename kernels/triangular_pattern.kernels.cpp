#include <halosolve/kernels/for_each.hpp>
#include <halosolve/kernels/triangular_pattern.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

struct InvertOrder {
    const Index* order;
    Index size;
    Index* positions;

    HALOSOLVE_HD void operator()(Offset p) const { positions[p < size ? order[p] : size] = static_cast<Index>(p); }
};

// Gives an entry its new column, its new row in the triangle that has it, and its place if it is on the diagonal.
struct SplitEntry {
    const Index *rows, *columns, *positions;
    Index size;
    Index *lower_rows, *upper_rows, *new_columns;
    Origin* places;

    HALOSOLVE_HD void operator()(Offset e) const {
        const Index p = positions[rows[e]], q = positions[columns[e]];
        lower_rows[e] = q < p ? p : size;
        upper_rows[e] = q > p ? p : size;
        new_columns[e] = q;
        places[e] = p == q && p < size ? static_cast<Origin>(p) : nowhere;
    }
};

struct RecordPlace {
    const Origin* origins;
    Offset begin;
    Origin* places;

    HALOSOLVE_HD void operator()(Offset k) const { places[origins[k]] = static_cast<Origin>(begin + k); }
};

}  // namespace

TriangularPattern::TriangularPattern(const Coordinates& pattern, LevelSchedule levels, UpperPart part)
    : schedule(std::move(levels)), places(pattern.rows.stream(), pattern.rows.size()) {
    const Stream& stream = places.stream();
    const Offset entries = places.size();
    Buffer<Index> positions(stream, Offset{size()} + 1);
    for_each(stream, positions.size(), InvertOrder{schedule.order.data(), size(), positions.data()});
    Buffer<Index> lower_rows(stream, entries), upper_rows(stream, entries), columns(stream, entries);
    for_each(stream, entries,
             SplitEntry{pattern.rows.data(), pattern.columns.data(), positions.data(), size(), lower_rows.data(),
                        upper_rows.data(), columns.data(), places.data()});

    const auto triangle = [&](Buffer<Index> rows, Offset begin) {
        Groups groups = group_by(rows, size(), columns.data());
        sort_rows(groups.offsets, groups.indices, groups.origins);
        for_each(stream, groups.origins.size(), RecordPlace{groups.origins.data(), begin, places.data()});
        return groups;
    };
    Groups below = triangle(std::move(lower_rows), lower_begin());
    lower = {std::move(below.offsets), std::move(below.indices)};
    if (part == UpperPart::own) upper = triangle(std::move(upper_rows), upper_begin());
    if (part == UpperPart::adjoint) {
        Groups above = group_by(lower.indices, size(), below.keys.data());
        mirrors = std::move(above.origins);
        upper = {std::move(above.offsets), std::move(above.indices)};
    }
    if (values() >= nowhere) bad_input("triangular factors of {} entries are too many for one rank", values());
}

}  // namespace halosolve
