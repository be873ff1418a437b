#include <cstdlib>
#include <new>
#include <utility>

#include <fmt/core.h>

#include <halosolve/halo/communicator.hpp>
#include <halosolve/halo/vigil.hpp>
#include <halosolve/kernels/signals.hpp>

namespace halosolve {
namespace {

// MPI hands an operation no context, and calls it on the thread that reduces.
thread_local SumType current_sum{};

void add_sums(void* earlier, void* later, int* count, MPI_Datatype* /*type*/) {  // NOLINT(*-non-const-parameter)
    for (int i = 0; i < *count; ++i) {
        const std::size_t at = i * current_sum.bytes;
        current_sum.add(static_cast<char*>(earlier) + at, static_cast<char*>(later) + at);
    }
}

}  // namespace

struct Communicator::State {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Op add = MPI_OP_NULL;
    std::vector<std::pair<std::size_t, MPI_Datatype>> blobs;  // opaque items by size, so that MPI never splits a sum
    int rank = 0, size = 1, rounds = 0;
    std::optional<Vigil> vigil;
    Traffic traffic;
    std::shared_ptr<Transport> transport;

    explicit State(MPI_Comm owned) : comm(owned) {
        // A failed MPI call leaves the ranks out of step, so it ends the job; no call here needs its status checked.
        MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
        MPI_Comm_rank(comm, &rank);
        MPI_Comm_size(comm, &size);
        MPI_Op_create(add_sums, /*commute=*/0, &add);
    }

    MPI_Datatype blob(std::size_t bytes) {
        for (const auto& [length, type] : blobs) {
            if (length == bytes) return type;
        }
        MPI_Datatype& type = blobs.emplace_back(bytes, MPI_DATATYPE_NULL).second;
        MPI_Type_contiguous(static_cast<int>(bytes), MPI_BYTE, &type);
        MPI_Type_commit(&type);
        return type;
    }

    ~State() {
        if (mpi_has_ended()) return;
        for (auto& entry : blobs) MPI_Type_free(&entry.second);
        MPI_Op_free(&add);
        MPI_Comm_free(&comm);
    }
};

Communicator::Communicator(MPI_Comm parent) {
    start_mpi();
    if (parent == MPI_COMM_NULL) throw Error(Cause::input, "the communicator is MPI_COMM_NULL");
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(parent, &comm);
    state_ = std::make_shared<State>(comm);
    state_->vigil.emplace(comm, std::make_shared<Watchdog>(), std::vector<int>());
    watchdog()->rank = rank();
    watchdog()->ends_mpi = max(mpi_is_ours() ? 0 : 1) == 0;
}

Communicator::Communicator(MPI_Comm split, const Communicator& parent) : state_(std::make_shared<State>(split)) {
    std::vector<int> names(size());
    MPI_Allgather(&parent.watchdog()->rank, 1, MPI_INT, names.data(), 1, MPI_INT, split);
    state_->vigil.emplace(split, parent.watchdog(), std::move(names));
}

int Communicator::rank() const { return state_->rank; }
int Communicator::size() const { return state_->size; }
MPI_Comm Communicator::native() const { return state_->comm; }
int Communicator::name_of(int rank) const { return state_->vigil->name_of(rank); }
const std::shared_ptr<Watchdog>& Communicator::watchdog() const { return state_->vigil->watchdog(); }
Traffic& Communicator::traffic() const { return state_->traffic; }
void Communicator::set_transport(std::shared_ptr<Transport> transport) const {
    state_->transport = std::move(transport);
}
int Communicator::next_round() const { return state_->rounds ^= 1; }
void Communicator::wait_until(const std::function<bool()>& done) const { state_->vigil->wait_until(done); }

Transport& Communicator::transport() const {
    if (!state_->transport) throw Error(Cause::input, "only a Context's communicator can carry a device's arrays");
    return *state_->transport;
}

void Communicator::complete(MPI_Request& request) const {
    const std::int64_t start = nanoseconds_now();
    wait_until([&] {
        int done = 0;
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        return done != 0;
    });
    traffic() = traffic() + Traffic{.reduction_ns = nanoseconds_now() - start, .reductions = 1};
}

void Communicator::barrier() const {
    if (size() == 1) return;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(native(), &request);
    complete(request);
}

Communicator Communicator::node() const {
    MPI_Comm shared = MPI_COMM_NULL;
    MPI_Comm_split_type(native(), MPI_COMM_TYPE_SHARED, rank(), MPI_INFO_NULL, &shared);
    return {shared, *this};
}

Communicator Communicator::split(int color) const {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(native(), color, rank(), &part);
    return {part, *this};
}

// Iterations wait for this, and MPI's blocking form is the faster. Nothing can watch that, so the ranks meet first if
// one might not come.
void Communicator::sum(void* values, int count, SumType type) const {
    if (size() == 1) return;
    const TraceRange range("reduction");
    if (watchdog()->seconds > 0 || (watchdog()->depth == 0 && watchdog()->ends_mpi)) barrier();
    const std::int64_t start = nanoseconds_now();
    current_sum = type;
    MPI_Allreduce(MPI_IN_PLACE, values, count, state_->blob(type.bytes), state_->add, native());
    traffic() = traffic() + Traffic{.reduction_ns = nanoseconds_now() - start, .reductions = 1};
}

void Communicator::sum_during(std::span<double> values, const std::function<void()>& work) const {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM, native(),
                   &request);
    try {
        work();
    } catch (...) {
        complete(request);  // before `values` goes
        throw;
    }
    complete(request);
}

