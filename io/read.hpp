// Reads matrices and vectors from files. T is double or Complex<double>; a real file can be read as either.
// Every function is collective, and throws the same Error on every rank, naming the file.
#pragma once

#include <halosolve/io/matrix_entries.hpp>
#include <halosolve/io/object.hpp>

namespace halosolve {

// The object's rows, spread equally.
Partition equal_rows(const Context& context, const FileObject& object);

// The entries, not yet assembled, with rows and columns spread equally. A vector reads as one column.
template <class T>
MatrixEntries<T> read_entries(const Context& context, const FileObject& object);
// The same, spread by partitions of the object's sizes.
template <class T>
MatrixEntries<T> read_entries(const Partition& rows, const Partition& columns, const FileObject& object);

template <class T>
Vector<T> read_vector(const Partition& partition, const FileObject& object);

// Each column of a table of at most 64, such as the coordinates of a mesh's nodes. It has a row for each index of the
// partition.
template <class T>
std::vector<Vector<T>> read_columns(const Partition& partition, const FileObject& object);

// These choose the object as find_system(), find_vector() and find_table() do.
template <class T>
Matrix<T> read_matrix(const Context& context, const std::filesystem::path& file, std::string_view object = {},
                      const ReadOptions& options = {}) {
    return read_entries<T>(context, find_system(context, file, object, options).A).assemble();
}

template <class T>
Vector<T> read_vector(const Partition& partition, const std::filesystem::path& file, std::string_view object = {},
                      const ReadOptions& options = {}) {
    return read_vector<T>(partition, find_vector(partition.context(), file, object, VectorRole::rhs, options));
}

template <class T>
std::vector<Vector<T>> read_columns(const Partition& partition, const std::filesystem::path& file,
                                    std::string_view object = {}, const ReadOptions& options = {}) {
    return read_columns<T>(partition, find_table(partition.context(), file, object, options));
}

}  // namespace halosolve
