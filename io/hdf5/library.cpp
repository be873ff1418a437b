#include <algorithm>
#include <cstdlib>

#include <halosolve/io/hdf5/heap_string.hpp>
#include <halosolve/io/hdf5/library.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve::io::hdf5 {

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

// Open MPI up to 5.0.9 copies the path and a suffix into 256 bytes, unchecked.
bool suits_mpi_io(const std::filesystem::path& file) { return file.native().size() <= 230; }

Id creation_list(hid_t list_class) {
    Id list = H5Pcreate(list_class);
    check(H5Pset_obj_track_times(list, false));
    return list;
}

void with_file(const Communicator& communicator, const std::filesystem::path& file, Access access,
               const std::function<void(hid_t file)>& work) {
    const Quiet quiet;
    const Id properties = communicator.agree([&] {
        Id list = H5Pcreate(H5P_FILE_ACCESS);
        // The oldest format whose metadata has checksums.
        if (access == Access::create) check(H5Pset_libver_bounds(list, H5F_LIBVER_V18, H5F_LIBVER_V18));
        return list;
    });
    // ROMIO takes what precedes a colon for the name of a file system, and opens what follows it.
    const bool plain_path = suits_mpi_io(file) && file.native().find(':') == std::string::npos;
    // Ranks can also read side by side without MPI-IO; to write, they need it.
    if (communicator.size() > 1 && (access == Access::create || plain_path)) {
        communicator.agree([&] { check(H5Pset_fapl_mpio(properties, communicator.native(), MPI_INFO_NULL)); });
    }
    // If opening fails on some ranks only, the others leave the file open: closing would wait for those for ever.
    const hid_t id = communicator.agree([&] {
        if (access == Access::read) return check(H5Fopen(file.c_str(), H5F_ACC_RDONLY, properties));
        return check(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, creation_list(H5P_FILE_CREATE), properties));
    });
    communicator.agree([&] {
        try {
            work(id);
        } catch (...) {
            H5Fclose(id);
            throw;
        }
        check(H5Fclose(id));
    });
}

Id open_object(hid_t parent, const std::string& name) {
    const Id access = H5Pcreate(H5P_LINK_ACCESS);
    bool leaves_file = false;
    const H5L_elink_traverse_t refuse = [](const char*, const char*, const char*, const char*, unsigned*, hid_t,
                                           void* flag) -> herr_t {
        *static_cast<bool*>(flag) = true;
        return -1;
    };
    check(H5Pset_elink_cb(access, refuse, &leaves_file));
    const hid_t object = H5Oopen(parent, name.c_str(), access);
    if (leaves_file) bad_input("is a link to another file, and those are not followed");
    return object;
}

bool has_member(hid_t group, const std::string& name) { return check(H5Lexists(group, name.c_str(), H5P_DEFAULT)) > 0; }

std::optional<std::string> read_string_attribute(hid_t object, const char* name) {
    if (check(H5Aexists(object, name)) == 0) return std::nullopt;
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

// Of fixed length, since parallel HDF5 cannot write the other kind.
void write_string_attribute(hid_t object, const char* name, const std::string& text) {
    const Id type = H5Tcopy(H5T_C_S1), space = H5Screate(H5S_SCALAR);
    check(H5Tset_size(type, text.size() + 1));
    const Id attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    check(H5Awrite(attribute, type, text.c_str()));
}

}  // namespace halosolve::io::hdf5
