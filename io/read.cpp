#include <array>

#include <sys/stat.h>

#include <halosolve/distribution/redistribution.hpp>
#include <halosolve/io/format.hpp>
#include <halosolve/io/read.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

using Form = RawEntries::Form;

// `needed` entries are believed, since the caller has room for as many.
void require_readable(const FileObject& object, Offset needed = 0) {
    if (!object.refusal.empty()) bad_input_everywhere("{}", object.refusal);
    // The entries of a sparse matrix differ, and gzip leaves more than a byte of each.
    constexpr Offset always_believed = 1 << 23, entries_per_byte = 2;
    if (object.gzip_bytes > 0 &&
        object.stored > greater(needed, always_believed + entries_per_byte * object.gzip_bytes)) {
        bad_input_everywhere("promises {} entries in only {} bytes of gzip; gunzip it if it is sound", object.stored,
                             object.gzip_bytes);
    }
}

// Ranks and threads each open a file by its name, and must not mix two versions of it.
std::vector<std::array<Offset, 3>> versions_of(const FileObject& object) {
    std::vector<std::array<Offset, 3>> versions;
    for (const std::filesystem::path& file : object.files) {
        struct stat status {};
        stat(file.c_str(), &status);
        versions.push_back({static_cast<Offset>(status.st_ino), status.st_mtim.tv_sec, status.st_mtim.tv_nsec});
    }
    return versions;
}

// Leaves `parts` with the layout of an array of T.
template <class T>
RawEntries read_as(const FileObject& object, const Partition& rows) {
    if (object.complex && !is_complex<T>) bad_input_everywhere("has complex values, which cannot be read as real ones");
    const Communicator& communicator = rows.context().communicator();
    const auto versions = communicator.agree([&] { return versions_of(object); });
    RawEntries raw = object.read(rows);
    communicator.agree([&] {
        if (versions_of(object) != versions) bad_input("has changed while it was read");
    });
    io::settle_lone_triangle(raw, object, rows);
    if (is_complex<T> && !object.complex) {
        communicator.agree([&] {
            io::HostArray<double> pairs(2 * raw.parts.size(), 0.0);
            for (std::size_t i = 0; i < raw.parts.size(); ++i) pairs[2 * i] = raw.parts[i];
            raw.parts = std::move(pairs);
        });
    }
    return raw;
}

template <class T>
std::span<const T> as_values(const io::HostArray<double>& parts) {
    return {reinterpret_cast<const T*>(parts.data()), parts.size() / io::parts_per_value(is_complex<T>)};
}

template <class T>
MatrixEntries<T> to_entries(RawEntries raw, const Partition& rows, const Partition& columns) {
    return rows.context().communicator().agree([&] {
        if (raw.form == Form::dense) {
            for (Index i = 0; i <= rows.local_size(); ++i) raw.offsets.push_back(i);
            raw.columns.resize(rows.local_size());
            raw.columns.fill(0, rows.local_size(), 0);
        }
        const auto own = [](io::IndexArray& indices) {
            return indices.visit(
                [](auto& array) { return MatrixEntries<T>::template Owned<Indices>::of(std::move(array)); });
        };
        const bool triplets = raw.form == Form::triplets;
        const auto parts = std::make_shared<const io::HostArray<double>>(std::move(raw.parts));
        return MatrixEntries<T>(rows, columns, triplets, own(triplets ? raw.rows : raw.offsets), own(raw.columns),
                                {as_values<T>(*parts), parts});
    });
}

// This rank's rows of a narrow matrix, one after another. Assembly takes entries to their owners, and sums duplicates.
template <class T>
io::HostArray<double> dense_rows(RawEntries raw, const Partition& rows, GlobalIndex width) {
    if (raw.form == Form::dense) return std::move(raw.parts);
    const HostRows<T> sparse =
        to_entries<T>(std::move(raw), rows, Partition::equal(rows.context(), width)).assemble(Format::csr).to_host();
    return rows.context().communicator().agree([&] {
        io::HostArray<double> parts(rows.local_size() * width * io::parts_per_value(is_complex<T>), 0.0);
        T* values = reinterpret_cast<T*>(parts.data());
        for (Index i = 0; i < rows.local_size(); ++i) {
            for (Offset e = sparse.offsets[i]; e < sparse.offsets[i + 1]; ++e) {
                values[i * width + sparse.columns[e]] = sparse.values[e];
            }
        }
        return parts;
    });
}

