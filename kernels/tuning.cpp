// A key's candidates are screened with a few timings each. The best few then run against the generic profile and the
// one in force, in rounds that interleave them so that drift affects all alike.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include <unistd.h>

#include <halosolve/kernels/tuning.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

constexpr int rounds = 9, finalists = 3;
constexpr double least_gain = 0.01;     // over the whole mix
constexpr double tie = 0.005;           // on one task, for which a parameter may make no difference at all
constexpr double sample_time = 200e-6;  // short kernels are repeated to fill this
constexpr int most_repeats = 64;

// Near each end of each size class. A CPU's caches are exceeded long before 10⁸.
std::vector<Offset> sizes_to_time(SizeClass size, bool gpu) {
    if (size == SizeClass::tiny) return {1'000, 8'000};
    if (size == SizeClass::small) return {20'000, 200'000};
    if (size == SizeClass::medium) return {1'000'000, 6'000'000};
    return gpu ? std::vector<Offset>{16'000'000, 100'000'000} : std::vector<Offset>{12'000'000};
}

bool is_dense(Family family) { return family >= Family::dense_axpy; }

std::vector<Profile> candidates(DeviceKind kind, Family family) {
    std::vector<Profile> all;
    Profile profile = generic_profile(kind, family);
    if (kind == DeviceKind::cpu) {
        for (profile.grain = 1024; profile.grain <= 262144; profile.grain *= 4) all.push_back(profile);
        return all;
    }
    profile.use_vendor = true;
    if (is_dense(family)) all.push_back(profile);
    profile.use_vendor = false;
    for (profile.block = 64; profile.block <= max_block; profile.block *= 2) {
        for (const int waves : {0, 1, 2, 4, 16}) {
            profile.waves = waves;
            all.push_back(profile);
        }
    }
    return all;
}

// A GPU refuses what it has no room for. A host grants it, and later kills the process.
Offset memory_to_use(const Stream& stream) {
    if (stream.on_gpu()) return std::numeric_limits<Offset>::max();
    Offset room = Offset{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE), number = 0, used = 0;
    std::ifstream summary("/proc/meminfo");
    for (std::string word; summary >> word;) {
        if (word == "MemAvailable:" && summary >> number) room = 1024 * number;
    }
    if (std::ifstream("/sys/fs/cgroup/memory.max") >> number &&
        std::ifstream("/sys/fs/cgroup/memory.current") >> used) {
        room = std::min(room, number - used);
    }
    return room / 2;
}

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

struct OutOfTime {};

// The k-th smallest.
double ranked(std::vector<double> values, int k) {
    std::nth_element(values.begin(), values.begin() + k, values.end());
    return values[k];
}

// The search for one key's profile.
class Search {
public:
    Search(const Stream& stream, const ProfileKey& key, double deadline)
        : stream_(stream), key_(key), deadline_(deadline) {}

    // Sizes the tasks' samples under the generic profile. Returns the time to run each once.
    double add(const std::vector<TuningTask>& tasks) {
        use_profile(stream_, key_.family, generic_);
        double total = 0;
        for (const TuningTask& task : tasks) {
            require_time(0);
            time_of(task.run);  // loads the kernel
            double once = time_of(task.run);
            if (once < sample_time / 8) once = time_of(repeated(task.run, 8)) / 8;  // without the wait's own cost
            const int repeats = static_cast<int>(std::clamp<double>(sample_time / once, 1, most_repeats));
            tasks_.push_back({task, repeats, once * repeats});
            total += once;
        }
        return total;
    }

    ProfileEntry run(const Profile& in_force, int& wrong_results) {
        std::vector<Contestant> field{{generic_}};
        for (const Profile& profile : screen(in_force, wrong_results)) field.push_back({profile});
        race(field);
        const Contestant &generic = field.front(), *best = &generic;
        for (const Contestant& other : field) {
            const bool holds_its_place = other.profile == in_force && best == &generic;
            if (never_slower(other, generic) && never_slower(other, *best) &&
                (holds_its_place || faster(other, *best))) {
                best = &other;
            }
        }
        return {stream_.device(), key_, best->profile, total_seconds(*best), total_seconds(generic)};
    }

private:
    struct Task : TuningTask {
        int repeats;
        double seconds;  // of a sample
    };
    struct Contestant {
        Profile profile;
        std::vector<std::vector<double>> samples{};  // by task and round

