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

struct FileObject {
    std::filesystem::path file;
    std::string name;  // its path within an HDF5 file; empty in a format that holds one object
    ObjectKind kind = ObjectKind::other;
    GlobalIndex rows = 0, columns = 1;
    Offset stored = 0;  // entries in the file, before mirroring and summing
    bool complex = false;
    std::string refusal;  // why it cannot be read, if it cannot
    std::function<RawEntries(const Partition& rows)> read;

    // For messages: the file, and the name unless it is the root.
    std::string label() const;
};

// The content tells the format, not the file's name.
std::vector<FileObject> list_objects(const Context& context, const std::filesystem::path& file);

struct StoredSystem {
    FileObject A;  // a vector, if that was named or the file has no matrix
    std::optional<FileObject> b, x0;
};

// The object named; else the only matrix; else the one at the root or named A. With it come the vectors named b or
// rhs, and x0 or x, from its own group or the one above.
StoredSystem find_system(const Context& context, const std::filesystem::path& file, std::string_view object = {});

enum class VectorRole { rhs, guess };

// The object named; else the only vector; else the one at the root or with a name that the role usually has. A matrix
// of one row or column counts as a vector.
FileObject find_vector(const Context& context, const std::filesystem::path& file, std::string_view object = {},
                       VectorRole role = VectorRole::rhs);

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
