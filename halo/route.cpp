#include <algorithm>
#include <utility>

#include <halosolve/halo/route.hpp>
#include <halosolve/halo/vigil.hpp>
#include <halosolve/kernels/signals.hpp>

namespace halosolve {
namespace {

constexpr int data_tag = 2;  // 0 and 1 announce counts

}  // namespace

std::vector<Leg> legs_of(const std::vector<Neighbor>& neighbors, Offset item_bytes) {
    std::vector<Leg> legs;
    Offset at = 0;
    for (const Neighbor& neighbor : neighbors) {
        if (neighbor.count > 0) legs.push_back({neighbor.rank, at, neighbor.count * item_bytes});
        at += neighbor.count * item_bytes;
    }
    return legs;
}

Transfer::~Transfer() {
    for (std::size_t k = 0; k < requests_.size() && !mpi_has_ended(); ++k) {
        if (requests_[k] == MPI_REQUEST_NULL) continue;
        if (k < receives_) MPI_Cancel(&requests_[k]);
        k < receives_ ? MPI_Wait(&requests_[k], MPI_STATUS_IGNORE) : MPI_Request_free(&requests_[k]);
    }
}

void Transfer::receive(int rank, void* data, Offset bytes) {
    for (Offset at = 0; at < bytes; at += longest, ++receives_) {
        MPI_Irecv(static_cast<char*>(data) + at, static_cast<int>(std::min(longest, bytes - at)), MPI_BYTE, rank,
                  data_tag, communicator_.native(), &requests_.emplace_back());
    }
}

void Transfer::send(int rank, const void* data, Offset bytes) {
    for (Offset at = 0; at < bytes; at += longest) {
        MPI_Isend(static_cast<const char*>(data) + at, static_cast<int>(std::min(longest, bytes - at)), MPI_BYTE, rank,
                  data_tag, communicator_.native(), &requests_.emplace_back());
    }
}

void Transfer::wait(const std::function<void(std::size_t)>& done) {
    ended_.resize(requests_.size());
    communicator_.wait_until([&] {
        int count = MPI_UNDEFINED;
        if (!requests_.empty())
            MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, ended_.data(),
                         MPI_STATUSES_IGNORE);
        for (int k = 0; done && k < count; ++k) done(ended_[k]);
        return count == MPI_UNDEFINED;
    });
    requests_.clear();
    receives_ = 0;
}

// The non-blocking consensus of Hoefler, Siebert and Lumsdaine: a rank enters a barrier once its synchronous sends
// have been received, and listens until that barrier completes.
Route::Route(Communicator communicator, std::vector<Neighbor> targets)
    : communicator_(std::move(communicator)), targets_(std::move(targets)) {
    if (communicator_.size() == 1) {
        sources_ = targets_;
        return;
    }
    MPI_Comm comm = communicator_.native();
    const int tag = communicator_.next_round();  // a quick rank can be one round ahead, never two
    std::vector<MPI_Request> sends(targets_.size());
    for (std::size_t i = 0; i < targets_.size(); ++i) {
        MPI_Issend(&targets_[i].count, 1, MPI_INT64_T, targets_[i].rank, tag, comm, &sends[i]);
    }
    MPI_Request barrier = MPI_REQUEST_NULL;
    int sent = 0, finished = 0;
    const std::int64_t start = nanoseconds_now();
    communicator_.wait_until([&] {
        int waiting = 0;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, tag, comm, &waiting, &status);
        if (waiting) {
            Neighbor& source = sources_.emplace_back(Neighbor{status.MPI_SOURCE, 0});
            MPI_Recv(&source.count, 1, MPI_INT64_T, source.rank, tag, comm, MPI_STATUS_IGNORE);
        } else if (sent) {
            MPI_Test(&barrier, &finished, MPI_STATUS_IGNORE);
        } else {
            MPI_Testall(static_cast<int>(sends.size()), sends.data(), &sent, MPI_STATUSES_IGNORE);
            if (sent) MPI_Ibarrier(comm, &barrier);
        }
        return finished != 0;
    });
    Traffic& traffic = communicator_.traffic();
    traffic = traffic + Traffic{0, nanoseconds_now() - start, std::ssize(targets_), 8 * std::ssize(targets_), 1};
    std::sort(sources_.begin(), sources_.end(), [](Neighbor a, Neighbor b) { return a.rank < b.rank; });
}

Route Route::reversed() const {
    Route back = *this;
    std::swap(back.targets_, back.sources_);
    return back;
}

Route Route::widened(int width) const {
    Route wide = *this;
    for (Neighbor& target : wide.targets_) target.count *= width;
    for (Neighbor& source : wide.sources_) source.count *= width;
    return wide;
}

Offset Route::total(const std::vector<Neighbor>& neighbors) {
    Offset count = 0;
    for (const Neighbor& neighbor : neighbors) count += neighbor.count;
    return count;
}

void Route::move(const void* outgoing, void* incoming, Offset item_bytes) const {
    const std::int64_t start = nanoseconds_now();
    Transfer transfer(communicator_);
    for (const Leg& leg : legs_of(sources_, item_bytes))
        transfer.receive(leg.rank, static_cast<char*>(incoming) + leg.at, leg.bytes);
    for (const Leg& leg : legs_of(targets_, item_bytes))
        transfer.send(leg.rank, static_cast<const char*>(outgoing) + leg.at, leg.bytes);
    transfer.wait();
    Traffic& traffic = communicator_.traffic();
    traffic = traffic + Traffic{nanoseconds_now() - start, 0, std::ssize(targets_), sent() * item_bytes};
}

}  // namespace halosolve