        double median(std::size_t task) const { return ranked(samples[task], rounds / 2); }
    };

    void require_time(double seconds) const {
        if (now() + std::max(seconds, 3 * slowest_) > deadline_) throw OutOfTime{};
    }

    double time_of(const std::function<void()>& work) const {
        stream_.synchronize();
        const double start = now();
        work();
        stream_.synchronize();
        const double seconds = std::max(now() - start, 1e-9);
        slowest_ = std::max(slowest_, seconds);
        return seconds;
    }

    static std::function<void()> repeated(const std::function<void()>& work, int repeats) {
        return [work, repeats] {
            for (int i = 0; i < repeats; ++i) work();
        };
    }

    // Short kernels are timed as a graph, as solvers run them, or the host's launches would hide any difference. The
    // dense families are not: there the cost of a library call is part of the choice.
    std::function<void()> sample_of(const Task& task) const {
        const std::function<void()> work = repeated(task.run, task.repeats);
        return task.repeats > 1 && !is_dense(key_.family) ? stream_.capture(work) : work;
    }

    // A sample's time over the generic profile's. It is infinite for a candidate too slow to be worth a sample, as
    // one that starts threads on a busy machine can be by a thousand times.
    double relative_time(const Task& task) const {
        const double hopeless = 4 * task.seconds / task.repeats + sample_time / 4;
        if (task.repeats > 1 && time_of(task.run) > hopeless && time_of(task.run) > hopeless) return INFINITY;
        const std::function<void()> sample = sample_of(task);
        return std::min(time_of(sample), time_of(sample)) / task.seconds;
    }

    // The profile in force, then the fastest few, among those that give the generic profile's results.
    std::vector<Profile> screen(const Profile& in_force, int& wrong_results) const {
        std::vector<std::pair<Profile, double>> scores{{in_force, 0}};
        for (const Profile& profile : candidates(stream_.device().kind, key_.family)) {
            if (profile != in_force) scores.emplace_back(profile, 0);
        }
        std::erase_if(scores, [&](const auto& score) { return score.first == generic_; });
        for (const Task& task : tasks_) {
            require_time(10 * task.seconds);
            use_profile(stream_, key_.family, generic_);
            task.keep_result();
            for (auto& [profile, score] : scores) {
                if (std::isinf(score)) continue;
                require_time(10 * task.seconds);
                use_profile(stream_, key_.family, profile);
                bool right = false;
                time_of([&] { right = task.same_result(); });
                wrong_results += right ? 0 : 1;
                score += right ? relative_time(task) : INFINITY;
            }
        }
        std::erase_if(scores, [](const auto& score) { return std::isinf(score.second); });
        std::ranges::sort(scores, {}, [&](const auto& s) { return s.first == in_force ? 0 : s.second; });
        std::vector<Profile> chosen;
        for (const auto& [profile, score] : scores) {
            if (std::ssize(chosen) < finalists + (scores[0].first == in_force ? 1 : 0)) chosen.push_back(profile);
        }
        return chosen;
    }

    void race(std::vector<Contestant>& field) const {
        for (const Task& task : tasks_) {
            std::vector<std::function<void()>> samples;
            for (Contestant& contestant : field) {
                use_profile(stream_, key_.family, contestant.profile);
                samples.push_back(sample_of(task));
                contestant.samples.emplace_back();
            }
            for (int round = -1; round < rounds; ++round) {  // the first only warms up
                for (std::size_t turn = 0; turn < field.size(); ++turn) {
                    const std::size_t i = (turn + round + 1) % field.size();
                    require_time(3 * task.seconds);
                    use_profile(stream_, key_.family, field[i].profile);
                    const double seconds = time_of(samples[i]);
                    if (round >= 0) field[i].samples.back().push_back(seconds);
                }
            }
        }
    }

    bool never_slower(const Contestant& a, const Contestant& b) const {
        for (std::size_t task = 0; task < tasks_.size(); ++task) {
            if (a.median(task) > (1 + tie) * b.median(task)) return false;
        }
        return total_seconds(a) <= total_seconds(b);
    }

