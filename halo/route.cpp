#include <algorithm>
#include <utility>

#include <halosolve/halo/route.hpp>

namespace halosolve {
namespace {

constexpr int data_tag = 2;  // 0 and 1 announce counts

// Calls post(rank, first byte, bytes) for each message. MPI counts in int, so a long share travels as several.
template <class Post>
void for_each_message(const std::vector<Neighbor>& neighbors, Offset item_bytes, Post post) {
    constexpr Offset longest = Offset{1} << 30;
    Offset at = 0;
    for (const Neighbor& neighbor : neighbors) {
        const Offset end = at + neighbor.count * item_bytes;
        for (; at < end; at = std::min(end, at + longest)) {
            post(neighbor.rank, at, static_cast<int>(std::min(longest, end - at)));
        }
    }
}

}  // namespace

void Transfer::wait() {
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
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
    for (int sent = 0, finished = 0; !finished;) {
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
    }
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

void Route::start(const void* outgoing, void* incoming, Offset item_bytes, Transfer& transfer) const {
    MPI_Comm comm = communicator_.native();
    for_each_message(sources_, item_bytes, [&](int rank, Offset at, int bytes) {
        MPI_Irecv(static_cast<char*>(incoming) + at, bytes, MPI_BYTE, rank, data_tag, comm,
                  &transfer.requests_.emplace_back());
    });
    for_each_message(targets_, item_bytes, [&](int rank, Offset at, int bytes) {
        MPI_Isend(static_cast<const char*>(outgoing) + at, bytes, MPI_BYTE, rank, data_tag, comm,
                  &transfer.requests_.emplace_back());
    });
}

}  // namespace halosolve
