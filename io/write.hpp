// Writes matrices and vectors. A name that ends in .mtx or .mtx.gz gives Matrix Market, and any other binsparse in
// HDF5. T is double or Complex<double>. Every function that takes a context, matrix or vector is collective.
//
// A file gets its name only once it is complete and on the disk, so a failure leaves an earlier one intact.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <halosolve/distribution/matrix.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {

// b and x0 may be null. Matrix Market holds one object a file, so see system_files().
template <class T>
void write_system(const std::filesystem::path& file, const Matrix<T>& A, const As<Vector<T>>* b,
                  const As<Vector<T>>* x0 = nullptr);

template <class T>
void write_matrix(const std::filesystem::path& file, const Matrix<T>& A) {
    write_system(file, A, nullptr);
}

// `report` is JSON to keep with the vector: in HDF5's metadata, or as a Matrix Market comment.
template <class T>
void write_vector(const std::filesystem::path& file, const Vector<T>& x, const std::string& report = {});

// The first rank's text, such as a report.
void write_text(const Context& context, const std::filesystem::path& file, const std::string& text);

// The files that write_system() makes: "s.h5" alone, or "s.mtx" with "s_b.mtx" and "s_x0.mtx" as needed.
std::vector<std::filesystem::path> system_files(const std::filesystem::path& file, bool with_b, bool with_x0);

// The endings that name a format.
std::vector<std::string> output_endings();

// Throws now what writing would throw later, short of a full disk; and throws if `file` is one of `inputs`, by any
// name.
void check_output(const Context& context, const std::filesystem::path& file,
                  const std::vector<std::filesystem::path>& inputs = {});

}  // namespace halosolve
