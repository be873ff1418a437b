// The ranks that work together, and what they do as one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <mpi.h>

#include <halosolve/halo/traffic.hpp>
#include <halosolve/storage/error.hpp>
#include <halosolve/storage/team.hpp>
#include <halosolve/storage/trace_range.hpp>

namespace halosolve {

class Transport;
struct Watchdog;

// A private duplicate of an MPI communicator; copies share it. From barrier() to agree(), all is collective.
class Communicator {
public:
    // Starts MPI if the program has not, and then also ends it when the program exits.
    explicit Communicator(MPI_Comm parent = MPI_COMM_WORLD);

    int rank() const;
    int size() const;
    MPI_Comm native() const;
    bool operator==(const Communicator&) const = default;

    // What messages call a rank: its number in the communicator that this one was first split from.
    int name_of(int rank) const;
    const std::shared_ptr<Watchdog>& watchdog() const;
    // What the host has spent on this communicator.
    Traffic& traffic() const;
    // How kernels' data travels between these ranks. A Context chooses it.
    Transport& transport() const;
    void set_transport(std::shared_ptr<Transport> transport) const;

    void barrier() const;
    // The ranks that share this one's node.
    Communicator node() const;
    // The ranks that give this colour, which is not negative, in their order.
    Communicator split(int color) const;

    // The sum over the ranks, in rank order, of any trivially copyable type with an operator+.
    template <class Sum>
    Sum sum(Sum value) const {
        sum(&value, 1, SumType::of<Sum>());
        return value;
    }
    void sum(void* values, int count, SumType type) const;
    // Sums each value over the ranks while `work` runs, which may communicate too.
    void sum_during(std::span<double> values, const std::function<void()>& work) const;
    double max(double value) const;
    // The sum over the lower ranks.
    Offset sum_below(Offset value) const;

    // Every rank's value, in rank order.
    template <class T>
    std::vector<T> all_gather(const T& value) const {
        std::vector<T> all(size());
        all_gather(&value, all.data(), sizeof(T));
        return all;
    }
    void broadcast(std::string& text, int root) const;

    // Runs `step`, which must not use this communicator, and returns its result. If it throws on any rank, every rank
    // throws the lowest such rank's error.
    template <class Step>
    auto agree(Step&& step) const {
        if constexpr (std::is_void_v<std::invoke_result_t<Step>>) {
            agree_on(step);
        } else {
            std::optional<std::invoke_result_t<Step>> result;
            agree_on([&] { result.emplace(step()); });
            return std::move(*result);
        }
    }

    // Runs collective work. An exception that not every rank throws would leave the others waiting, so it ends the job.
    void together(const std::function<void()>& work) const;
    // Runs `work`, in which this rank waits for another to work for it, with the watchdog's time limit off.
    void patiently(const std::function<void()>& work) const;
    // Calls done(), which asks MPI, until it is true or the watchdog ends the job.
    void wait_until(const std::function<bool()>& done) const;

    // Ends every rank, for a fault that the others cannot be told of.
    [[noreturn]] void abort(int exit_status) const;

private:
    friend class Route;
    struct State;
    Communicator(MPI_Comm split, const Communicator& parent);
    void complete(MPI_Request& request) const;
    void all_gather(const void* mine, void* all, std::size_t bytes) const;
    void agree_on(const std::function<void()>& step) const;
    int next_round() const;

    std::shared_ptr<State> state_;
};

// Names what a rank is doing, for the watchdog's messages and as an NVTX range. `name` is a literal.
class Activity {
public:
    Activity(const Communicator& communicator, const char* name);
    Activity(const Activity&) = delete;
    Activity& operator=(const Activity&) = delete;
    ~Activity();

private:
    std::shared_ptr<Watchdog> watchdog_;
    const char* outer_;
    TraceRange range_;
};

}  // namespace halosolve
