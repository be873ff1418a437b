// A file's bytes, at any place.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/types.hpp>

namespace halosolve::io {

class RawFile {
public:
    explicit RawFile(const std::filesystem::path& file) {
        if (!stream_.open(file, std::ios::in | std::ios::binary)) bad_input("cannot be opened");
        size_ = static_cast<Offset>(std::filesystem::file_size(file));
    }

    Offset size() const { return size_; }

    void read(Offset at, Offset bytes, void* data) {
        stream_.pubseekpos(at);
        if (stream_.sgetn(static_cast<char*>(data), bytes) != bytes) bad_input("ends before byte {}", at + bytes);
    }
    // Fewer bytes, where the file ends first.
    std::string read(Offset at, Offset bytes) {
        std::string data(lesser(bytes, size_ - at), '\0');
        read(at, std::ssize(data), data.data());
        return data;
    }

private:
    std::filebuf stream_;
    Offset size_;
};

}  // namespace halosolve::io
