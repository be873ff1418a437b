#include <halosolve/io/hdf5/layout.hpp>

namespace halosolve::io::hdf5 {
namespace {

void check_pointers(hid_t node, ArrayLayout& layout, const FileObject& object) {
    const auto pointers = index_count(node, layout.pointers, object.options);
    if (!pointers) {
        if (object.stored > 0) bad_input("lacks the dataset {}", layout.pointers);
        layout.major = std::exchange(layout.pointers, "");  // no entries, and so nothing to read
        return;
    }
    layout.lines = layout.by_columns ? object.columns : object.rows;
    if (!layout.major.empty()) layout.lines = index_count(node, layout.major, object.options).value_or(0);
    if (*pointers - 1 == layout.lines) return;
    bad_input("has {} {} by {}, but {} {}, which must be one more", layout.lines,
              layout.by_columns ? "columns" : "rows", layout.major.empty() ? "its header" : layout.major, *pointers,
              layout.pointers);
}

void check_indices(hid_t node, const ArrayLayout& layout, std::optional<Offset> entries, FileObject& object) {
    for (const std::string& name : {layout.minor, layout.pointers.empty() ? layout.major : ""}) {
        if (name.empty()) continue;
        const auto count = index_count(node, name, object.options);
        if (!count && entries > 0) bad_input("lacks the dataset {}", name);
        if (count && entries && *count != *entries) {
            bad_input("has {} stored values, but {} in {}", *entries, *count, name);
        }
        entries = count.value_or(0);
    }
    object.stored = entries.value_or(0);
}

void check_values(hid_t node, const ArrayLayout& layout, Offset needed, FileObject& object) {
    if (needed == 0) return;
    const Array values = Array::open(node, layout.values, object.options);
    object.complex |= values.pairs();
    const int width = parts_per_value(object.complex);
    if (values.parts() % width == 0 && values.parts() / width == needed) return;
    bad_input("needs {} {} values, but the dataset {} has {} numbers", needed, object.complex ? "complex" : "real",
              layout.values, values.parts());
}

RawEntries read_object(const FileObject& object, const ArrayLayout& layout, const Partition& rows) {
    RawEntries entries;
    // A linked file would be opened with this one's driver, by some ranks only.
    const Access access = object.options.follow_links ? Access::read_apart : Access::read;
    with_file(rows.context().communicator(), object.file, access, [&](hid_t file) {
        const Id node = open_object(file, object.name, object.options.follow_links);
        const auto open = [&](const std::string& name) {
            return std::make_unique<Array>(Array::open(node, name, object.options));
        };
        entries = ArrayReader(object, layout, open, rows.context().host().device().units).read(rows);
    });
    mirror(entries, layout.symmetry, object.complex, rows);
    return entries;
}

}  // namespace

std::optional<Offset> index_count(hid_t group, const std::string& member, const ReadOptions& options) {
    if (!has_member(group, member)) return std::nullopt;
    const Array array = Array::open(group, member, options);
    if (array.size() > 0 && !array.integer()) bad_input("{}: does not hold integers", member);
    return array.size();
}

void adopt_arrays(hid_t node, ArrayLayout layout, std::optional<Offset> entries, FileObject& object) {
    object.dense = layout.dense();
    if (object.dense) {
        object.stored = dense_entries(object.rows, object.columns);
    } else {
        check_indices(node, layout, entries, object);
        if (!layout.pointers.empty()) check_pointers(node, layout, object);
    }
    check_values(node, layout, layout.iso ? lesser<Offset>(object.stored, 1) : object.stored, object);
    if (object.dense && layout.iso) {
        // A vector is as long as its matrix, or meets the limit on rows without entries.
        constexpr Offset most = 1 << 24;
        if (object.columns != 1 && object.stored > most) bad_input("repeats one value over {} times", most);
        object.stored = 1;
    }
    object.read = [object, layout](const Partition& rows) { return read_object(object, layout, rows); };
}

}  // namespace halosolve::io::hdf5