    // Whether a's second worst round beats b's second best. Each task counts alike, whatever its size.
    bool faster(const Contestant& a, const Contestant& b) const {
        const auto scores = [&](const Contestant& contestant) {
            std::vector<double> sums(rounds);
            for (std::size_t task = 0; task < tasks_.size(); ++task) {
                for (int round = 0; round < rounds; ++round)
                    sums[round] += contestant.samples[task][round] / b.median(task);
            }
            return sums;
        };
        return ranked(scores(a), rounds - 2) < (1 - least_gain) * ranked(scores(b), 1);
    }

    double total_seconds(const Contestant& contestant) const {
        double total = 0;
        for (std::size_t task = 0; task < tasks_.size(); ++task)
            total += contestant.median(task) / tasks_[task].repeats;
        return total;
    }

    Stream stream_;
    ProfileKey key_;
    double deadline_;
    Profile generic_ = generic_profile(stream_.device().kind, key_.family);
    std::vector<Task> tasks_;
    mutable double slowest_ = 0;  // of all that was timed
};

// What the next smaller size class of a key took, from which the key's own cost is foreseen.
struct Cost {
    double seconds = 0;
    Offset elements = 0;
};

// Gives a search its tasks, for as many of the key's sizes as memory holds. Returns false if it should not start.
bool prepare(Search& search, const Stream& stream, const ProfileKey& key, const TaskMaker& make_tasks, double deadline,
             Cost& cost) {
    const std::vector<Offset> sizes = sizes_to_time(key.size, stream.on_gpu());
    const auto elements = static_cast<double>(std::reduce(sizes.begin(), sizes.end()));
    // Making arrays cannot be interrupted. For the two small classes it is quick, and their times say little.
    const Cost smaller = std::exchange(cost, {});
    const double start = now();
    if (start > deadline) return false;
    if (key.size >= SizeClass::medium &&
        (smaller.elements == 0 ||
         start + smaller.seconds * elements / static_cast<double>(smaller.elements) > deadline)) {
        return false;
    }
    // A candidate's check takes about as long as three samples.
    const auto passes = static_cast<double>(5 * std::ssize(candidates(stream.device().kind, key.family)) +
                                            (finalists + 1) * (rounds + 1));
    Cost mine;
    for (const Offset size : sizes) {
        if (tuning_bytes(key, size) > memory_to_use(stream)) break;
        std::vector<TuningTask> tasks;
        try {
            tasks = make_tasks(stream, key, size);
        } catch (const Error& error) {
            if (error.cause() != Cause::system) throw;  // otherwise there is no room for this size
            break;
        }
        mine = {mine.seconds + passes * search.add(tasks), mine.elements + size};
    }
    cost = {mine.seconds + (now() - start), mine.elements};
    return mine.elements > 0;
}

}  // namespace

std::vector<ProfileKey> tunable_keys() {
    std::vector<ProfileKey> keys = profile_keys();
    std::erase_if(keys, [](const ProfileKey& key) { return key.family == Family::dense_gemm; });  // always a library's
    std::ranges::stable_sort(keys, {}, [](const ProfileKey& key) {
        const bool narrow = key.scalar == ScalarKind::float32 || key.scalar == ScalarKind::complex64;
        return std::tuple(is_dense(key.family), key.scalar >= ScalarKind::complex64, key.size, narrow);
    });
    return keys;
}

Tuning tune(const Stream& stream, double seconds, const ProfileDatabase& in_force, const TaskMaker& make_tasks) {
    if (!(seconds > 0)) bad_input("the time for tuning must be above 0 seconds, not {}", seconds);
    const double deadline = now() + seconds;
    const auto restore = [&](const Stream* tuned) { use_profiles(*tuned, in_force); };
    const std::unique_ptr<const Stream, decltype(restore)> on_return(&stream, restore);
    Tuning tuning;
    std::map<std::tuple<Family, Transposition, ScalarKind>, Cost> costs;
    for (const ProfileKey& key : tunable_keys()) {
        use_profiles(stream, {});  // the checks run under generic profiles
        Search search(stream, key, deadline);
        try {
            if (prepare(search, stream, key, make_tasks, deadline,
                        costs[{key.family, key.transposition, key.scalar}])) {
                tuning.measured.add(search.run(in_force.find(stream.device(), key).profile, tuning.wrong_results));
                continue;
            }
        } catch (const OutOfTime&) {
            // A later key may be cheaper.
        }
        tuning.unreached.push_back(key);
    }
    return tuning;
}

}  // namespace halosolve
