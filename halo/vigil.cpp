#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>

#include <fmt/ranges.h>

#include <halosolve/halo/vigil.hpp>
#include <halosolve/storage/error.hpp>

namespace halosolve {
namespace {

constexpr int call_tag = 0, answer_tag = 1;
constexpr int leaving_tag = 32767;  // on MPI_COMM_WORLD; the highest that every MPI has

std::atomic<bool> started_here = false;

class Timer {
public:
    double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

bool completes_within(std::span<MPI_Request> requests, double seconds) {
    int done = 0;
    for (const Timer timer; !done && timer.seconds() < seconds; std::this_thread::yield())
        MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
    return done != 0;
}

// The sender of an empty message that has arrived, or -1.
int sender_of(int source, int tag, MPI_Comm comm) {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(source, tag, comm, &found, &status);
    return found ? status.MPI_SOURCE : -1;
}

int take_message(int tag, MPI_Comm comm) {
    const int sender = sender_of(MPI_ANY_SOURCE, tag, comm);
    if (sender >= 0) MPI_Recv(nullptr, 0, MPI_BYTE, sender, tag, comm, MPI_STATUS_IGNORE);
    return sender;
}

void post_message(int rank, int tag, MPI_Comm comm) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(nullptr, 0, MPI_BYTE, rank, tag, comm, &request);
    MPI_Request_free(&request);
}

[[noreturn]] void end_job(MPI_Comm comm) {
    MPI_Abort(comm, failure_status);
    std::abort();
}

// MPI_Finalize waits for every rank. So one that exits with a failure first tells a few others, who might otherwise
// wait for it for ever. Where all exit so, they take each other's notices.
void give_notice() {
    int rank = 0, size = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int expected = 0;
    for (int step = 1; step < size; step *= 2, ++expected)
        post_message((rank + step) % size, leaving_tag, MPI_COMM_WORLD);
    for (const Timer timer; expected > 0 && timer.seconds() < 2; std::this_thread::yield())
        expected -= take_message(leaving_tag, MPI_COMM_WORLD) >= 0 ? 1 : 0;
}

void end_mpi(int exit_status, void* /*argument*/) {
    if (mpi_has_ended()) return;
    int size = 1;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (activities > 0 && size > 1) {
        fmt::print(stderr, "halosolve: a rank exits in mid-work, and the others cannot go on without it\n");
        MPI_Abort(MPI_COMM_WORLD, exit_status != 0 ? exit_status : failure_status);
    }
    if (exit_status != 0) give_notice();
    MPI_Finalize();
}

}  // namespace

bool mpi_is_ours() { return started_here; }

bool mpi_has_ended() {
    int ended = 0;
    MPI_Finalized(&ended);
    return ended != 0;
}

void start_mpi() {
    if (mpi_has_ended()) throw Error(Cause::input, "MPI has been finalized, so no new context can be made");
    int started = 0;
    MPI_Initialized(&started);
    if (started) return;
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    started_here = true;
    on_exit(end_mpi, nullptr);
}

void Watchdog::complain(std::span<const int> awaited) const {
    constexpr std::size_t most = 20;
    const std::string who =
        awaited.empty() ? "ranks that are waiting too, in another call"
                        : fmt::format("rank{} {}{}", awaited.size() > 1 ? "s" : "",
                                      fmt::join(awaited.first(std::min(most, awaited.size())), ", "),
                                      awaited.size() > most ? fmt::format(" and {} more", awaited.size() - most) : "");
    fmt::print(stderr, "halosolve: watchdog: rank {} has waited {:g} s in {} for {}\n", rank, seconds, phase.load(),
               who);
}

void Watchdog::complain_of_leaver(int leaver) const {
    fmt::print(stderr, "halosolve: rank {} has left, while rank {} waits for it in {}\n", leaver, rank, phase.load());
}

Vigil::Vigil(MPI_Comm comm, std::shared_ptr<Watchdog> watchdog, std::vector<int> names)
    : watchdog_(std::move(watchdog)), names_(std::move(names)) {
    MPI_Comm_size(comm, &size_);
    if (size_ > 1) MPI_Comm_dup(comm, &comm_);
}

Vigil::~Vigil() {
    if (comm_ != MPI_COMM_NULL && !mpi_has_ended()) MPI_Comm_free(&comm_);
}

void Vigil::wait_until(const std::function<bool()>& done) {
    bool called = false;
    for (const Timer timer; !done();) {
        const double waited = timer.seconds();
        if (waited > 50e-6) std::this_thread::yield();  // the awaited rank may need this core
        if (waited < 0.1 || size_ == 1) continue;
        if (waited > 2 && started_here) look_for_leavers();
        if (watchdog_->seconds == 0) continue;
        called |= answer_roll_calls();
        if (waited > watchdog_->seconds && !called && !watchdog_->patient) call_the_roll();
    }
}

bool Vigil::answer_roll_calls() {
    const int caller = take_message(call_tag, comm_);
    if (caller >= 0) post_message(caller, answer_tag, comm_);
    return caller >= 0;
}

// Ranks that are waiting answer. The rest are what they wait for.
void Vigil::call_the_roll() {
    std::vector<bool> here(size_);
    for (int rank = 0; rank < size_; ++rank) post_message(rank, call_tag, comm_);
    for (const Timer timer; timer.seconds() < 1;) {
        answer_roll_calls();
        if (const int rank = take_message(answer_tag, comm_); rank >= 0) here[rank] = true;
    }
    std::vector<int> absent;
    for (int rank = 0; rank < size_; ++rank) {
        if (!here[rank]) absent.push_back(name_of(rank));
    }
    watchdog_->complain(absent);
    for (const Timer timer; timer.seconds() < 0.5;) answer_roll_calls();  // of ranks that began theirs later
    end_job(comm_);
}

void Vigil::look_for_leavers() const {
    if (sender_of(MPI_ANY_SOURCE, leaving_tag, MPI_COMM_WORLD) < 0) return;
    MPI_Group ours = MPI_GROUP_NULL, world = MPI_GROUP_NULL;
    MPI_Comm_group(comm_, &ours);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (int rank = 0; rank < size_; ++rank) {
        int in_world = MPI_UNDEFINED;
        MPI_Group_translate_ranks(ours, 1, &rank, world, &in_world);
        if (in_world == MPI_UNDEFINED || sender_of(in_world, leaving_tag, MPI_COMM_WORLD) < 0) continue;
        watchdog_->complain_of_leaver(name_of(rank));
        end_job(comm_);
    }
    MPI_Group_free(&ours);
    MPI_Group_free(&world);
}

void Vigil::require_company(const std::string& failure, double seconds) {
    if (size_ == 1) return;
    MPI_Request everyone = MPI_REQUEST_NULL;
    MPI_Ibarrier(comm_, &everyone);
    if (completes_within({&everyone, 1}, seconds)) return;
    fmt::print(stderr, "halosolve: rank {} failed in {}, and the others cannot go on without it: {}\n", watchdog_->rank,
               watchdog_->phase.load(), failure);
    end_job(comm_);
}

}  // namespace halosolve
