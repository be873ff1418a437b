#include <array>

#include <halosolve/kernels/profile_database.hpp>

namespace halosolve {
namespace {

// A database resolved for one stream's device, so that a launch only indexes an array.
class ProfileTable {
public:
    explicit ProfileTable(const Stream& stream) { resolve(stream.device(), default_profiles()); }

    void resolve(const Device& device, const ProfileDatabase& database) {
        for (const ProfileKey& key : profile_keys()) (*this)[key] = database.find(device, key).profile;
    }

    Profile& operator[](const ProfileKey& key) {
        return at(at(at(at(profiles_, key.family), key.scalar), key.size), key.transposition);
    }

private:
    template <class T, auto Last>
    using By = std::array<T, static_cast<std::size_t>(Last) + 1>;

    template <class T, std::size_t N, class Enum>
    static T& at(std::array<T, N>& array, Enum e) {
        return array[static_cast<std::size_t>(e)];
    }

    By<By<By<By<Profile, Transposition::both>, SizeClass::large>, ScalarKind::complex128>, Family::dense_gemm>
        profiles_{};
};

}  // namespace

Profile launch_profile(const Stream& stream, Family family, ScalarKind scalar, Offset size,
                       Transposition transposition) {
    return stream.attachment<ProfileTable>()[{family, scalar, size_class(size), transposition}];
}

void use_profiles(const Stream& stream, const ProfileDatabase& database) {
    stream.attachment<ProfileTable>().resolve(stream.device(), database);
}

void use_profile(const Stream& stream, Family family, const Profile& profile) {
    validate(profile);
    for (const ProfileKey& key : profile_keys()) {
        if (key.family == family) stream.attachment<ProfileTable>()[key] = profile;
    }
}

}  // namespace halosolve
