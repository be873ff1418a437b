// The profile database, its files, its effect on launches, and the tuner.
#include <fstream>
#include <set>

#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/sparse.hpp>
#include <halosolve/kernels/sparse_conversion.hpp>
#include <halosolve/kernels/tuning.hpp>

#include "support/files.hpp"
#include "support/matrices.hpp"

namespace halosolve::test {
namespace {

using testing::HasSubstr;
using ProfileFiles = FileTest;

Device gpu(const std::string& name, int capability) { return {DeviceKind::gpu, 0, 100, capability, name}; }

// As the first release wrote it. It must always open.
const std::string version_1 = R"({"format": "halosolve-profiles", "version": 1, "kernel_revision": 1, "entries": [
{"device":{"kind":"gpu","name":"A","compute_capability":80,"units":100},"family":"dense_gemv","transposition":"first",
"scalar":"complex64","size":"medium","block":96,"waves":3,"grain":500,"use_vendor":true,"seconds":1,"generic_seconds":2}
]})";
const ProfileKey version_1_key{Family::dense_gemv, ScalarKind::complex64, SizeClass::medium, Transposition::first};

std::string replaced(std::string text, const std::string& old, const std::string& with) {
    return text.replace(text.find(old), old.size(), with);
}

TEST(Profiles, AreLookedUpInOrder) {
    const ProfileKey key;
    ProfileDatabase database;
    const auto expect = [&](const Device& device, ProfileOrigin origin, int block, const std::string& from) {
        const FoundProfile found = database.find(device, key);
        EXPECT_EQ(std::tuple(found.origin, found.profile.block, found.device), std::tuple(origin, block, from));
    };
    const int generic = generic_profile(DeviceKind::gpu, key.family).block;
    expect(gpu("mine", 85), ProfileOrigin::generic, generic, "");
    database.built_in.add({gpu("newer", 90), key, {.block = 32}});
    database.tuned.add({gpu("another", 85), key, {.block = 416}});
    expect(gpu("mine", 85), ProfileOrigin::nearest, 32, "newer");
    database.built_in.add({gpu("older", 80), key, {.block = 64}});
    expect(gpu("mine", 85), ProfileOrigin::nearest, 64, "older");
    expect(gpu("mine", 86), ProfileOrigin::nearest, 32, "newer");
    database.built_in.add({gpu("sibling", 85), key, {.block = 160}});
    database.built_in.add({gpu("mine", 85), key, {.block = 96}});
    expect(gpu("mine", 85), ProfileOrigin::built_in, 96, "mine");
    database.tuned.add({gpu("mine", 85), key, {.block = 192}});
    database.tuned.add({gpu("mine", 85), key, {.block = 128}});
    expect(gpu("mine", 85), ProfileOrigin::tuned, 128, "mine");
    EXPECT_EQ(database.find(Device::cpu(), key).origin, ProfileOrigin::generic);
    EXPECT_EQ(database.find(gpu("mine", 85), {.size = SizeClass::tiny}).origin, ProfileOrigin::generic);
}

