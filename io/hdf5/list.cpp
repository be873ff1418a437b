// Finds the objects of an HDF5 file. Each rank looks by itself, without MPI-IO, so that whatever is wrong with the
// file's structure shows before any collective call is made on it.
#include <set>

#include <halosolve/io/hdf5/layout.hpp>

namespace halosolve::io {
namespace hdf5 {
namespace {

constexpr Describe* layouts[] = {describe_binsparse, describe_plain_dataset};

// A group comes before its members. HDF5 follows no soft or external links here, and enters a group only once.
std::vector<std::string> all_paths(hid_t file) {
    std::vector<std::string> paths{"/"};
    const H5L_iterate_t add = [](hid_t /*group*/, const char* name, const H5L_info_t* /*link*/, void* list) -> herr_t {
        static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
        return 0;
    };
    check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, add, &paths));
    return paths;
}

bool describe(hid_t file, FileObject& object, std::vector<std::string>& members) {
    try {
        const Id node = open_object(file, object.name);
        for (Describe* layout : layouts) {
            if (layout(node, object, members)) return true;
        }
        return false;
    } catch (const Error& error) {
        object.refusal = error.what();
        return true;
    }
}

}  // namespace

RawEntries read_node(const FileObject& object, const Partition& rows, const std::function<RawEntries(Id node)>& read) {
    RawEntries entries;
    with_file(rows.context().communicator(), object.file, Access::read,
              [&](hid_t file) { entries = read(open_object(file, object.name)); });
    return entries;
}

}  // namespace hdf5

bool is_hdf5(const std::filesystem::path& file) {
    const hdf5::Quiet quiet;
    return H5Fis_hdf5(file.c_str()) > 0;
}

std::vector<FileObject> list_hdf5(const std::filesystem::path& file) {
    const hdf5::Quiet quiet;
    const hdf5::Id id = H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    std::vector<FileObject> objects;
    std::set<std::string> taken;
    for (const std::string& path : hdf5::all_paths(id)) {
        if (taken.contains(path)) continue;
        FileObject object;
        object.file = file;
        object.name = path;
        std::vector<std::string> members;
        if (hdf5::describe(id, object, members)) objects.push_back(object);
        for (const std::string& member : members) taken.insert(std::filesystem::path(path) / member);
    }
    return objects;
}

}  // namespace halosolve::io
