// Writes a file so that a reader, or a crash, finds the old one or the whole new one. Errors do not name the file.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include <halosolve/storage/types.hpp>

namespace halosolve {

// An empty file beside the target, which takes the target's place on commit() and is otherwise removed.
class FileReplacement {
public:
    explicit FileReplacement(const std::filesystem::path& target);
    FileReplacement(const FileReplacement&) = delete;
    FileReplacement& operator=(const FileReplacement&) = delete;
    ~FileReplacement();

    const std::filesystem::path& temporary() const { return temporary_; }
    // Throws now if the disk will not hold this much.
    void require_room(Offset bytes) const;
    void commit();

private:
    std::filesystem::path target_, temporary_;
    bool committed_ = false;
};

// Writes the pieces one after another into an existing file, and waits until all of the file is on the disk.
void write_at(const std::filesystem::path& path, Offset at, std::span<const std::string> pieces);

}  // namespace halosolve