// The entries of a matrix with one column or one row.
template <class T>
io::HostArray<double> vector_entries(const FileObject& object, const Partition& partition) {
    if (object.columns == 1) return dense_rows<T>(read_as<T>(object, partition), partition, 1);
    RawEntries raw = read_as<T>(object, Partition::equal(partition.context(), 1));
    partition.context().communicator().agree([&] {
        if (raw.form == Form::csr) raw.spell_out_rows(0, [](Offset) { return 0; });
    });
    std::swap(raw.rows, raw.columns);
    return dense_rows<T>(std::move(raw), partition, 1);
}

}  // namespace

Partition equal_rows(const Context& context, const FileObject& object) {
    return about(object.label(), [&] {
        require_readable(object);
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
    if (!rows.in_order())
        bad_input_everywhere("{}: a matrix is read into runs of rows; redistribute it afterwards", object.label());
    return about(object.label(), [&] { return to_entries<T>(read_as<T>(object, rows), rows, columns); });
}

template <class T>
Vector<T> read_vector(const Partition& partition, const FileObject& object) {  // NOLINT(misc-no-recursion)
    if (!partition.in_order()) return redistributed(read_vector<T>(partition.runs(), object), partition);
    return about(object.label(), [&] {
        require_readable(object, partition.size());
        if (object.rows != 1 && object.columns != 1) {
            bad_input_everywhere("is a {} x {} matrix, not a vector", object.rows, object.columns);
        }
        const GlobalIndex length = object.rows * object.columns;
        if (length != partition.size()) {
            bad_input_everywhere("has {} entries, where {} are needed", length, partition.size());
        }
        const io::HostArray<double> parts = vector_entries<T>(object, partition);
        return partition.context().communicator().agree([&] { return Vector<T>(partition, as_values<T>(parts)); });
    });
}

template <class T>
std::vector<Vector<T>> read_columns(const Partition& partition, const FileObject& object) {
    return about(object.label(), [&] {
        constexpr GlobalIndex widest = 64;
        const GlobalIndex height = object.rows / object.block_size, width = object.columns * object.block_size;
        require_readable(object, partition.size() * lesser(width, widest));
        if (height != partition.size() || width > widest) {
            bad_input_everywhere("is {} x {}, where {} rows of at most {} columns are needed", height, width,
                                 partition.size(), widest);
        }
        const Context& context = partition.context();
        const Partition rows =
            Partition::from_local_size(context, GlobalIndex{partition.local_size()} * object.block_size);
        FileObject table = object;
        table.options.triangle = Triangle::as_is;
        const io::HostArray<double> parts = dense_rows<T>(read_as<T>(table, rows), rows, object.columns);
        const std::span<const T> values = as_values<T>(parts);
        std::vector<Vector<T>> columns;
        context.communicator().agree([&] {
            std::vector<T> column(partition.local_size());
            for (GlobalIndex j = 0; j < width; ++j) {
                for (Index i = 0; i < partition.local_size(); ++i) column[i] = values[i * width + j];
                columns.emplace_back(partition.runs(), column);
            }
        });
        if (!partition.in_order()) {
            for (Vector<T>& column : columns) column = redistributed(column, partition);
        }
        return columns;
    });
}

#define INSTANTIATE(T)                                                                                \
    template MatrixEntries<T> read_entries<T>(const Context&, const FileObject&);                     \
    template MatrixEntries<T> read_entries<T>(const Partition&, const Partition&, const FileObject&); \
    template Vector<T> read_vector<T>(const Partition&, const FileObject&);                           \
    template std::vector<Vector<T>> read_columns<T>(const Partition&, const FileObject&);
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