TEST(Profiles, AStreamKeepsEveryKeyApart) {
    const Stream own(stream().device());
    ProfileDatabase database;
    int grain = 0;
    for (const ProfileKey& key : profile_keys()) database.tuned.add({own.device(), key, {.grain = ++grain}});
    use_profiles(own, database);
    constexpr Offset sizes[] = {9'999, 10'000, 300'000, 10'000'000};
    grain = 0;
    for (const auto& [family, scalar, size, form] : profile_keys()) {
        EXPECT_EQ(launch_profile(own, family, scalar, sizes[static_cast<int>(size)], form).grain, ++grain);
    }
    EXPECT_THAT([&] { use_profile(own, Family::update, {.block = 1024}); }, fails_with("multiple of 32"));
    EXPECT_TRUE(default_profiles().tuned.entries().empty());
}

// A sum's order follows its profile, so its last bits show that the launcher read the database.
TEST(Profiles, ChangeResultsByRoundingAndNoMore) {
    const Pattern& pattern = pattern_named("arrow");
    const auto values = random_values<double>(std::ssize(pattern.positions), 1), x = random_values<double>(6300, 2);
    const HostRows<double> host = owned_rows(Partition::equal(context(), pattern.rows), pattern, values);
    const Product product = reference_product(pattern, values, x);
    const auto u = random_values<double>(200'003, 3);
    long double squares = 0;
    for (const double value : u) squares += static_cast<long double>(value) * value;

    const Stream own(stream().device());
    const Csr<double> A(6300, {own, host.offsets}, {own, std::vector<Index>(host.columns.begin(), host.columns.end())},
                        {own, host.values});
    std::set<double> sums;
    std::vector<Offset> lengths;  // many, since two orders often round alike
    for (Offset n = 200'003; n > 50'000; n -= 3'001) lengths.push_back(n);
    for (const Profile profile :
         {Profile{32, 1, 1}, {96, 0, 77}, {160, 2, 5000}, {480, 1024, 1 << 30}, {512, 3, 40000}}) {
        ProfileDatabase database;
        for (const ProfileKey& key : profile_keys()) database.tuned.add({own.device(), key, profile});
        use_profiles(own, database);
        Buffer<double> v(own, u), y(own, pattern.rows);
        axpy(-2, v, v);
        EXPECT_TRUE(std::ranges::equal(v.to_host(), u, {}, std::negate()));
        for (const Offset n : lengths) sums.insert(dot(v.slice(0, n), v.slice(0, n)));
        EXPECT_NEAR(dot(v, v), static_cast<double>(squares), 1e-9);
        for (const Format format : {Format::csr, Format::ell, Format::sliced}) {
            gemv<double>(1, pack(A, format), Buffer<double>(own, x), 0, y, y);
            EXPECT_TRUE(matches(Vector<double>(Partition::equal(context(), pattern.rows), y.to_host()), product));
        }
    }
    EXPECT_GT(sums.size(), lengths.size());
}

TEST_F(ProfileFiles, AVersion1FileOpensAndSurvivesSaving) {
    ProfileSet::parse(version_1).save(directory / "saved.json");
    const ProfileSet set = ProfileSet::load(directory / "saved.json");
    const ProfileEntry* entry = set.find(gpu("A", 80), version_1_key);
    ASSERT_NE(entry, nullptr);
    EXPECT_EQ(entry->profile, (Profile{96, 3, 500, true}));
    EXPECT_EQ(entry->generic_seconds, 2);
    EXPECT_THAT([&] { set.save(directory / "absent/saved.json"); }, fails_with("saved.json: cannot be written"));
}

TEST_F(ProfileFiles, StaleAndDamagedFilesAreReportedAndNotUsed) {
    const std::filesystem::path path = directory / "tuned.json";
    const std::string current =
        replaced(version_1, "revision\": 1", "revision\": " + std::to_string(ProfileSet::kernel_revision));
    std::string problem;
    EXPECT_TRUE(open_profiles(path, problem).tuned.entries().empty());
    EXPECT_EQ(problem, "");
    std::ofstream(path) << current;
    EXPECT_EQ(open_profiles(path, problem).find(gpu("A", 80), version_1_key).origin, ProfileOrigin::tuned);

    const std::pair<std::string, const char*> faults[] = {
        {"", "damaged"},
        {current.substr(0, 200), "damaged"},
        {"[1, 2]", "not a file of launch profiles"},
        {replaced(version_1, "revision\": 1", "revision\": 0"), "stale"},
        {replaced(current, "\"version\": 1", "\"version\": 99"), "format version 99"},
        {replaced(current, "96", "100"), "multiple of 32"},
        {replaced(current, "96", "1024"), "multiple of 32"},
        {replaced(current, "96", "4294967392"), "whole number"},
        {replaced(current, "96", "96.5"), "whole number"},
        {replaced(current, "\"waves\":3", "\"waves\":-3"), "whole number"},
        {replaced(current, "\"waves\":3", "\"waves\":30000"), "waves must be"},
        {replaced(current, "500", "0"), "grain must be"},
        {replaced(current, "\"grain\"", "\"rain\""), "damaged"},
        {replaced(current, "medium", "vast"), "no size \"vast\""},
        {replaced(current, "dense_gemv", "update"), "no transposition"},
    };
    for (const auto& [text, words] : faults) {
        std::ofstream(path) << text;
        EXPECT_TRUE(open_profiles(path, problem).tuned.entries().empty()) << words;
        EXPECT_THAT(problem, testing::AllOf(HasSubstr(path.string()), HasSubstr(words)));
    }
}

TEST(Profiles, BuiltInEntriesWereMeasuredAndAreNoSlower) {
    for (const ProfileEntry& entry : built_in_profiles().entries()) {
        EXPECT_GT(entry.seconds, 0);
        EXPECT_LE(entry.seconds, entry.generic_seconds);
    }
    for (const ProfileKey& key : profile_keys()) validate(default_profiles().find(stream().device(), key).profile);
}

TEST(Tuner, TasksAgreeUnderAnotherProfile) {
    const Stream own(stream().device());
    for (const ProfileKey& key : tunable_keys()) {
        if (key.size != SizeClass::tiny) continue;
        own.reset_peak();
        const std::vector<TuningTask> tasks = tuning_tasks(own, key, 4000);
        EXPECT_LE(own.memory_use().peak_bytes, tuning_bytes(key, 4000)) << to_string(key.family);
        ASSERT_FALSE(tasks.empty());
        for (const TuningTask& task : tasks) {
            use_profiles(own, {});
            task.keep_result();
            use_profile(own, key.family, {64, 1, 100});
            if (key.family < Family::dense_axpy) own.capture(task.run)();
            EXPECT_TRUE(task.same_result()) << to_string(key.family) << ' ' << to_string(key.scalar);
        }
        if (key.family == Family::update) {
            EXPECT_FALSE(tasks[0].same_result());  // another task's result is the one kept
        }
    }
}

TEST(Tuner, NeverKeepsAWrongResultAndSkipsWhatDoesNotFit) {
    const Stream own(stream().device());
    own.limit_memory(8 * 1000);
    const ProfileKey first = tunable_keys().front();
    const Profile generic = generic_profile(own.device().kind, first.family), wrong{96, 3, 77};
    ProfileDatabase in_force;
    in_force.tuned.add({own.device(), first, wrong});
    const auto make_tasks = [&](const Stream&, const ProfileKey& key, Offset size) {
        const auto x = std::make_shared<Buffer<double>>(own, key == first ? size : 1001);
        const auto is_generic = [&] { return launch_profile(own, first.family, first.scalar, 1) == generic; };
        return std::vector<TuningTask>{{[x] { fill(*x, 1); }, [] {}, is_generic}};
    };
    const Tuning tuning = tune(own, 1e6, in_force, make_tasks);
    ASSERT_EQ(tuning.measured.entries().size(), 1U);
    EXPECT_EQ(tuning.measured.entries()[0].profile, generic);
    EXPECT_GT(tuning.wrong_results, 1);
    EXPECT_EQ(tuning.unreached.size(), tunable_keys().size() - 1);
    EXPECT_EQ(launch_profile(own, first.family, first.scalar, 1), wrong);
    EXPECT_TRUE(tune(own, 1e-12).measured.entries().empty());
}

}  // namespace
}  // namespace halosolve::test
