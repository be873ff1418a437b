#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fmt/ranges.h>
#include <unistd.h>

#include <halosolve/io/format.hpp>
#include <halosolve/io/object.hpp>

namespace halosolve {
namespace {

namespace fs = std::filesystem;
using Objects = std::vector<FileObject>;
using Names = std::vector<std::string>;

struct InputFormat {
    const char* signature;  // for the message about a file of no known format
    bool (*recognises)(const fs::path& file);
    Objects (*list)(const fs::path& file);
};

constexpr InputFormat input_formats[] = {
    {"an HDF5 signature", io::is_hdf5, io::list_hdf5},
    {"a %%MatrixMarket banner", io::is_matrix_market, io::list_matrix_market},
};

Objects list_any_format(const fs::path& file) {
    if (access(file.c_str(), R_OK) != 0) bad_input("cannot be read: {}", std::strerror(errno));
    if (!fs::is_regular_file(file)) bad_input("is {}", fs::is_directory(file) ? "a directory" : "not a regular file");
    if (fs::file_size(file) == 0) bad_input("is empty");
    std::vector<const char*> signatures;
    for (const InputFormat& format : input_formats) {
        if (format.recognises(file)) return format.list(file);
        signatures.push_back(format.signature);
    }
    bad_input("line 1: the format is unknown: expected {}", fmt::to_string(fmt::join(signatures, " or ")));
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

// The object named, or else the one that stands out among the candidates.
FileObject choose(const Objects& all, std::string_view name, const Objects& candidates, const Names& usual,
                  const char* noun) {
    if (!name.empty()) {
        std::string path = (fs::path("/") / name).lexically_normal();
        if (path.size() > 1 && path.back() == '/') path.pop_back();
        for (const FileObject& object : all) {
            if (object.name == path || (object.name.empty() && path == "/")) return object;
        }
        bad_input("has no object {}; it holds {}", path, listing(all));
    }
    if (candidates.empty()) bad_input("has no {} that can be used; it holds {}", noun, listing(all));
    if (candidates.size() == 1) return candidates[0];
    for (const std::string& last : usual) {
        const Objects named = those(candidates, [&](const FileObject& one) { return one.name.ends_with("/" + last); });
        for (const FileObject& object : named) {
            if (named.size() == 1 || object.name == "/" + last) return object;
        }
    }
    bad_input("has more than one {}, so name the object: {}", noun, listing(candidates));
}

std::optional<FileObject> beside(const Objects& all, const FileObject& matrix, VectorRole role) {
    if (matrix.kind != ObjectKind::matrix) return std::nullopt;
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

template <class Work>
auto with_objects(const Context& context, const fs::path& file, Work work) {
    return about(file, [&] {
        return context.communicator().agree([&] {
            Objects objects = list_any_format(file);
            for (FileObject& object : objects) object.file = file;
            return work(objects);
        });
    });
}

}  // namespace

std::string FileObject::label() const { return name.size() > 1 ? file.string() + ": " + name : file.string(); }

Objects list_objects(const Context& context, const fs::path& file) {
    return with_objects(context, file, [](const Objects& all) { return all; });
}

StoredSystem find_system(const Context& context, const fs::path& file, std::string_view object) {
    return with_objects(context, file, [&](const Objects& all) {
        Objects candidates = of_kind(all, ObjectKind::matrix);
        const Objects vectors = of_kind(all, ObjectKind::vector);
        if (candidates.empty() && vectors.size() == 1) candidates = vectors;
        const FileObject A = choose(all, object, candidates, {"", "A"}, "matrix");
        return StoredSystem{A, beside(all, A, VectorRole::rhs), beside(all, A, VectorRole::guess)};
    });
}

FileObject find_vector(const Context& context, const fs::path& file, std::string_view object, VectorRole role) {
    return with_objects(context, file, [&](const Objects& all) {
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
        return choose(all, object, candidates, usual, "vector");
    });
}

}  // namespace halosolve
