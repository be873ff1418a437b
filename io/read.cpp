#include <numeric>

#include <halosolve/io/format.hpp>
#include <halosolve/io/read.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

using Form = RawEntries::Form;

// Leaves `parts` with the layout of an array of T.
template <class T>
RawEntries read_as(const FileObject& object, const Partition& rows) {
    if (object.complex && !is_complex<T>) bad_input_everywhere("has complex values, which cannot be read as real ones");
    RawEntries raw = object.read(rows);
    if (is_complex<T> && !object.complex) {
        rows.context().communicator().agree([&] {
            std::vector<double> pairs(2 * raw.parts.size());
            for (std::size_t i = 0; i < raw.parts.size(); ++i) pairs[2 * i] = raw.parts[i];
            raw.parts = std::move(pairs);
        });
    }
    return raw;
}

template <class T>
std::span<const T> as_values(const std::vector<double>& parts) {
    static_assert(alignof(T) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__);
    return {reinterpret_cast<const T*>(parts.data()), parts.size() / io::parts_per_value(is_complex<T>)};
}

template <class T>
MatrixEntries<T> to_entries(RawEntries raw, const Partition& rows, const Partition& columns) {
    return rows.context().communicator().agree([&] {
        if (raw.form == Form::dense) {
            raw.offsets.resize(rows.local_size() + 1);
            std::iota(raw.offsets.begin(), raw.offsets.end(), 0);
            raw.columns.resize(rows.local_size());
        }
        const bool triplets = raw.form == Form::triplets;
        const auto parts = std::make_shared<const std::vector<double>>(std::move(raw.parts));
        return MatrixEntries<T>(rows, columns, triplets, std::move(triplets ? raw.rows : raw.offsets),
                                std::move(raw.columns), {as_values<T>(*parts), parts});
    });
}

// The entries of a matrix with one column or one row. Assembly takes them to their owners, and sums duplicates.
template <class T>
std::vector<T> assemble_vector(const FileObject& object, const Partition& partition) {
    const Partition single = Partition::equal(partition.context(), 1);
    const bool is_row = object.columns != 1;
    RawEntries raw = read_as<T>(object, is_row ? single : partition);
    if (raw.form == Form::dense) {
        const std::span<const T> values = as_values<T>(raw.parts);
        return {values.begin(), values.end()};
    }
    if (is_row) {
        raw.form = Form::triplets;
        raw.rows.assign(raw.columns.size(), 0);
        std::swap(raw.rows, raw.columns);
    }
    const HostRows<T> column = to_entries<T>(std::move(raw), partition, single).assemble(Format::csr).to_host();
    std::vector<T> values(partition.local_size(), T{0});
    for (Index i = 0; i < partition.local_size(); ++i) {
        if (column.offsets[i] < column.offsets[i + 1]) values[i] = column.values[column.offsets[i]];
    }
    return values;
}

}  // namespace

Partition equal_rows(const Context& context, const FileObject& object) {
    return about(object.label(), [&] {
        if (!object.refusal.empty()) bad_input_everywhere("{}", object.refusal);
        // Entries are checked against the file before they are given memory. Nothing backs a claim of empty rows.
        constexpr GlobalIndex always_believed = 1 << 24, rows_per_entry = 100;
        const GlobalIndex longer = greater(object.rows, object.columns);
        if (longer > always_believed && longer / rows_per_entry > object.stored) {
            bad_input_everywhere(
                "claims to be {} x {} with only {} entries; above {} rows or columns there must be an "
                "entry for every {}",
                object.rows, object.columns, object.stored, always_believed, rows_per_entry);
        }
        return Partition::equal(context, object.rows);
    });
}

template <class T>
MatrixEntries<T> read_entries(const Context& context, const FileObject& object) {
    const Partition rows = equal_rows(context, object);
    const Partition columns = about(object.label(), [&] {
        return object.columns == object.rows ? rows : Partition::equal(context, object.columns);
    });
    return read_entries<T>(rows, columns, object);
}

template <class T>
MatrixEntries<T> read_entries(const Partition& rows, const Partition& columns, const FileObject& object) {
    return about(object.label(), [&] { return to_entries<T>(read_as<T>(object, rows), rows, columns); });
}

template <class T>
Vector<T> read_vector(const Partition& partition, const FileObject& object) {
    return about(object.label(), [&] {
        if (!object.refusal.empty()) bad_input_everywhere("{}", object.refusal);
        if (object.rows != 1 && object.columns != 1) {
            bad_input_everywhere("is a {} x {} matrix, not a vector", object.rows, object.columns);
        }
        const GlobalIndex length = object.rows * object.columns;
        if (length != partition.size()) {
            bad_input_everywhere("has {} entries, where {} are needed", length, partition.size());
        }
        const std::vector<T> values = assemble_vector<T>(object, partition);
        return partition.context().communicator().agree([&] { return Vector<T>(partition, values); });
    });
}

#define INSTANTIATE(T)                                                                                \
    template MatrixEntries<T> read_entries<T>(const Context&, const FileObject&);                     \
    template MatrixEntries<T> read_entries<T>(const Partition&, const Partition&, const FileObject&); \
    template Vector<T> read_vector<T>(const Partition&, const FileObject&);
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
