#include <cerrno>
#include <cstring>
#include <random>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <halosolve/storage/descriptor.hpp>
#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/file_replacement.hpp>

namespace halosolve {
namespace {

namespace fs = std::filesystem;

// The caller can mend a wrong path; anything else is the system's fault.
[[noreturn]] void cannot_write(int code = errno) {
    const bool wrong_path = code == ENOENT || code == ENOTDIR || code == EACCES || code == EPERM || code == EROFS ||
                            code == ENAMETOOLONG || code == ELOOP;
    throw Error(wrong_path ? Cause::input : Cause::system, fmt::format("cannot be written: {}", std::strerror(code)));
}

Descriptor open_file(const fs::path& path, int flags) {
    Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0666));
    if (file.get() < 0) cannot_write();
    return file;
}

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

FileReplacement::FileReplacement(const fs::path& target) : target_(resolve(target)) {
    std::random_device random;
    temporary_ = target_.parent_path() / fmt::format(".halosolve-{:08x}{:08x}", random(), random());
    open_file(temporary_, O_WRONLY | O_CREAT | O_EXCL);
    // A private file stays private. Some file systems have no permissions, which is no reason to stop.
    std::error_code ignored;
    if (fs::exists(target_)) fs::permissions(temporary_, fs::status(target_).permissions(), ignored);
}

FileReplacement::~FileReplacement() {
    if (!committed_) unlink(temporary_.c_str());
}

void FileReplacement::require_room(Offset bytes) const {
    if (fallocate(open_file(temporary_, O_WRONLY).get(), 0, 0, bytes) != 0 && errno != EOPNOTSUPP) cannot_write();
}

void FileReplacement::commit() {
    if (rename(temporary_.c_str(), target_.c_str()) != 0) cannot_write();
    committed_ = true;
}

void write_at(const fs::path& path, Offset at, std::span<const std::string> pieces) {
    const Descriptor file = open_file(path, O_WRONLY);
    for (std::string_view rest : pieces) {
        while (!rest.empty()) {
            const ssize_t written = pwrite(file.get(), rest.data(), rest.size(), at);
            if (written < 0) cannot_write();
            rest.remove_prefix(written);
            at += written;
        }
    }
    // A network file system may report a full disk only now, and only to this descriptor.
    if (fsync(file.get()) != 0) cannot_write();
}

}  // namespace halosolve
