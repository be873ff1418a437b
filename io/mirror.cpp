#include <halosolve/io/format.hpp>

namespace halosolve::io {
namespace {

void spell_out_rows(RawEntries& entries, const Partition& rows) {
    entries.rows.reserve(2 * entries.columns.size());
    for (Index i = 0; i < rows.local_size(); ++i) entries.rows.resize(entries.offsets[i + 1], rows.first() + i);
    entries.offsets.clear();
    entries.form = RawEntries::Form::triplets;
}

struct Sides {
    Offset below = 0, above = 0;
    Sides operator+(Sides other) const { return {below + other.below, above + other.above}; }
};

Sides add_images(RawEntries& entries, Symmetry symmetry, int width) {
    const double signs[] = {symmetry == Symmetry::skew ? -1.0 : 1.0, symmetry == Symmetry::symmetric ? 1.0 : -1.0};
    const Offset stored = std::ssize(entries.rows);
    entries.rows.reserve(2 * stored);
    entries.columns.reserve(2 * stored);
    entries.parts.reserve(2 * stored * width);
    Sides sides;
    for (Offset e = 0; e < stored; ++e) {
        const GlobalIndex row = entries.rows[e], column = entries.columns[e];
        for (int part = 0; part < width; ++part) {
            const double value = entries.parts[e * width + part];
            if (row != column) {
                entries.parts.push_back(signs[part] * value);
            } else if (symmetry == Symmetry::skew && value != 0) {
                bad_input("is marked skew-symmetric, but has {} on its diagonal", value);
            }
        }
        if (row == column) continue;
        ++(row > column ? sides.below : sides.above);
        entries.rows.push_back(column);
        entries.columns.push_back(row);
    }
    return sides;
}

}  // namespace

void mirror(RawEntries& entries, Symmetry symmetry, bool complex, const Partition& rows) {
    if (symmetry == Symmetry::general) return;
    const Communicator& communicator = rows.context().communicator();
    const Sides sides = communicator.sum(communicator.agree([&] {
        if (entries.form == RawEntries::Form::csr) spell_out_rows(entries, rows);
        return add_images(entries, symmetry, parts_per_value(complex));
    }));
    // Most often a whole matrix under the wrong heading, which mirroring would silently double.
    if (sides.below > 0 && sides.above > 0) {
        bad_input_everywhere(
            "is marked as storing one triangle, but has {} entries below the diagonal and {} "
            "above; mark it general if it is the whole matrix",
            sides.below, sides.above);
    }
}

}  // namespace halosolve::io
