#include <cstdlib>
#include <new>

#include <fmt/core.h>

#include <halosolve/halo/communicator.hpp>

namespace halosolve {
namespace {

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
    std::atexit([] {
        if (!mpi_has_ended()) MPI_Finalize();
    });
}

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
    state_ = std::make_shared<State>();
    MPI_Comm_dup(parent, &state_->comm);
    // A failed MPI call leaves the ranks out of step, so it ends the job; no call here needs its status checked.
    MPI_Comm_set_errhandler(state_->comm, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(state_->comm, &state_->rank);
    MPI_Comm_size(state_->comm, &state_->size);
    MPI_Op_create(add_sums, /*commute=*/0, &state_->add);
}

int Communicator::rank() const { return state_->rank; }
int Communicator::size() const { return state_->size; }
MPI_Comm Communicator::native() const { return state_->comm; }
int Communicator::next_round() const { return state_->rounds ^= 1; }
void Communicator::barrier() const { MPI_Barrier(native()); }

Communicator Communicator::node() const {
    MPI_Comm shared = MPI_COMM_NULL;
    MPI_Comm_split_type(native(), MPI_COMM_TYPE_SHARED, rank(), MPI_INFO_NULL, &shared);
    Communicator result(shared);
    MPI_Comm_free(&shared);
    return result;
}

void Communicator::sum(void* values, int count, SumType type) const {
    if (size() == 1) return;
    current_sum = type;
    MPI_Allreduce(MPI_IN_PLACE, values, count, state_->blob(type.bytes), state_->add, native());
}

void Communicator::sum_during(std::span<double> values, const std::function<void()>& work) const {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM, native(),
                   &request);
    work();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

double Communicator::max(double value) const {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, native());
    return value;
}

Offset Communicator::sum_below(Offset value) const {
    Offset through_me = 0;
    MPI_Scan(&value, &through_me, 1, MPI_INT64_T, MPI_SUM, native());
    return through_me - value;
}

void Communicator::all_gather(const void* mine, void* all, std::size_t bytes) const {
    MPI_Allgather(mine, static_cast<int>(bytes), MPI_BYTE, all, static_cast<int>(bytes), MPI_BYTE, native());
}

void Communicator::broadcast(std::string& text, int root) const {
    int length = static_cast<int>(text.size());
    MPI_Bcast(&length, 1, MPI_INT, root, native());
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

    struct Failures {
        int count, lowest_rank;
        Cause cause;
        Failures operator+(Failures later) const {
            return count > 0 ? Failures{count + later.count, lowest_rank, cause} : later;
        }
    };
    const Failures all = sum(Failures{failure ? 1 : 0, rank(), failure ? failure->cause() : Cause::system});
    if (all.count == 0) return;
    std::string message = failure ? failure->what() : "";
    broadcast(message, all.lowest_rank);
    if (all.count < size()) message += fmt::format(" (on rank {})", all.lowest_rank);
    throw Error(all.cause, message, true);
}

void Communicator::abort(int exit_status) const {
    MPI_Abort(native(), exit_status);
    std::abort();
}

}  // namespace halosolve
