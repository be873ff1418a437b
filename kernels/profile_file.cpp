// Profiles as JSON; docs/profiles.md describes the format.
#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include <nlohmann/json.hpp>

#include <halosolve/kernels/profile_database.hpp>
#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/file_replacement.hpp>

namespace halosolve {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* format_name = "halosolve-profiles";
constexpr int format_version = 1;

// In the order of their enumerations.
constexpr std::array family_names{"update", "reduction", "sparse", "dense_axpy", "dense_gemv", "dense_gemm"};
constexpr std::array scalar_names{"float32", "float64", "complex64", "complex128"};
constexpr std::array size_names{"tiny", "small", "medium", "large"};
constexpr std::array transposition_names{"none", "first", "second", "both"};
constexpr std::array origin_names{"tuned", "built-in", "nearest", "generic"};
constexpr std::array kind_names{"cpu", "gpu"};

template <class Enum, std::size_t N>
Enum named(const Json& object, const char* field, const std::array<const char*, N>& names) {
    const auto name = object.at(field).get<std::string>();
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) bad_input("there is no {} \"{}\"", field, name);
    return static_cast<Enum>(found - names.begin());
}

// get<int>() would wrap or truncate any other number.
int whole(const Json& object, const char* field) {
    const Json& value = object.at(field);
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() > std::numeric_limits<int>::max()) {
        bad_input("\"{}\" must be a whole number from 0 to 2^31 - 1", field);
    }
    return value.get<int>();
}

ProfileEntry read_entry(const Json& entry) {
    const Json& device = entry.at("device");
    return {{named<DeviceKind>(device, "kind", kind_names), 0, whole(device, "units"),
             whole(device, "compute_capability"), device.at("name").get<std::string>()},
            {named<Family>(entry, "family", family_names), named<ScalarKind>(entry, "scalar", scalar_names),
             named<SizeClass>(entry, "size", size_names),
             named<Transposition>(entry, "transposition", transposition_names)},
            {whole(entry, "block"), whole(entry, "waves"), whole(entry, "grain"), entry.at("use_vendor").get<bool>()},
            entry.value("seconds", 0.0),
            entry.value("generic_seconds", 0.0)};
}

Json write_entry(const ProfileEntry& entry) {
    const auto& [device, key, profile, seconds, generic_seconds] = entry;
    return {{"device",
             {{"kind", kind_names.at(static_cast<int>(device.kind))},
              {"name", device.name},
              {"compute_capability", device.compute_capability},
              {"units", device.units}}},
            {"family", to_string(key.family)},
            {"transposition", to_string(key.transposition)},
            {"scalar", to_string(key.scalar)},
            {"size", to_string(key.size)},
            {"block", profile.block},
            {"waves", profile.waves},
            {"grain", profile.grain},
            {"use_vendor", profile.use_vendor},
            {"seconds", seconds},
            {"generic_seconds", generic_seconds}};
}

// Runs `step`, with the file's name before any error.
template <class Step>
auto naming(const std::filesystem::path& path, Step step) {
    try {
        return step();
    } catch (const Error& error) {
        throw Error(error.cause(), path.string() + ": " + error.what());
    }
}

}  // namespace

const char* to_string(Family family) { return family_names.at(static_cast<int>(family)); }
const char* to_string(ScalarKind scalar) { return scalar_names.at(static_cast<int>(scalar)); }
const char* to_string(SizeClass size) { return size_names.at(static_cast<int>(size)); }
const char* to_string(Transposition transposition) { return transposition_names.at(static_cast<int>(transposition)); }
const char* to_string(ProfileOrigin origin) { return origin_names.at(static_cast<int>(origin)); }

ProfileSet ProfileSet::parse(std::string_view json) {
    try {
        const Json file = Json::parse(json);
        if (!file.contains("format") || file["format"] != format_name) bad_input("not a file of launch profiles");
        if (const int version = whole(file, "version"); version < 1 || version > format_version) {
            bad_input("format version {}, where this release reads up to {}", version, format_version);
        }
        ProfileSet set;
        set.revision_ = whole(file, "kernel_revision");
        for (const Json& entry : file.at("entries").get_ref<const Json::array_t&>()) set.add(read_entry(entry));
        return set;
    } catch (const Json::exception& error) {
        bad_input("damaged: {}", error.what());
    }
}

// An entry to a line.
std::string ProfileSet::json() const {
    std::ostringstream text;
    text << R"({"format": ")" << format_name << R"(", "version": )" << format_version << R"(, "kernel_revision": )"
         << revision_ << R"(, "entries": [)";
    for (const ProfileEntry& entry : entries_) text << (&entry == entries_.data() ? "\n" : ",\n") << write_entry(entry);
    text << "\n]}\n";
    return text.str();
}

ProfileSet ProfileSet::load(const std::filesystem::path& path) {
    return naming(path, [&] {
        std::error_code ignored;
        std::ifstream file;
        if (std::filesystem::is_regular_file(path, ignored)) file.open(path);
        if (!file.is_open()) bad_input("cannot be read");
        std::ostringstream text;
        text << file.rdbuf();
        return parse(text.str());
    });
}

void ProfileSet::require_writable(const std::filesystem::path& path) {
    naming(path, [&] { const FileReplacement trial(path); });
}

void ProfileSet::save(const std::filesystem::path& path) const {
    naming(path, [&] {
        FileReplacement file(path);
        const std::string text = json();
        write_at(file.temporary(), 0, {&text, 1});
        file.commit();
    });
}

}  // namespace halosolve
