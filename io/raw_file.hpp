// A file's bytes, at any place, for any number of threads.
#pragma once

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <string>

#include <fcntl.h>

#include <halosolve/storage/descriptor.hpp>
#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/types.hpp>

namespace halosolve::io {

class RawFile {
public:
    explicit RawFile(const std::filesystem::path& file) : file_(open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
        if (file_.get() < 0) bad_input("cannot be opened");
        size_ = static_cast<Offset>(std::filesystem::file_size(file));
    }

    Offset size() const { return size_; }

    void read(Offset at, Offset bytes, void* data) const {
        for (Offset done = 0; done < bytes;) {
            const ssize_t got = pread(file_.get(), static_cast<char*>(data) + done, bytes - done, at + done);
            if (got > 0) done += got;
            if (got == 0 || (got < 0 && errno == EINVAL)) bad_input("ends before byte {}", at + bytes);
            if (got < 0 && errno != EINTR) bad_input("cannot be read: {}", std::strerror(errno));
        }
    }
    // Fewer bytes, where the file ends first.
    std::string read(Offset at, Offset bytes) const {
        std::string data(lesser(bytes, size_ - at), '\0');
        read(at, std::ssize(data), data.data());
        return data;
    }

private:
    Descriptor file_;
    Offset size_;
};

}  // namespace halosolve::io
