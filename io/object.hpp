// The matrices and vectors in a file, before their entries are read. A function that takes a context is collective.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <halosolve/distribution/partition.hpp>

namespace halosolve {

struct RawEntries;

enum class ObjectKind { matrix, vector, other };

// What a square matrix means that has entries on one side of its diagonal only.
enum class Triangle { as_is, symmetric, hermitian, skew, ask /* an Error */ };

enum class Orientation { recorded, csr, csc };

// What a file may not say for itself.
struct ReadOptions {
    Triangle triangle = Triangle::as_is;
    Orientation orientation = Orientation::recorded;  // of a SciPy-style HDF5 group that records none
    bool complex_float = false;                       // PETSc's values of 8 bytes are that, and not double
    bool follow_links = false;                        // let an HDF5 file lead into other files
    // Called now and then, on the calling thread, with how much of its share this rank has read, from 0 to 1.
    std::function<void(double share)> progress{};
};

struct FileObject {
    std::filesystem::path file;
    std::vector<std::filesystem::path> files;  // all that it is read from
    ReadOptions options;
    std::string name;    // a path, or #k in a PETSc file; empty in a format that holds one object
    std::string format;  // for people, such as "binsparse CSR"
    ObjectKind kind = ObjectKind::other;
    GlobalIndex rows = 0, columns = 1;
    Offset stored = 0;      // entries in the file, before mirroring and summing; a bound where it does not say
    Offset gzip_bytes = 0;  // the size of the file, if that is gzipped text
    int block_size = 1;     // of a vector that is stored as a table: the entries in a row
    bool complex = false, dense = false;
    std::string rhs, guess;  // the objects that are a matrix's b and x0, in a format where their place says so
    std::string refusal;     // why it cannot be read, if it cannot
    std::function<RawEntries(const Partition& rows)> read;

    // For messages: the file, and the name unless it is the root.
    std::string label() const;
};

// The content tells the format, not the file's name. hypre's files go by any of their names, or the stem of those.
std::vector<FileObject> list_objects(const Context& context, const std::filesystem::path& file,
                                     const ReadOptions& options = {});

struct StoredSystem {
    FileObject A;  // a vector, if that was named or the file has no matrix
    std::optional<FileObject> b, x0;
};

// The object named; else the only matrix; else the one at the root or named A; else the only sparse one. With it come
// the vectors that follow it in its format, or those named b or rhs, and x0 or x, in its own group or the one above.
StoredSystem find_system(const Context& context, const std::filesystem::path& file, std::string_view object = {},
                         const ReadOptions& options = {});

enum class VectorRole { rhs, guess };

// The object named; else the only vector; else the one at the root or with a name that the role usually has. A matrix
// of one row or column counts as a vector.
FileObject find_vector(const Context& context, const std::filesystem::path& file, std::string_view object = {},
                       VectorRole role = VectorRole::rhs, const ReadOptions& options = {});

// The object named; else the only one; else the one named coordinates, coords or coord.
FileObject find_table(const Context& context, const std::filesystem::path& file, std::string_view object = {},
                      const ReadOptions& options = {});

// Runs `work`, and puts `subject`, such as a label(), before the message of any Error.
template <class Work>
auto about(const std::string& subject, Work work) {
    try {
        return work();
    } catch (const Error& error) {
        throw Error(error.cause(), subject + ": " + error.what(), error.collective());
    }
}

}  // namespace halosolve