double Communicator::max(double value) const {
    if (size() == 1) return value;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, native(), &request);
    complete(request);
    return value;
}

Offset Communicator::sum_below(Offset value) const {
    Offset through_me = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iscan(&value, &through_me, 1, MPI_INT64_T, MPI_SUM, native(), &request);
    complete(request);
    return through_me - value;
}

void Communicator::all_gather(const void* mine, void* all, std::size_t bytes) const {
    if (size() == 1) {
        std::memcpy(all, mine, bytes);
        return;
    }
    barrier();  // where a wait can be watched: the non-blocking form has a message for every rank
    MPI_Allgather(mine, static_cast<int>(bytes), MPI_BYTE, all, static_cast<int>(bytes), MPI_BYTE, native());
}

void Communicator::broadcast(std::string& text, int root) const {
    if (size() == 1) return;
    int length = static_cast<int>(text.size());
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&length, 1, MPI_INT, root, native(), &request);
    complete(request);
    text.resize(length);
    MPI_Bcast(text.data(), length, MPI_CHAR, root, native());
}

void Communicator::agree_on(const std::function<void()>& step) const {
    std::optional<Error> failure;
    try {
        step();
    } catch (const Error& error) {
        failure = error;
    } catch (const std::bad_alloc&) {
        failure = Error(Cause::system, "out of host memory");
    } catch (const std::exception& error) {
        failure = Error(Cause::system, error.what());
    }

    if (max(failure ? 1 : 0) == 0) return;
    struct Failures {
        int count, lowest_rank;
        Cause cause;
        bool known_to_all;  // of some of the ranks that work together
        Failures operator+(Failures later) const {
            return count > 0 ? Failures{count + later.count, lowest_rank, cause, known_to_all} : later;
        }
    };
    const Failures all = sum(Failures{failure ? 1 : 0, rank(), failure ? failure->cause() : Cause::system,
                                      failure && failure->collective()});
    std::string message = failure ? failure->what() : "";
    broadcast(message, all.lowest_rank);
    if (all.count < size() && !all.known_to_all) message += fmt::format(" (on rank {})", name_of(all.lowest_rank));
    throw Error(all.cause, message, true);
}

void Communicator::together(const std::function<void()>& work) const {
    try {
        work();
    } catch (const Error& error) {
        // It may have been collective only for some of these ranks.
        state_->vigil->require_company(error.what(), error.collective() ? 30 : 5);
        throw;
    } catch (const std::exception& error) {
        state_->vigil->require_company(error.what(), 5);
        throw;
    }
}

void Communicator::patiently(const std::function<void()>& work) const {
    const std::unique_ptr<bool, std::function<void(bool*)>> restore(
        &watchdog()->patient,
        [before = std::exchange(watchdog()->patient, true)](bool* patient) { *patient = before; });
    work();
}

void Communicator::abort(int exit_status) const {
    MPI_Abort(native(), exit_status);
    std::abort();
}

Activity::Activity(const Communicator& communicator, const char* name)
    : watchdog_(communicator.watchdog()), outer_(watchdog_->phase.exchange(name)), range_(name) {
    ++watchdog_->depth;
    ++activities;
}

Activity::~Activity() {
    watchdog_->phase = outer_;
    --watchdog_->depth;
    --activities;
}

}  // namespace halosolve
