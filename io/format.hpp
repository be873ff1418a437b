// What a file format gives and takes. For the library's own sources. A format is a source file that defines the
// functions declared here, and a row in a table: object.cpp's for reading, write.cpp's for writing.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include <halosolve/io/object.hpp>
#include <halosolve/io/raw_entries.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve::io {

enum class Symmetry { general, symmetric, skew, hermitian };

// Adds the triangle that the file leaves out. Collective.
void mirror(RawEntries& entries, Symmetry symmetry, bool complex, const Partition& rows);
// Does as the object's options say if the matrix has entries on one side of its diagonal only. Collective.
void settle_lone_triangle(RawEntries& entries, const FileObject& object, const Partition& rows);

struct Share {
    Offset first, count;
};

// This rank's run of `total` items.
inline Share equal_share(const Context& context, Offset total) {
    const Offset each = total / context.ranks(), more = total % context.ranks(), rank = context.rank();
    return {each * rank + lesser(rank, more), each + (rank < more ? 1 : 0)};
}

inline Offset dense_entries(GlobalIndex rows, GlobalIndex columns) {
    Offset entries = 0;
    if (__builtin_mul_overflow(rows, columns, &entries)) bad_input("an array of {} x {} is too large", rows, columns);
    return entries;
}

// Counts a rank's work on its share, in any unit, and tells whoever asked.
class ReadProgress {
public:
    ReadProgress() = default;
    ReadProgress(const ReadOptions& options, Offset total) : tell_(options.progress), total_(total) {}

    double share() const { return done_ >= total_ ? 1 : static_cast<double>(done_) / static_cast<double>(total_); }
    void advance(Offset work) {
        done_ += work;
        if (tell_) tell_(share());
    }

private:
    std::function<void(double)> tell_;
    Offset total_ = 0, done_ = 0;
};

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

constexpr int format_version = 1;  // of what halosolve adds to a format: the names b and x, and the report

constexpr int parts_per_value(bool complex) { return complex ? 2 : 1; }

// Recognising and listing do not communicate; reading an object and writing are collective. Messages leave out the
// file's name, which the caller adds. Listing starts each object from `blank`, which has the file and the options.
class StagedFile;

bool is_hdf5(const std::filesystem::path& file);
std::vector<FileObject> list_hdf5(const FileObject& blank);
void write_binsparse(const StagedFile& file, std::span<const Outgoing> objects);

bool is_matrix_market(const std::filesystem::path& file);
std::vector<FileObject> list_matrix_market(const FileObject& blank);
void write_matrix_market(const StagedFile& file, std::span<const Outgoing> objects);
void write_matrix_market_gzip(const StagedFile& file, std::span<const Outgoing> objects);

bool is_petsc(const std::filesystem::path& file);
std::vector<FileObject> list_petsc(const FileObject& blank);

bool is_hypre(const std::filesystem::path& file);
std::vector<FileObject> list_hypre(const FileObject& blank);

}  // namespace halosolve::io
