#include <algorithm>
#include <cstdlib>

#include <halosolve/io/hdf5/heap_string.hpp>
#include <halosolve/io/hdf5/library.hpp>
#include <halosolve/io/hdf5/soundness.hpp>
#include <halosolve/io/object.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve::io::hdf5 {
namespace {

// Open MPI up to 5.0.9 copies the path and a suffix into 256 bytes, unchecked. ROMIO takes what precedes a colon for
// the name of a file system, and opens what follows it.
bool suits_mpi_io(const std::filesystem::path& file) {
    return file.native().size() <= 230 && file.native().find(':') == std::string::npos;
}

Id access_list(bool writing) {
    Id list = H5Pcreate(H5P_FILE_ACCESS);
    // The oldest format whose metadata has checksums.
    if (writing) check(H5Pset_libver_bounds(list, H5F_LIBVER_V18, H5F_LIBVER_V18));
    return list;
}

void work_and_close(hid_t file, const std::function<void(hid_t file)>& work) {
    try {
        work(file);
    } catch (...) {
        H5Fclose(file);
        throw;
    }
    check(H5Fclose(file));
}

}  // namespace

void fail() {
    std::string reason;
    const auto keep_innermost = [](unsigned /*depth*/, const H5E_error2_t* error, void* kept) -> herr_t {
        // Below a missing filter lie the details of the search for its plugin.
        std::string& text = *static_cast<std::string*>(kept);
        if (text.empty() && error->desc && error->maj_num != H5E_PLUGIN) text = error->desc;
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
    // HDF5 can leak on a damaged file, and then prints a page about it as the program ends, unless it is silenced.
    [[maybe_unused]] static const int silenced = std::atexit([] { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); });
    std::replace(reason.begin(), reason.end(), '\n', ' ');
    bad_input("HDF5 reports: {}", reason);
}

Quiet::Quiet() {
    H5Eget_auto2(H5E_DEFAULT, &handler_, &data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Quiet::~Quiet() { H5Eset_auto2(H5E_DEFAULT, handler_, data_); }

Id creation_list(hid_t list_class) {
    Id list = H5Pcreate(list_class);
    check(H5Pset_obj_track_times(list, false));
    return list;
}

void with_file(const Communicator& communicator, const std::filesystem::path& file, Access access,
               const std::function<void(hid_t file)>& work) {
    const Quiet quiet;
    const bool together = communicator.size() > 1 && access != Access::read_apart && suits_mpi_io(file);
    const Id properties = communicator.agree([&] { return access_list(access == Access::write); });
    if (together)
        communicator.agree([&] { check(H5Pset_fapl_mpio(properties, communicator.native(), MPI_INFO_NULL)); });
    // Without MPI-IO, ranks can read side by side, but must take turns to write.
    const bool in_turn = access == Access::write && !together;
    for (int turn = 0; turn < (in_turn ? communicator.size() : 1); ++turn) {
        const bool mine = !in_turn || turn == communicator.rank();
        const unsigned mode = access == Access::write ? H5F_ACC_RDWR : H5F_ACC_RDONLY;
        // If opening fails on some ranks only, the others leave the file open: closing would wait for those for ever.
        const hid_t id = communicator.agree([&] { return mine ? check(H5Fopen(file.c_str(), mode, properties)) : 0; });
        communicator.agree([&] {
            if (mine) work_and_close(id, work);
        });
    }
}

void with_new_file(const std::filesystem::path& file, const std::function<void(hid_t file)>& work) {
    const Quiet quiet;
    work_and_close(check(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, creation_list(H5P_FILE_CREATE), access_list(true))),
                   work);
}

Id open_object(hid_t parent, const std::string& name, bool follow_links) {
    if (follow_links) return H5Oopen(parent, name.c_str(), H5P_DEFAULT);
    const Id access = H5Pcreate(H5P_LINK_ACCESS);
    bool leaves_file = false;
    const H5L_elink_traverse_t refuse = [](const char*, const char*, const char*, const char*, unsigned*, hid_t,
                                           void* flag) -> herr_t {
        *static_cast<bool*>(flag) = true;
        return -1;
    };
    check(H5Pset_elink_cb(access, refuse, &leaves_file));
    const hid_t object = H5Oopen(parent, name.c_str(), access);
    if (leaves_file) bad_input("is a link to another file, and those are only followed with --follow-links");
    return object;
}

bool has_member(hid_t group, const std::string& name) { return check(H5Lexists(group, name.c_str(), H5P_DEFAULT)) > 0; }

bool has_attribute(hid_t object, const char* name) { return check(H5Aexists(object, name)) > 0; }

std::vector<GlobalIndex> read_counts_attribute(hid_t object, const char* name, int count) {
    const Id attribute = H5Aopen(object, name, H5P_DEFAULT);
    const Id type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    std::vector<GlobalIndex> counts(count, -1);
    if (H5Tget_class(type) == H5T_INTEGER && H5Sget_simple_extent_npoints(space) == count) {
        about(name, [&] { require_numbers(type); });
        check(H5Aread(attribute, H5T_NATIVE_INT64, counts.data()));
    }
    if (std::ranges::min(counts) < 0)
        bad_input("has an attribute {} that is not {} whole numbers from 0 up", name, count);
    return counts;
}

std::optional<std::string> read_string_attribute(hid_t object, const char* name) {
    if (!has_attribute(object, name)) return std::nullopt;
    const Id attribute = H5Aopen(object, name, H5P_DEFAULT);
    const Id type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1) {
        bad_input("has an attribute {} that is not one string", name);
    }
    std::string text;
    if (check(H5Tis_variable_str(type)) > 0) {
        text = read_heap_string(attribute);
    } else {
        text.resize(H5Tget_size(type));
        check(H5Aread(attribute, type, text.data()));
    }
    return text.substr(0, text.find('\0'));
}

// Of fixed length, so that the text lies under the header's checksum.
void write_string_attribute(hid_t object, const char* name, const std::string& text) {
    const Id type = H5Tcopy(H5T_C_S1), space = H5Screate(H5S_SCALAR);
    check(H5Tset_size(type, text.size() + 1));
    const Id attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    check(H5Awrite(attribute, type, text.c_str()));
}

}  // namespace halosolve::io::hdf5
