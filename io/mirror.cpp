#include <halosolve/io/format.hpp>

namespace halosolve::io {
namespace {

// Entries that are not zero.
struct Sides {
    Offset below = 0, above = 0;
    Sides operator+(Sides other) const { return {below + other.below, above + other.above}; }
    bool both() const { return below > 0 && above > 0; }
};

Sides count_sides(const RawEntries& entries, int width, const Partition& rows, bool until_both) {
    const bool csr = entries.form == RawEntries::Form::csr;
    Sides sides;
    for (Offset e = 0, i = 0; e < entries.columns.size() && !(until_both && sides.both()); ++e) {
        while (csr && entries.offsets[i + 1] <= e) ++i;
        const GlobalIndex row = csr ? rows.first() + i : entries.rows[e], column = entries.columns[e];
        if (row == column || (entries.parts[e * width] == 0 && entries.parts[e * width + width - 1] == 0)) continue;
        ++(row > column ? sides.below : sides.above);
    }
    return rows.context().communicator().sum(sides);
}

void add_images(RawEntries& entries, Symmetry symmetry, int width) {
    const double signs[] = {symmetry == Symmetry::skew ? -1.0 : 1.0, symmetry == Symmetry::symmetric ? 1.0 : -1.0};
    const Offset stored = entries.rows.size();
    entries.rows.reserve(2 * stored);
    entries.columns.reserve(2 * stored);
    entries.parts.reserve(2 * stored * width);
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
        entries.rows.push_back(column);
        entries.columns.push_back(row);
    }
}

}  // namespace

void mirror(RawEntries& entries, Symmetry symmetry, bool complex, const Partition& rows) {
    if (symmetry == Symmetry::general) return;
    // Most often a whole matrix under the wrong heading, which mirroring would silently double.
    if (const Sides sides = count_sides(entries, parts_per_value(complex), rows, false); sides.both()) {
        bad_input_everywhere(
            "is marked as storing one triangle, but has {} entries below the diagonal and {} "
            "above; mark it general if it is the whole matrix",
            sides.below, sides.above);
    }
    rows.context().communicator().agree([&] {
        if (entries.form == RawEntries::Form::csr) {
            entries.spell_out_rows(rows.size(), [&](Offset i) { return rows.first() + i; });
        }
        add_images(entries, symmetry, parts_per_value(complex));
    });
}

void settle_lone_triangle(RawEntries& entries, const FileObject& object, const Partition& rows) {
    const Triangle meaning = object.options.triangle;
    if (meaning == Triangle::as_is || object.rows != object.columns) return;
    const Sides sides = count_sides(entries, parts_per_value(object.complex), rows, true);
    if ((sides.below > 0) == (sides.above > 0)) return;
    if (meaning == Triangle::ask) {
        bad_input_everywhere(
            "has {} entries {} the diagonal and none on the other side. Is it half of a symmetric matrix, or "
            "triangular? Answer with --triangle symmetric, hermitian, skew or as-is",
            sides.below + sides.above, sides.below > 0 ? "below" : "above");
    }
    const Symmetry symmetry = meaning == Triangle::skew        ? Symmetry::skew
                              : meaning == Triangle::hermitian ? Symmetry::hermitian
                                                               : Symmetry::symmetric;
    mirror(entries, symmetry, object.complex, rows);
}

}  // namespace halosolve::io
