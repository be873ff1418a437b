#include "object_list.hpp"

#include <fmt/core.h>

namespace halosolve::cli {
namespace {

const char* role_of(const FileObject& object, const std::optional<StoredSystem>& system) {
    if (!system) return nullptr;
    if (object.name == system->A.name) return object.kind == ObjectKind::matrix ? "A" : nullptr;
    if (system->b && object.name == system->b->name) return "b";
    return system->x0 && object.name == system->x0->name ? "x0" : nullptr;
}

Record record_of(const FileObject& object, const char* role) {
    constexpr const char* kinds[] = {"matrix", "vector", "other"};
    Record record;
    record.add({{"name", object.name.empty() ? "/" : object.name},
                {"kind", kinds[static_cast<int>(object.kind)]},
                {"format", object.format},
                {"role", role ? Record::Value(role) : nullptr}});
    if (object.refusal.empty()) {
        record.add({{"rows", object.rows}, {"columns", object.columns}, {"complex", object.complex}});
    } else {
        record.add({{"refusal", object.refusal}});
    }
    return record;
}

std::string text_of(const FileObject& object, const char* role) {
    const std::string name = object.name.empty() ? "" : object.name + ": ";
    if (!object.refusal.empty()) return name + object.refusal;
    const std::string shape = object.kind == ObjectKind::vector
                                  ? fmt::format("vector of {}", object.rows)
                                  : fmt::format("{} x {} matrix", object.rows, object.columns);
    return fmt::format("{}{}{}, {}{}{}", name, object.complex ? "complex " : "", shape, object.format,
                       object.files.size() > 1 ? " in " + counted(std::ssize(object.files), "file") : "",
                       role ? fmt::format(" (taken as {})", role) : "");
}

}  // namespace

void add_objects(const std::vector<FileObject>& objects, const std::optional<StoredSystem>& system,
                 std::size_t most_lines, Outcome& outcome) {
    std::vector<Record> records;
    for (const FileObject& object : objects) {
        const char* role = role_of(object, system);
        if (records.size() < most_lines) outcome.text += line(records.empty() ? "holds" : "", text_of(object, role));
        records.push_back(record_of(object, role));
    }
    if (objects.empty()) outcome.text += line("holds", "no matrix or vector");
    if (objects.size() > most_lines) {
        outcome.text += line("", fmt::format("and {} more, which --list shows", objects.size() - most_lines));
    }
    outcome.record.add({{"objects", records}});
}

}  // namespace halosolve::cli
