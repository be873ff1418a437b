// Finds the objects of an HDF5 file. Each rank looks by itself, without MPI-IO, so that whatever is wrong with the
// file's structure shows before any collective call is made on it.
#include <set>

#include <halosolve/io/hdf5/layout.hpp>

namespace halosolve::io {
namespace hdf5 {
namespace {

constexpr Describe* layouts[] = {describe_binsparse, describe_matlab_sparse, describe_scipy_group,
                                 describe_plain_dataset};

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
        const Id node = open_object(file, object.name, object.options.follow_links);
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

}  // namespace hdf5

bool is_hdf5(const std::filesystem::path& file) {
    const hdf5::Quiet quiet;
    return H5Fis_hdf5(file.c_str()) > 0;
}

std::vector<FileObject> list_hdf5(const FileObject& blank) {
    const hdf5::Quiet quiet;
    const hdf5::Id id = H5Fopen(blank.file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    std::vector<FileObject> objects;
    std::set<std::string> taken;
    for (const std::string& path : hdf5::all_paths(id)) {
        const bool matlabs_own = path.starts_with("/#refs#") || path.starts_with("/#subsystem#");
        if (matlabs_own || taken.contains(path)) continue;
        FileObject object = blank;
        object.name = path;
        std::vector<std::string> members;
        if (hdf5::describe(id, object, members)) objects.push_back(object);
        for (const std::string& member : members) taken.insert(std::filesystem::path(path) / member);
    }
    return objects;
}

}  // namespace halosolve::io
