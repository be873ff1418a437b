// A file that all ranks write under a temporary name, beside the one it will replace.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include <halosolve/distribution/context.hpp>
#include <halosolve/storage/file_replacement.hpp>

namespace halosolve::io {

// All but the accessors and the destructor are collective. Without commit(), the file is removed.
class StagedFile {
public:
    StagedFile(Context context, const std::filesystem::path& target);

    const Context& context() const { return context_; }
    const std::filesystem::path& path() const { return temporary_; }

    // Fails if the disk has no room for this many bytes. The file's content is then undefined.
    void require_room(Offset bytes) const;
    // Fills the file with each rank's pieces, in rank order.
    void write_in_order(std::span<const std::string> pieces) const;
    // Waits until what every rank wrote is on the disk.
    void flush() const;
    void commit();

private:
    Context context_;
    std::optional<FileReplacement> file_;  // on rank 0
    std::filesystem::path temporary_;
};

}  // namespace halosolve::io
