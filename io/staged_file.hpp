// A file that all ranks write under a temporary name, beside the one it will replace.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include <halosolve/distribution/context.hpp>
#include <halosolve/storage/file_replacement.hpp>

namespace halosolve::io {

// All but the accessors and the destructor are collective. Without commit(), the file is removed.
class StagedFile {
public:
    using Append = std::function<void(std::string_view bytes)>;

    StagedFile(Context context, const std::filesystem::path& target);

    const Context& context() const { return context_; }
    const std::filesystem::path& path() const { return temporary_; }

    // Fails if the disk has no room for this many bytes. The file's content is then undefined.
    void require_room(Offset bytes) const;
    // Fills the file with what each rank's `produce` appends, in rank order. `produce` must not communicate.
    // Memory is bounded: until a rank knows its place, most of a long part waits in a scratch file.
    void write_in_order(const std::function<void(const Append&)>& produce) const;
    // Waits until what every rank wrote is on the disk.
    void flush() const;
    void commit();

private:
    Context context_;
    std::optional<FileReplacement> file_;  // on rank 0
    std::filesystem::path temporary_;
};

}  // namespace halosolve::io
