// The lines of a text file, plain or gzipped, of which only a window is in memory.
#pragma once

#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <halosolve/storage/types.hpp>

struct gzFile_s;

namespace halosolve::io {

// Text that is returned stays valid until the next call.
class Lines {
public:
    static constexpr Offset longest_line = Offset{1} << 20;

    explicit Lines(const std::filesystem::path& file);

    // The next line, without its newline or a byte-order mark.
    std::optional<std::string_view> next();
    // The next whole lines, about `bytes` of them; empty at the end.
    std::string_view next_block(Offset bytes);

    // Narrows what is left to one of `shares` consecutive parts. A plain file is cut by bytes. A gzipped one cannot be
    // entered midway, so it is inflated up to the share's end and cut by lines, of which about `lines` are expected.
    void keep_share(int share, int shares, Offset lines);

    // The size on the disk.
    Offset file_bytes() const { return file_bytes_; }

private:
    static constexpr Offset unlimited = std::numeric_limits<Offset>::max();
    struct Closer {
        void operator()(gzFile_s* file) const;
    };

    std::string_view window() const { return {buffer_.data() + start_, static_cast<std::size_t>(end_ - start_)}; }
    void fill(Offset bytes);
    void seek(Offset position);
    std::string_view take(Offset bytes);

    std::unique_ptr<gzFile_s, Closer> file_;
    Offset file_bytes_;
    std::vector<char> buffer_;
    Offset start_ = 0, end_ = 0;  // of the window, in the buffer
    Offset position_ = 0;         // of the window, in the text
    bool exhausted_ = false;      // the window reaches the end of the text
    Offset end_position_ = unlimited, lines_left_ = unlimited;
};

}  // namespace halosolve::io
