// The lines of a text file, plain or gzipped, of which only a window is in memory.
#pragma once

#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>

#include <halosolve/io/raw_entries.hpp>

struct gzFile_s;

namespace halosolve::io {

// Text that is returned stays valid until the next call.
class Lines {
public:
    static constexpr Offset longest_line = Offset{1} << 20;
    static constexpr Offset unlimited = std::numeric_limits<Offset>::max();

    explicit Lines(const std::filesystem::path& file);

    // The next line, without its newline or a byte-order mark.
    std::optional<std::string_view> next();
    // The next whole lines, about `bytes` of them; empty at the end.
    std::string_view next_block(Offset bytes);

    // For plain text: passes over up to that many of the bytes that are kept, and returns where they start and end. The
    // lines that start there are for other readers of file(). Nothing else may follow.
    std::pair<Offset, Offset> hand_out(Offset bytes);
    const std::filesystem::path& file() const { return path_; }

    // Keeps the lines that start at begin <= byte < end.
    void keep_bytes(Offset begin, Offset end);
    // Keeps one of `shares` consecutive parts of those. Gzipped text cannot be entered midway, so it is inflated up to
    // the share's end; where its length is unknown, it is cut by lines, of which about `lines` are expected.
    void keep_share(Offset begin, Offset end, int share, int shares, Offset lines);
    bool shared_by_lines() const { return gzipped_ && end_position_ == unlimited; }
    // In lines or bytes, accordingly.
    Offset share_size() const { return share_size_; }

    // Gzipped text may only be about as long as the numbers in it need. This tells of more numbers found.
    void account_for(Offset numbers) { believable_ += numbers * bytes_per_number; }

    // Where the next line starts in the text.
    Offset position() const { return position_; }
    bool gzipped() const { return gzipped_; }
    // The size on the disk.
    Offset file_bytes() const { return file_bytes_; }

private:
    static constexpr Offset free_bytes = Offset{1} << 22, bytes_per_number = 256;
    struct Closer {
        void operator()(gzFile_s* file) const;
    };

    std::string_view window() const { return {buffer_.data() + start_, static_cast<std::size_t>(end_ - start_)}; }
    void fill(Offset bytes);
    void seek(Offset position);
    std::string_view take(Offset bytes);

    std::filesystem::path path_;
    std::unique_ptr<gzFile_s, Closer> file_;
    Offset file_bytes_;
    bool gzipped_;
    HostArray<char> buffer_;
    Offset start_ = 0, end_ = 0;  // of the window, in the buffer
    Offset position_ = 0;         // of the window, in the text
    bool exhausted_ = false;      // the window reaches the end of the text
    Offset end_position_ = unlimited, lines_left_ = unlimited, share_size_ = 0;
    Offset believable_ = free_bytes;  // the last position at which gzipped text may go on
};

}  // namespace halosolve::io
