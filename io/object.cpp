#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fmt/ranges.h>
#include <unistd.h>

#include <halosolve/io/format.hpp>
#include <halosolve/io/object.hpp>
#include <halosolve/io/raw_file.hpp>

namespace halosolve {
namespace {

namespace fs = std::filesystem;
using Objects = std::vector<FileObject>;
using Names = std::vector<std::string>;

struct InputFormat {
    bool (*recognises)(const fs::path& file);
    Objects (*list)(const FileObject& blank);
};

constexpr InputFormat input_formats[] = {
    {io::is_hdf5, io::list_hdf5},
    {io::is_petsc, io::list_petsc},
    {io::is_matrix_market, io::list_matrix_market},
    {io::is_hypre, io::list_hypre},
};

// How files start that people bring and we do not read, and what to do about each.
constexpr std::pair<std::string_view, std::string_view> other_formats[] = {
    {"MATLAB 5.0 MAT-file", "is in MATLAB's older format, which is not HDF5; save it with -v7.3"},
    {"PK\3\4", "is a zip archive, such as SciPy's .npz; write the matrix with scipy.io.mmwrite or h5py"},
    {"%%NVAMGBinary", "is in AmgX's binary format; write it with matrix_writer=matrixmarket"},
};

Objects list_any_format(const fs::path& file, const ReadOptions& options) {
    if (access(file.c_str(), R_OK) != 0) bad_input("cannot be read: {}", std::strerror(errno));
    if (!fs::is_regular_file(file)) bad_input("is {}", fs::is_directory(file) ? "a directory" : "not a regular file");
    if (fs::file_size(file) == 0) bad_input("is empty");
    const std::string start = io::RawFile(file).read(0, 32);
    for (const auto& [signature, advice] : other_formats) {
        if (start.starts_with(signature)) bad_input("{}", advice);
    }
    FileObject blank;
    blank.file = file;
    blank.files = {file};
    blank.options = options;
    for (const InputFormat& format : input_formats) {
        if (format.recognises(file)) return format.list(blank);
    }
    bad_input("line 1: the format is unknown: expected a %%MatrixMarket banner{}",
              start.starts_with("\x1f\x8b")
                  ? "; any other format must be gunzipped first"
                  : ", HDF5, PETSc's binary format, or the bounds that start hypre's IJ files");
}

Names usual_names(VectorRole role) { return role == VectorRole::rhs ? Names{"b", "rhs"} : Names{"x0", "x"}; }

template <class Test>
Objects those(const Objects& objects, Test test) {
    Objects found;
    std::copy_if(objects.begin(), objects.end(), std::back_inserter(found), test);
    return found;
}

Objects of_kind(const Objects& objects, ObjectKind kind) {
    return those(objects, [&](const FileObject& object) { return object.kind == kind; });
}

std::string listing(const Objects& objects) {
    constexpr Offset most = 20;
    Names names;
    for (const FileObject& object : std::span(objects).first(lesser(std::ssize(objects), most))) {
        const std::string name = object.name.empty() ? "one unnamed object" : object.name;
        names.push_back(object.refusal.empty() ? fmt::format("{} ({} x {})", name, object.rows, object.columns)
                                               : fmt::format("{} (which {})", name, object.refusal));
    }
    if (std::ssize(objects) > most) names.push_back(fmt::format("and {} more", std::ssize(objects) - most));
    return names.empty() ? "nothing" : fmt::format("{}", fmt::join(names, ", "));
}

bool is_named(const FileObject& object, const std::string& last) {
    return object.name == last || object.name.ends_with("/" + last);
}

// The object named, or else the one that stands out among the candidates.
FileObject choose(const Objects& all, std::string_view name, const Objects& candidates, const Names& usual,
                  const char* noun) {
    if (!name.empty()) {
        std::string path = (fs::path("/") / name).lexically_normal();
        if (path.size() > 1 && path.back() == '/') path.pop_back();
        for (const FileObject& object : all) {
            if (object.name == path || object.name == name || (object.name.empty() && path == "/")) return object;
        }
        bad_input("has no object {}; it holds {}", name.starts_with('#') ? name : path, listing(all));
    }
    if (candidates.empty()) bad_input("has no {} that can be used; it holds {}", noun, listing(all));
    if (candidates.size() == 1) return candidates[0];
    for (const std::string& last : usual) {
        const Objects named = those(candidates, [&](const FileObject& one) { return is_named(one, last); });
        for (const FileObject& object : named) {
            if (named.size() == 1 || object.name == "/" + last) return object;
        }
    }
    bad_input("has more than one {}, so name the object: {}", noun, listing(candidates));
}

std::optional<FileObject> beside(const Objects& all, const FileObject& matrix, VectorRole role) {
    if (matrix.kind != ObjectKind::matrix) return std::nullopt;
    if (const std::string& name = role == VectorRole::rhs ? matrix.rhs : matrix.guess; !name.empty()) {
        return *std::find_if(all.begin(), all.end(), [&](const FileObject& object) { return object.name == name; });
    }
    if (!matrix.name.starts_with('/')) return std::nullopt;
    for (const fs::path& group : {fs::path(matrix.name), fs::path(matrix.name).parent_path()}) {
        for (const std::string& name : usual_names(role)) {
            // One that cannot be read is returned too: solving without it would be solving another system.
            for (const FileObject& object : all) {
                if (object.name == (group / name).string() && object.name != matrix.name) return object;
            }
        }
    }
    return std::nullopt;
}

// Dense arrays and single columns usually go with a matrix, so they give way to a sparse one unless they are named A.
Objects likely_matrices(const Objects& all) {
    const auto sparse = [](const FileObject& one) { return !one.dense && one.rows != 1 && one.columns != 1; };
    Objects matrices = of_kind(all, ObjectKind::matrix);
    if (std::none_of(matrices.begin(), matrices.end(), sparse)) return matrices;
    return those(matrices,
                 [&](const FileObject& one) { return sparse(one) || is_named(one, "") || is_named(one, "A"); });
}

template <class Work>
auto with_objects(const Context& context, fs::path file, const ReadOptions& options, Work work) {
    // hypre is given a stem, and appends each rank's number.
    std::error_code missing;
    if (!fs::exists(file, missing) && fs::exists(file.string() + ".00000", missing)) file += ".00000";
    return about(file,
                 [&] { return context.communicator().agree([&] { return work(list_any_format(file, options)); }); });
}

}  // namespace

std::string FileObject::label() const { return name.size() > 1 ? file.string() + ": " + name : file.string(); }

Objects list_objects(const Context& context, const fs::path& file, const ReadOptions& options) {
    return with_objects(context, file, options, [](const Objects& all) { return all; });
}

StoredSystem find_system(const Context& context, const fs::path& file, std::string_view object,
                         const ReadOptions& options) {
    return with_objects(context, file, options, [&](const Objects& all) {
        Objects candidates = likely_matrices(all);
        const Objects vectors = of_kind(all, ObjectKind::vector);
        if (candidates.empty() && vectors.size() == 1) candidates = vectors;
        const FileObject A = choose(all, object, candidates, {"", "A"}, "matrix");
        return StoredSystem{A, beside(all, A, VectorRole::rhs), beside(all, A, VectorRole::guess)};
    });
}

FileObject find_table(const Context& context, const fs::path& file, std::string_view object,
                      const ReadOptions& options) {
    return with_objects(context, file, options, [&](const Objects& all) {
        const Objects candidates = those(all, [](const FileObject& one) { return one.kind != ObjectKind::other; });
        return choose(all, object, candidates, {"coordinates", "coords", "coord"}, "array");
    });
}

FileObject find_vector(const Context& context, const fs::path& file, std::string_view object, VectorRole role,
                       const ReadOptions& options) {
    return with_objects(context, file, options, [&](const Objects& all) {
        Objects candidates = of_kind(all, ObjectKind::vector);
        if (candidates.empty()) {
            candidates = those(of_kind(all, ObjectKind::matrix),
                               [](const FileObject& matrix) { return matrix.rows == 1 || matrix.columns == 1; });
        }
        // A system's b must not pass for its x0 by being the only vector, nor the other way round.
        const VectorRole other = role == VectorRole::rhs ? VectorRole::guess : VectorRole::rhs;
        for (const FileObject& matrix : all) {
            if (const auto taken = beside(all, matrix, other)) {
                std::erase_if(candidates, [&](const FileObject& one) { return one.name == taken->name; });
            }
        }
        Names usual = usual_names(role);
        usual.insert(usual.begin(), "");
        if (const Objects matrices = of_kind(all, ObjectKind::matrix); matrices.size() == 1) {
            if (const auto own = beside(all, matrices[0], role)) usual.push_back(own->name);
        }
        return choose(all, object, candidates, usual, "vector");
    });
}

}  // namespace halosolve
