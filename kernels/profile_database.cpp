#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include <halosolve/kernels/profile_database.hpp>
#include <halosolve/storage/bits.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

constexpr int max_waves = 1024;

// The best grain depends on the number of threads, and the best grid on the number of multiprocessors.
bool same_model(const Device& a, const Device& b) {
    return a.kind == b.kind && a.compute_capability == b.compute_capability && a.units == b.units && a.name == b.name;
}

// How many transpositions a family has: they are the first of the enumeration.
int forms_of(Family family) { return family == Family::dense_gemm ? 4 : family == Family::dense_gemv ? 2 : 1; }

const ProfileEntry* nearest_gpu(const ProfileSet& set, const Device& device, const ProfileKey& key) {
    const auto distance = [&](const ProfileEntry& entry) {
        const int capability = entry.device.compute_capability;
        return std::tuple(std::abs(capability - device.compute_capability), capability,
                          std::abs(entry.device.units - device.units));
    };
    const ProfileEntry* nearest = nullptr;
    for (const ProfileEntry& entry : set.entries()) {
        if (entry.device.kind != DeviceKind::gpu || entry.key != key) continue;
        if (!nearest || distance(entry) < distance(*nearest)) nearest = &entry;
    }
    return nearest;
}

std::filesystem::path path_in(const char* variable) {
    const char* value = std::getenv(variable);
    return value ? value : "";
}

}  // namespace

const std::vector<ProfileKey>& profile_keys() {
    static const std::vector<ProfileKey> keys = [] {
        std::vector<ProfileKey> all;
        for (int family = 0; family <= static_cast<int>(Family::dense_gemm); ++family) {
            for (int form = 0; form < forms_of(static_cast<Family>(family)); ++form) {
                for (int scalar = 0; scalar <= static_cast<int>(ScalarKind::complex128); ++scalar) {
                    for (int size = 0; size <= static_cast<int>(SizeClass::large); ++size) {
                        all.push_back({static_cast<Family>(family), static_cast<ScalarKind>(scalar),
                                       static_cast<SizeClass>(size), static_cast<Transposition>(form)});
                    }
                }
            }
        }
        return all;
    }();
    return keys;
}

void validate(const Profile& profile) {
    if (profile.block < warp_size || profile.block > max_block || profile.block % warp_size != 0) {
        bad_input("a profile's block must be a multiple of {0} from {0} to {1}, not {2}", warp_size, max_block,
                  profile.block);
    }
    if (profile.waves < 0 || profile.waves > max_waves) {
        bad_input("a profile's waves must be from 0 to {}, not {}", max_waves, profile.waves);
    }
    if (profile.grain < 1) bad_input("a profile's grain must be at least 1, not {}", profile.grain);
}

void ProfileSet::add(const ProfileEntry& entry) {
    validate(entry.profile);
    if (static_cast<int>(entry.key.transposition) >= forms_of(entry.key.family)) {
        bad_input("the family {} has no transposition \"{}\"", to_string(entry.key.family),
                  to_string(entry.key.transposition));
    }
    if (entry.device.units < 1 || entry.device.compute_capability < 0) {
        bad_input("a device cannot have {} units and compute capability {}", entry.device.units,
                  entry.device.compute_capability);
    }
    if (const ProfileEntry* old = find(entry.device, entry.key)) {
        entries_[old - entries_.data()] = entry;
    } else {
        entries_.push_back(entry);
    }
}

const ProfileEntry* ProfileSet::find(const Device& device, const ProfileKey& key) const {
    const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const ProfileEntry& entry) {
        return entry.key == key && same_model(entry.device, device);
    });
    return found == entries_.end() ? nullptr : &*found;
}

FoundProfile ProfileDatabase::find(const Device& device, const ProfileKey& key) const {
    const auto from = [](const ProfileEntry* entry, ProfileOrigin origin) {
        return FoundProfile{entry->profile, origin, entry->device.name};
    };
    if (const auto* entry = tuned.find(device, key); entry && !tuned.stale()) return from(entry, ProfileOrigin::tuned);
    if (!built_in.stale()) {
        if (const auto* entry = built_in.find(device, key)) return from(entry, ProfileOrigin::built_in);
        const auto* entry = device.kind == DeviceKind::gpu ? nearest_gpu(built_in, device, key) : nullptr;
        if (entry) return from(entry, ProfileOrigin::nearest);
    }
    return {generic_profile(device.kind, key.family), ProfileOrigin::generic, ""};
}

Profile generic_profile(DeviceKind kind, Family family) {
    // A grid that sums ends with a pass over its blocks, so it should have few.
    const bool streams = family == Family::update || family == Family::dense_axpy;
    return {.waves = kind == DeviceKind::gpu && !streams ? 1 : 0,
            .use_vendor = family == Family::dense_gemv || family == Family::dense_gemm};
}

const ProfileSet& built_in_profiles() {
    static const ProfileSet all = [] {
        const std::initializer_list<std::string_view> files{
#include "built_in_profiles.inc"
        };
        ProfileSet merged;
        for (const std::string_view text : files) {
            const ProfileSet file = ProfileSet::parse(text);
            if (file.stale()) continue;
            for (const ProfileEntry& entry : file.entries()) merged.add(entry);
        }
        return merged;
    }();
    return all;
}

std::filesystem::path tuned_profiles_path() {
    if (const char* named = std::getenv("HALOSOLVE_PROFILES")) return named;
    std::filesystem::path cache = path_in("XDG_CACHE_HOME");
    if (!cache.is_absolute()) cache = path_in("HOME") / ".cache";
    return cache.is_absolute() ? cache / "halosolve" / "profiles.json" : "";
}

ProfileDatabase open_profiles(const std::filesystem::path& tuned_file, std::string& problem) {
    ProfileDatabase database{.built_in = built_in_profiles()};
    problem.clear();
    std::error_code ignored;
    if (!std::filesystem::exists(tuned_file, ignored)) return database;
    try {
        ProfileSet tuned = ProfileSet::load(tuned_file);
        if (tuned.stale()) bad_input("{}: stale, since it was measured with other kernels", tuned_file.string());
        database.tuned = std::move(tuned);
    } catch (const Error& error) {
        problem = error.what();
    }
    return database;
}

const ProfileDatabase& default_profiles(bool report) {
    static const ProfileDatabase database = [&] {
        std::string problem;
        ProfileDatabase opened = open_profiles(tuned_profiles_path(), problem);
        if (report && !problem.empty()) {
            std::fprintf(stderr, "halosolve: warning: %s. It is not used; `halosolve tune` replaces it.\n",
                         problem.c_str());
        }
        return opened;
    }();
    return database;
}

}  // namespace halosolve
