#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <halosolve/io/format.hpp>
#include <halosolve/io/hdf5/library.hpp>
#include <halosolve/replay/dump.hpp>

namespace halosolve {
namespace {

using Json = nlohmann::json;

const Json::json_pointer report_place("/halosolve/report");

// The root's metadata, if it is that of a dump.
std::optional<std::string> read_metadata(const Communicator& communicator, const FileObject& matrix) {
    using namespace io::hdf5;
    if (matrix.name != "/" || !matrix.format.starts_with("binsparse")) return std::nullopt;
    std::optional<std::string> text;
    with_file(communicator, matrix.file, Access::read,
              [&](hid_t file) { text = read_string_attribute(open_object(file, "/", false), "binsparse"); });
    const bool is_dump =
        text && Json::parse(*text, nullptr, /*allow_exceptions=*/false).contains(report_place / "dump");
    return is_dump ? text : std::nullopt;
}

}  // namespace

std::optional<Dump> Dump::of(const Context& context, const FileObject& matrix) {
    return about(matrix.label(), [&]() -> std::optional<Dump> {
        const std::optional<std::string> metadata = read_metadata(context.communicator(), matrix);
        if (!metadata) return std::nullopt;
        Dump dump(context, matrix);
        context.communicator().agree([&] {
            try {
                dump.parse(*metadata);
            } catch (const Json::exception& error) {
                bad_input("the description of the dump is damaged: {}", error.what());
            }
        });
        return dump;
    });
}

void Dump::parse(const std::string& json) {
    const Json report = Json::parse(json).at(report_place);
    const Json& dump = report.at("dump");
    for (const auto& option : dump.at("options").items())
        set_option(options_, option.key(), option.value().get<std::string>());
    options_.log = options_.dump = "off";
    dump.at("row_counts").get_to(row_counts_);
    dump.at("column_counts").get_to(column_counts_);
    dump.at("node_size").get_to(node_size_);
    if (node_size_ < 1 || matrix_.rows % node_size_ != 0)
        bad_input("its {} rows are not whole nodes of {}", matrix_.rows, node_size_);

    summary_ = fmt::format("{} ended with {} at iteration {}, on {} x {}", options_.name,
                           report.at("status").get<std::string>(), report.at("iterations").get<Offset>(),
                           row_counts_.size(), report.at("device_name").get<std::string>());
    if (report.at("precond") == "user")
        summary_ += "; it had the program's own preconditioner, which is not in the dump";
    if (dump.at("single_precision").get<bool>()) summary_ += "; it ran in float, and the replay runs in double";
}

Partition Dump::spread(const std::vector<GlobalIndex>& sizes, GlobalIndex size, int node_size) const {
    const GlobalIndex mine = std::ssize(sizes) == context_.ranks()
                                 ? sizes[context_.rank()]
                                 : GlobalIndex{Partition::equal(context_, size / node_size).local_size()} * node_size;
    Partition partition = Partition::from_local_size(context_, mine);
    if (partition.size() != size)
        bad_input_everywhere("its partition has {} rows or columns, and its matrix {}", partition.size(), size);
    return partition;
}

template <class T>
MatrixEntries<T> Dump::read_entries() const {
    equal_rows(context_, matrix_);  // refuses a size that the file does not back
    const auto [rows, columns] = about(matrix_.label(), [&] {
        return std::pair{spread(row_counts_, matrix_.rows, node_size_),
                         spread(column_counts_, matrix_.columns, node_size_)};
    });
    return halosolve::read_entries<T>(rows, columns, matrix_);
}

template <class T>
KeptExtras<T> Dump::read_extras(const Partition& rows) const {
    const std::vector<FileObject> objects = list_objects(context_, matrix_.file);
    const Partition nodes = Partition::from_local_size(context_, rows.local_size() / node_size_);
    KeptExtras<T> extras;
    KeptExtras<T>::for_each_kind(
        extras, extras, [&]<class U>(const char* kind, std::vector<Vector<U>>& vectors, auto&) {
            for (;;) {
                const auto found = std::ranges::find(
                    objects, fmt::format("/{}", dumped_vector_name(kind, vectors.size())), &FileObject::name);
                if (found == objects.end()) return;
                vectors.push_back(read_vector<U>(found->rows == rows.size() ? rows : nodes, *found));
            }
        });
    return extras;
}

#define INSTANTIATE(T)                                       \
    template MatrixEntries<T> Dump::read_entries<T>() const; \
    template KeptExtras<T> Dump::read_extras<T>(const Partition&) const;
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
