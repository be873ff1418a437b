#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include <halosolve/io/staged_file.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve::io {
namespace {

// An existing file, from some byte on.
class OpenFile {
public:
    OpenFile(const std::filesystem::path& path, Offset at) : file_(std::fopen(path.c_str(), "r+be")) {
        check(file_ != nullptr);
        seek(at);
    }

    void seek(Offset at) { check(fseeko(file_.get(), at, SEEK_SET) == 0); }
    void write(std::string_view bytes) {
        check(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
    }
    // Empty at the end of the file.
    std::string_view read(std::string& room) {
        const std::size_t got = std::fread(room.data(), 1, room.size(), file_.get());
        check(std::ferror(file_.get()) == 0);
        return {room.data(), got};
    }
    // A network file system may report a full disk only now.
    void close() { check(std::fclose(file_.release()) == 0); }

private:
    struct Closer {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };
    static void check(bool done) {
        if (!done) system_failure("cannot be written: {}", std::strerror(errno));
    }

    std::unique_ptr<std::FILE, Closer> file_;
};

// Bytes that wait for their place in a file: the first in memory, and the rest in a nameless file beside it.
class Spool {
public:
    explicit Spool(std::filesystem::path file) : file_(std::move(file)) {}

    void append(std::string_view bytes) {
        if (!rest_ && first_.size() + bytes.size() <= most_in_memory) {
            first_.reserve(most_in_memory);
            first_ += bytes;
            return;
        }
        if (!rest_) rest_.emplace(FileReplacement(file_.string() + ".part").temporary(), 0);
        rest_->write(bytes);
    }

    void write_at(Offset at) {
        if (first_.empty() && !rest_) return;
        OpenFile file(file_, at);
        file.write(first_);
        if (rest_) {
            rest_->seek(0);
            first_.resize(bytes_per_copy);
            for (std::string_view bytes; !(bytes = rest_->read(first_)).empty();) file.write(bytes);
            rest_->close();
        }
        file.close();
    }

private:
    static constexpr std::size_t most_in_memory = 1 << 24, bytes_per_copy = 1 << 20;

    std::filesystem::path file_;
    std::string first_;
    std::optional<OpenFile> rest_;
};

}  // namespace

StagedFile::StagedFile(Context context, const std::filesystem::path& target) : context_(std::move(context)) {
    std::string name;
    context_.communicator().agree([&] {
        if (context_.rank() == 0) name = file_.emplace(target).temporary();
    });
    context_.communicator().broadcast(name, 0);
    temporary_ = name;
}

void StagedFile::require_room(Offset bytes) const {
    context_.communicator().agree([&] {
        if (file_) file_->require_room(bytes);
    });
}

void StagedFile::write_in_order(const std::function<void(const Append&)>& produce) const {
    const Communicator& communicator = context_.communicator();
    Spool spool(temporary_);
    Offset size = 0;
    communicator.agree([&] {
        std::optional<OpenFile> start;  // only the first rank knows its place already
        if (context_.rank() == 0) start.emplace(temporary_, 0);
        produce([&](std::string_view bytes) {
            start ? start->write(bytes) : spool.append(bytes);
            size += std::ssize(bytes);
        });
        if (start) start->close();
    });
    const Offset at = communicator.sum_below(size);
    communicator.agree([&] { spool.write_at(at); });
}

void StagedFile::flush() const {
    context_.communicator().agree([&] { write_at(temporary_, 0, {}); });
}

void StagedFile::commit() {
    context_.communicator().agree([&] {
        if (file_) file_->commit();
    });
}

}  // namespace halosolve::io
