#include <filesystem>
#include <memory>

#include <fmt/format.h>

#include <halosolve/distribution/timing.hpp>
#include <halosolve/kernels/tuning.hpp>
#include <halosolve/storage/fail.hpp>

#include "command.hpp"

namespace halosolve::cli {
namespace {

struct TuneFlags {
    double seconds = 30;
    std::string output;
};

// Such as "dense_gemv T float32".
std::string name_of(const ProfileKey& key) {
    const bool transposed = key.transposition != Transposition::none;
    return fmt::format("{}{} {}", to_string(key.family), transposed ? " T" : "", to_string(key.scalar));
}

std::string describe(const ProfileEntry* entry) {
    if (!entry) return "-";
    const Profile& profile = entry->profile;
    std::string generic = fmt::format("{:.1f}", 1e6 * entry->generic_seconds);
    if (profile == generic_profile(entry->device.kind, entry->key.family)) return generic;
    const std::string choice = entry->device.kind == DeviceKind::cpu ? std::to_string(profile.grain)
                               : profile.use_vendor                  ? "cuBLAS"
                                                    : fmt::format("{}x{}", profile.block, profile.waves);
    return fmt::format("{} > {:.1f} {}", generic, 1e6 * entry->seconds, choice);
}

std::string table(const Device& device, const ProfileSet& measured) {
    constexpr const char* row = "  {:<25}{:<23}{:<23}{:<25}{}\n";
    std::string text = fmt::format("Microseconds for each mix: generic > tuned, and its {}. A dash was not reached.\n",
                                   device.kind == DeviceKind::cpu ? "grain" : "block x waves");
    text += fmt::format(row, "", "tiny", "small", "medium", "large");
    for (const ProfileKey& key : tunable_keys()) {
        if (key.size != SizeClass::tiny) continue;
        const auto cell = [&](SizeClass size) {
            return describe(measured.find(device, {key.family, key.scalar, size, key.transposition}));
        };
        text += fmt::format(row, name_of(key), cell(SizeClass::tiny), cell(SizeClass::small), cell(SizeClass::medium),
                            cell(SizeClass::large));
    }
    return text;
}

std::filesystem::path output_path(const TuneFlags& flags) {
    if (!flags.output.empty()) return flags.output;
    std::filesystem::path path = tuned_profiles_path();
    if (path.empty()) bad_input("there is no place for the tuned file; name one with -o or HALOSOLVE_PROFILES");
    std::error_code ignored;  // saving says what is wrong
    std::filesystem::create_directories(path.parent_path(), ignored);
    return path;
}

// The file keeps its entries for other devices, and for keys that are not reached.
Outcome tune_device(const Context& context, const TuneFlags& flags) {
    const std::filesystem::path path = output_path(flags);
    std::string problem;
    ProfileDatabase database = open_profiles(path, problem);
    ProfileSet::require_writable(path);

    constexpr double share_for_measuring = 0.97;
    const Tuning tuning = tune(context.stream(), share_for_measuring * flags.seconds, database);
    Offset improved = 0;
    for (const ProfileEntry& entry : tuning.measured.entries()) {
        database.tuned.add(entry);
        improved += entry.profile != generic_profile(entry.device.kind, entry.key.family) ? 1 : 0;
    }
    database.tuned.save(path);

    const Offset measured = std::ssize(tuning.measured.entries());
    std::vector<std::string> unreached;
    unreached.reserve(tuning.unreached.size());
    for (const ProfileKey& key : tuning.unreached) unreached.push_back(name_of(key) + " " + to_string(key.size));
    Outcome outcome;
    outcome.record.add({{"output", path.string()},
                        {"measured", measured},
                        {"improved", improved},
                        {"unreached", unreached},
                        {"wrong_results", Offset{tuning.wrong_results}}});
    outcome.text = table(context.stream().device(), tuning.measured);
    outcome.text += line("keys", fmt::format("{} measured, {} of them not generic; {} not reached", measured, improved,
                                             unreached.size()));
    if (tuning.wrong_results > 0) {
        outcome.text += line("dropped", counted(tuning.wrong_results, "candidate") + " for a wrong result");
    }
    if (!problem.empty()) outcome.text += line("replaced", problem);
    const bool in_use = path == tuned_profiles_path();
    outcome.text += line("output", path.string() + (in_use ? "" : "; to use it, name it in HALOSOLVE_PROFILES"));
    return outcome;
}

// The first rank measures alone, since ranks may share a device.
Outcome run_tune(const Context& context, const TuneFlags& flags) {
    Outcome outcome;
    const double seconds = time_seconds(context, [&] {
        context.communicator().agree([&] {
            if (context.rank() == 0) outcome = tune_device(context, flags);
        });
    });
    outcome.record.add({{"seconds", seconds}});
    outcome.record.add_device(context);
    outcome.text += line("time", describe_seconds(seconds)) + line("device", describe_device(context));
    return outcome;
}

}  // namespace

Command tune_command() {
    const auto flags = std::make_shared<TuneFlags>();
    return {"tune",
            "Measure launch profiles for this device, and save them",
            {positive_flag("--seconds", "S", "The most time to take; the default is 30", flags->seconds),
             text_flag("-o,--output", "FILE", "Where to save them, in place of the file that the library reads",
                       flags->output)},
            [flags](const Context& context) { return run_tune(context, *flags); }};
}

}  // namespace halosolve::cli
