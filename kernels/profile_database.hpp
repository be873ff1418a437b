// Launch profiles by key and device: those that the user has tuned, those built in, and the generic ones.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <halosolve/kernels/profile.hpp>

namespace halosolve {

enum class SizeClass { tiny, small, medium, large };

constexpr SizeClass size_class(Offset size) {
    return static_cast<SizeClass>(int{size >= 10'000} + int{size >= 300'000} + int{size >= 10'000'000});
}

struct ProfileKey {
    Family family = Family::update;
    ScalarKind scalar = ScalarKind::float64;
    SizeClass size = SizeClass::large;
    Transposition transposition = Transposition::none;

    bool operator==(const ProfileKey&) const = default;
};

// Every key that a launch can have. Only dense_gemv and dense_gemm have transposed forms.
const std::vector<ProfileKey>& profile_keys();

struct ProfileEntry {
    Device device;  // its ordinal does not matter
    ProfileKey key;
    Profile profile;
    double seconds = 0, generic_seconds = 0;  // what the tuner's work took; 0 if it was not measured
};

// Throws unless every launcher can run with this profile.
void validate(const Profile& profile);

// What one file holds.
class ProfileSet {
public:
    // Goes up when the kernels change so much that earlier measurements no longer hold.
    static constexpr int kernel_revision = 1;

    // These throw if the text is damaged or from a later release. Every earlier format opens.
    static ProfileSet parse(std::string_view json);
    static ProfileSet load(const std::filesystem::path& path);
    std::string json() const;
    // The file is replaced whole or not at all.
    void save(const std::filesystem::path& path) const;
    // Throws now what save() would throw for a wrong path.
    static void require_writable(const std::filesystem::path& path);

    // Validates the entry, which replaces any with its key and device.
    void add(const ProfileEntry& entry);
    const ProfileEntry* find(const Device& device, const ProfileKey& key) const;  // null if there is none
    const std::vector<ProfileEntry>& entries() const { return entries_; }
    // Whether it was measured with other kernels. A database then ignores it.
    bool stale() const { return revision_ != kernel_revision; }

private:
    std::vector<ProfileEntry> entries_;
    int revision_ = kernel_revision;
};

enum class ProfileOrigin { tuned, built_in, nearest, generic };

struct FoundProfile {
    Profile profile;
    ProfileOrigin origin;
    std::string device;  // the name of the device that the entry is for; empty for a generic one
};

// An empty database gives generic profiles.
struct ProfileDatabase {
    ProfileSet tuned{}, built_in{};

    // The tuned entry for this device, else the built-in one, else that of the GPU with the nearest compute capability
    // (the lower on a tie), else the generic profile.
    FoundProfile find(const Device& device, const ProfileKey& key) const;
};

// Measured on no device in particular.
Profile generic_profile(DeviceKind kind, Family family);
// The files in kernels/profiles/, as they were when the library was built.
const ProfileSet& built_in_profiles();

// $HALOSOLVE_PROFILES, else halosolve/profiles.json in $XDG_CACHE_HOME or ~/.cache. Empty if the first is set to
// nothing, or none is set.
std::filesystem::path tuned_profiles_path();

// The built-in entries under those of a tuned file, which need not exist. A stale or damaged file is left out, and
// `problem` then says why.
ProfileDatabase open_profiles(const std::filesystem::path& tuned_file, std::string& problem);
// That database for tuned_profiles_path(). The first call reads it, and with `report` warns of any problem.
const ProfileDatabase& default_profiles(bool report = true);

// The names in files.
const char* to_string(Family family);
const char* to_string(ScalarKind scalar);
const char* to_string(SizeClass size);
const char* to_string(Transposition transposition);
const char* to_string(ProfileOrigin origin);

}  // namespace halosolve
