#include <cerrno>
#include <cstring>
#include <utility>

#include <zlib.h>

#include <halosolve/io/text/lines.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve::io {
namespace {

constexpr Offset read_ahead = Offset{1} << 13;

}  // namespace

void Lines::Closer::operator()(gzFile_s* file) const { gzclose(file); }

Lines::Lines(const std::filesystem::path& file) : path_(file), file_(gzopen(file.c_str(), "rbe")) {
    if (!file_) bad_input("cannot be read: {}", std::strerror(errno));
    file_bytes_ = static_cast<Offset>(std::filesystem::file_size(file));
    gzbuffer(file_.get(), 1 << 16);
    gzipped_ = gzdirect(file_.get()) == 0;
}

// Makes the window at least this long, unless the text ends first.
void Lines::fill(Offset bytes) {
    if (end_ - start_ >= bytes || exhausted_) return;
    if (start_ > 0) std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
    end_ -= std::exchange(start_, 0);
    if (std::ssize(buffer_) < bytes + read_ahead) buffer_.resize(bytes + read_ahead);
    const Offset wanted = bytes + read_ahead - end_;
    const auto got = static_cast<Offset>(gzfread(buffer_.data() + end_, 1, wanted, file_.get()));
    end_ += got;
    exhausted_ = got < wanted;
    int code = Z_OK;
    gzerror(file_.get(), &code);
    if (code == Z_ERRNO) bad_input("cannot be read: {}", std::strerror(errno));
    if (code != Z_OK) bad_input("the gzip data is {}", code == Z_BUF_ERROR ? "cut short" : "damaged");
}

void Lines::seek(Offset position) {
    if (gzseek(file_.get(), position, SEEK_SET) < 0) bad_input("cannot be read: {}", std::strerror(errno));
    position_ = position;
    believable_ = position + free_bytes;
    start_ = end_ = 0;
    exhausted_ = false;
}

// Consumes `bytes`, and the rest of the line in which they end.
std::string_view Lines::take(Offset bytes) {
    if (gzipped_ && position_ > believable_) {
        bad_input("has inflated to {} bytes, of which nearly all are blanks or comments; gunzip it if it is sound",
                  position_);
    }
    fill(bytes);
    std::size_t newline = window().find('\n', bytes - 1);
    while (newline == std::string_view::npos && !exhausted_) {
        const Offset searched = end_ - start_;
        if (searched > bytes + longest_line) bad_input("has a line of more than {} bytes", longest_line);
        fill(searched + 1);
        newline = window().find('\n', searched);
    }
    const std::string_view text = newline == std::string_view::npos ? window() : window().substr(0, newline + 1);
    start_ += std::ssize(text);
    position_ += std::ssize(text);
    return text;
}

std::optional<std::string_view> Lines::next() {
    const bool first = position_ == 0;
    std::string_view line = take(1);
    if (line.empty()) return std::nullopt;
    if (first && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    if (line.ends_with('\n')) line.remove_suffix(1);
    return line;
}

std::string_view Lines::next_block(Offset bytes) {
    if (position_ >= end_position_ || lines_left_ == 0) return {};
    const std::string_view block = take(lesser(bytes, end_position_ - position_));
    if (lines_left_ == unlimited) return block;
    std::size_t length = 0;
    for (; length < block.size() && lines_left_ > 0; --lines_left_) {
        length = lesser(block.find('\n', length), block.size() - 1) + 1;
    }
    return block.substr(0, length);
}

std::pair<Offset, Offset> Lines::hand_out(Offset bytes) {
    const Offset begin = position_;
    position_ = std::clamp(lesser(end_position_, file_bytes_), begin, begin + bytes);
    return {begin, position_};
}

void Lines::keep_bytes(Offset begin, Offset end) {
    end_position_ = end;
    if (begin == 0) return position_ == 0 ? void() : seek(0);
    // A line belongs to the share in which it starts.
    seek(begin - 1);
    take(1);
}

void Lines::keep_share(Offset begin, Offset end, int share, int shares, Offset lines) {
    const bool last = share == shares - 1;
    if (!gzipped_) end = lesser(end, file_bytes_);
    if (end != unlimited) {
        const Offset bytes = (end - begin) / shares, first = begin + bytes * share;
        share_size_ = last ? end - first : bytes;
        keep_bytes(first, first + share_size_);
        return;
    }
    keep_bytes(begin, end);
    share_size_ = lines / shares;
    for (Offset to_skip = share_size_ * share; to_skip > 0 && next(); --to_skip) account_for(1);
    if (!last) lines_left_ = share_size_;
}

}  // namespace halosolve::io
