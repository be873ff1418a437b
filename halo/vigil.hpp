// Waits for other ranks, and ends the job with a message if they cannot come.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <mpi.h>

namespace halosolve {

// The exit status of a job that is ended here.
inline constexpr int failure_status = 3;

// Starts MPI if the program has not, and then also ends it when the program exits.
void start_mpi();
bool mpi_is_ours();
bool mpi_has_ended();

// What a rank is doing, and how long it will wait. Communicators that are split from one share it.
struct Watchdog {
    int rank = 0;
    double seconds = 0;  // 0 for no limit
    std::atomic<const char*> phase = "communication";
    int depth = 0;          // of its Activities, to which all ranks are known to have come
    bool ends_mpi = false;  // on every rank, so that an exit waits for the others
    bool patient = false;   // another rank does work for this one, which may take any time

    // Prints that this rank gives up on those. Any thread may call it.
    void complain(std::span<const int> awaited) const;
    void complain_of_leaver(int leaver) const;
};

// How many Activities this thread is in, on any communicator.
inline thread_local int activities = 0;

class Vigil {
public:
    // `names` are what messages call the ranks; empty for their own numbers. Collective.
    Vigil(MPI_Comm comm, std::shared_ptr<Watchdog> watchdog, std::vector<int> names);
    Vigil(const Vigil&) = delete;
    Vigil& operator=(const Vigil&) = delete;
    ~Vigil();

    const std::shared_ptr<Watchdog>& watchdog() const { return watchdog_; }
    int name_of(int rank) const { return names_.empty() ? rank : names_[rank]; }

    // Calls done() until it is true.
    void wait_until(const std::function<bool()>& done);
    // For a failure in mid-step: returns if every rank has one within that time, and otherwise ends the job.
    void require_company(const std::string& failure, double seconds);

private:
    bool answer_roll_calls();
    [[noreturn]] void call_the_roll();
    void look_for_leavers() const;

    MPI_Comm comm_ = MPI_COMM_NULL;  // a duplicate, since its messages are in step with no others
    int size_ = 1;
    std::shared_ptr<Watchdog> watchdog_;
    std::vector<int> names_;
};

}  // namespace halosolve
