#include <cerrno>
#include <cstring>
#include <random>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <halosolve/io/staged_file.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve::io {
namespace {

namespace fs = std::filesystem;

// The caller can mend a wrong path; anything else is the system's fault.
[[noreturn]] void cannot_write(int code = errno) {
    const bool wrong_path = code == ENOENT || code == ENOTDIR || code == EACCES || code == EPERM || code == EROFS ||
                            code == ENAMETOOLONG || code == ELOOP;
    throw Error(wrong_path ? Cause::input : Cause::system, fmt::format("cannot be written: {}", std::strerror(code)));
}

class Descriptor {
public:
    Descriptor(const fs::path& path, int flags) : number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
        if (number_ < 0) cannot_write();
    }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { close(number_); }

    operator int() const { return number_; }

private:
    int number_;
};

// The file that a name leads to, so that a link is written through and not replaced.
fs::path resolve(fs::path target) {
    std::error_code error;
    const fs::file_status status = fs::status(target, error);
    if (error && status.type() != fs::file_type::not_found) cannot_write(error.value());
    if (!target.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
        bad_input("cannot be written: it is not a regular file");
    }
    if (fs::exists(status) && access(target.c_str(), W_OK) != 0) cannot_write();
    while (fs::is_symlink(target, error)) target = target.parent_path() / fs::read_symlink(target);
    return target;
}

}  // namespace

StagedFile::StagedFile(Context context, const fs::path& target) : context_(std::move(context)) {
    std::string name;
    context_.communicator().agree([&] {
        if (context_.rank() != 0) return;
        target_ = resolve(target);
        std::random_device random;
        name = target_.parent_path() / fmt::format(".halosolve-{:08x}{:08x}", random(), random());
        const Descriptor created(name, O_WRONLY | O_CREAT | O_EXCL);
        // A private file stays private. Some file systems have no permissions, which is no reason to stop.
        std::error_code ignored;
        if (fs::exists(target_)) fs::permissions(name, fs::status(target_).permissions(), ignored);
    });
    context_.communicator().broadcast(name, 0);
    temporary_ = name;
}

StagedFile::~StagedFile() {
    if (!committed_ && context_.rank() == 0) unlink(temporary_.c_str());
}

void StagedFile::require_room(Offset bytes) const {
    context_.communicator().agree([&] {
        if (context_.rank() != 0) return;
        if (fallocate(Descriptor(temporary_, O_WRONLY), 0, 0, bytes) != 0 && errno != EOPNOTSUPP) cannot_write();
    });
}

void StagedFile::write_in_order(std::span<const std::string> pieces) const {
    Offset bytes = 0;
    for (const std::string& piece : pieces) bytes += std::ssize(piece);
    Offset at = context_.communicator().sum_below(bytes);
    context_.communicator().agree([&] {
        const Descriptor file(temporary_, O_WRONLY);
        for (std::string_view rest : pieces) {
            while (!rest.empty()) {
                const ssize_t written = pwrite(file, rest.data(), rest.size(), at);
                if (written < 0) cannot_write();
                rest.remove_prefix(written);
                at += written;
            }
        }
        // A network file system may report a full disk only now, and only to this descriptor.
        if (fsync(file) != 0) cannot_write();
    });
}

void StagedFile::flush() const {
    context_.communicator().agree([&] {
        if (fsync(Descriptor(temporary_, O_WRONLY)) != 0) cannot_write();
    });
}

void StagedFile::commit() {
    context_.communicator().agree([&] {
        if (context_.rank() == 0 && rename(temporary_.c_str(), target_.c_str()) != 0) cannot_write();
    });
    committed_ = true;
}

}  // namespace halosolve::io
