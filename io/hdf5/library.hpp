// HDF5's C interface, with identifiers that close themselves and failures as Errors.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <hdf5.h>

#include <halosolve/halo/communicator.hpp>

namespace halosolve::io::hdf5 {

// Throws HDF5's innermost reason for the call that has just failed.
[[noreturn]] void fail();

template <class Result>
Result check(Result result) {
    if (result < 0) fail();
    return result;
}

// Any identifier; making one checks it.
class Id {
public:
    Id(hid_t id) : id_(check(id)) {}
    Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
    ~Id() {
        if (id_ >= 0) H5Idec_ref(id_);
    }

    operator hid_t() const { return id_; }

private:
    hid_t id_;
};

// Keeps HDF5 from printing its error stack, and then gives the program's own handler back.
class Quiet {
public:
    Quiet();
    Quiet(const Quiet&) = delete;
    Quiet& operator=(const Quiet&) = delete;
    ~Quiet();

private:
    H5E_auto2_t handler_ = nullptr;
    void* data_ = nullptr;
};

// Properties for a new file, group or dataset that records no times, so that equal content gives equal bytes.
Id creation_list(hid_t list_class);

enum class Access {
    read,
    read_apart,  // without MPI-IO
    write        // into datasets that exist
};

// Opens the file on all ranks, runs `work` and closes the file, also when `work` fails on some. `work` must not
// communicate, and must have closed what it opened when it returns or throws.
void with_file(const Communicator& communicator, const std::filesystem::path& file, Access access,
               const std::function<void(hid_t file)>& work);

// The same on this rank alone, for a new file.
void with_new_file(const std::filesystem::path& file, const std::function<void(hid_t file)>& work);

// A group or dataset. Without `follow_links`, a link that leaves the file is an Error.
Id open_object(hid_t parent, const std::string& name, bool follow_links);
bool has_member(hid_t group, const std::string& name);

bool has_attribute(hid_t object, const char* name);
// It must exist, and hold that many whole numbers from 0 up.
std::vector<GlobalIndex> read_counts_attribute(hid_t object, const char* name, int count);
std::optional<std::string> read_string_attribute(hid_t object, const char* name);
void write_string_attribute(hid_t object, const char* name, const std::string& text);

}  // namespace halosolve::io::hdf5
