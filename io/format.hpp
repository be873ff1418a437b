// What a file format gives and takes. For the library's own sources. A format is a source file that defines the
// functions declared here, and a row in a table: object.cpp's for reading, write.cpp's for writing.
#pragma once

#include <span>
#include <vector>

#include <halosolve/io/object.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {

// A rank's share of an object, as it was read. Indices are global, 0-based and within the object's shape.
struct RawEntries {
    enum class Form {
        dense,    // a value for each of this rank's rows
        csr,      // this rank's rows: offsets and columns
        triplets  // any rank's entries: rows and columns
    };
    Form form = Form::triplets;
    std::vector<Offset> offsets;
    std::vector<GlobalIndex> rows, columns;
    std::vector<double> parts;  // the values: two parts each, if the object is complex
};

namespace io {

enum class Symmetry { general, symmetric, skew, hermitian };

// Adds the triangle that the file leaves out. Collective.
void mirror(RawEntries& entries, Symmetry symmetry, bool complex, const Partition& rows);

// A rank's rows of an object to be written.
struct Outgoing {
    std::string name;  // "" for the root
    Partition rows;
    std::optional<GlobalIndex> columns;  // none for a vector
    bool complex;
    std::span<const Offset> offsets;
    std::span<const GlobalIndex> indices;
    std::span<const double> parts;
    std::string report;  // JSON, or empty
};

constexpr int parts_per_value(bool complex) { return complex ? 2 : 1; }

// Recognising and listing do not communicate; reading an object and writing are collective. Messages leave out the
// file's name, which the caller adds.
class StagedFile;

bool is_hdf5(const std::filesystem::path& file);
std::vector<FileObject> list_hdf5(const std::filesystem::path& file);
void write_binsparse(const StagedFile& file, std::span<const Outgoing> objects);
void check_hdf5_output(const StagedFile& file);

bool is_matrix_market(const std::filesystem::path& file);
std::vector<FileObject> list_matrix_market(const std::filesystem::path& file);
void write_matrix_market(const StagedFile& file, std::span<const Outgoing> objects);
void write_matrix_market_gzip(const StagedFile& file, std::span<const Outgoing> objects);

}  // namespace io
}  // namespace halosolve
