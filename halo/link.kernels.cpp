#include <algorithm>
#include <numeric>
#include <utility>

#include <halosolve/halo/link.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/kernels/signals.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// Arrays of any type are moved as these.
using Word __attribute__((may_alias)) = std::uint32_t;

struct Piece {
    int peer;
    Index first;  // among the words of its round
    Offset at;    // in the array
};

// Without a list, there is a piece for every peer: they have the same length, and lie `stride` apart.
struct Pieces {
    const Piece* list;
    int count;
    Index words, stride;

    HALOSOLVE_HD Piece operator[](int k) const {
        return list ? list[k] : Piece{k, k * (words / count), Offset{k} * stride};
    }
    HALOSOLVE_HD Piece with_word(Index word) const {
        if (!list) return (*this)[word / (words / count)];
        int k = count - 1;
        while (list[k].first > word) --k;
        return list[k];
    }
};

}  // namespace

struct Link::Peer {
    Word *there, *here;  // this rank's slots in the peer's inbox, and the peer's in this one
    Signal *delivered_there, *taken_there;
    std::uint64_t sent = 0, received = 0;
};

// At most one piece for each peer and direction.
struct Link::Round {
    const Word* outgoing;
    Word* arrived;
    Pieces out, in;
};

namespace {

// The sums of Put and Take only tell finish() that every thread is done.
struct Put {
    Link::Round round;
    Link::Peer* peers;
    Index slot;

    HALOSOLVE_HD int operator()(Offset word) const {
        const Piece piece = round.out.with_word(static_cast<Index>(word));
        const Link::Peer& peer = peers[piece.peer];
        peer.there[peer.sent % 2 * slot + (word - piece.first)] = round.outgoing[piece.at + (word - piece.first)];
        return 0;
    }
    HALOSOLVE_HD void finish(int /*done*/) const {
        fence();
        for (int k = 0; k < round.out.count; ++k) {
            Link::Peer& peer = peers[round.out[k].peer];
            publish(peer.delivered_there->count, ++peer.sent);
        }
    }
};

// A thread for each piece. One that comes in must have arrived. For one that went out, the other slot must be free,
// so that the next Put need not wait.
struct Await {
    Link::Round round;
    Link::Peer* peers;
    Signals* signals;
    std::int64_t patience;

    HALOSOLVE_HD int operator()(Offset task) const {
        const int k = static_cast<int>(task);
        if (k < round.in.count) return arrival_from(round.in[k].peer);
        const int peer = round.out[k - round.in.count].peer;
        return await(signals->taken[peer], peers[peer].sent - 1);
    }
    HALOSOLVE_HD int arrival_from(int peer) const { return await(signals->delivered[peer], peers[peer].received + 1); }
    // Returns 1 if it gives up. The end of the kernel orders what follows.
    HALOSOLVE_HD int await(Signal& signal, std::uint64_t wanted) const {
        for (const std::int64_t start = nanoseconds_now(); observe(signal.count) < wanted; give_way()) {
            if (nanoseconds_now() - start < patience) continue;
            publish(signal.awaited, wanted);
            return 1;
        }
        return 0;
    }
    HALOSOLVE_HD void finish(int late) const {
        if (late == 0) return;
        fence();
        publish(signals->gate, 1U);
        fence();
    }
};

// Both steps for the few words of a sum, with a thread for each peer. A peer's piece also shows that its slots are
// free.
struct PutAndAwait : Await {
    Index slot;

    HALOSOLVE_HD int operator()(Offset task) const {
        Link::Peer& peer = peers[task];
        for (Index word = 0; word < round.in.stride; ++word)
            peer.there[peer.sent % 2 * slot + word] = round.outgoing[word];
        fence();
        publish(peer.delivered_there->count, ++peer.sent);
        return arrival_from(static_cast<int>(task));
    }
};

struct Take : Put {
    HALOSOLVE_HD int operator()(Offset word) const {
        const Piece piece = round.in.with_word(static_cast<Index>(word));
        const Link::Peer& peer = peers[piece.peer];
        round.arrived[piece.at + (word - piece.first)] = peer.here[peer.received % 2 * slot + (word - piece.first)];
        return 0;
    }
    HALOSOLVE_HD void finish(int /*done*/) const {
        for (int k = 0; k < round.in.count; ++k) {
            Link::Peer& peer = peers[round.in[k].peer];
            publish(peer.taken_there->count, ++peer.received);
        }
    }
};

}  // namespace

// A leg that is longer than a slot takes several rounds, of which the first overlaps other work.
class Link::Parcel final : public Carrier {
public:
    Parcel(Link& link, const Consignment& what) : link_(link) {
        std::vector<Piece> all;
        for (Offset done = 0;; done += link.slot_words_) {
            const Pieces out = cut(what.out, done, all), in = cut(what.in, done, all);
            if (out.count + in.count == 0) break;
            rounds_.push_back(
                {reinterpret_cast<const Word*>(what.outgoing), reinterpret_cast<Word*>(what.arrived), out, in});
        }
        pieces_ = Buffer<Piece>(link.stream_, all);
        const Piece* next = pieces_.data();
        for (Round& round : rounds_) {
            round.out.list = next;
            round.in.list = next + round.out.count;
            next = round.in.list + round.in.count;
        }
    }
    // It is still under way only after a failure. Its peers then count on the rest of it.
    ~Parcel() override {
        try {
            finish();
        } catch (const Error&) {
            link_.under_way_ = nullptr;
        }
    }

    void start() override {
        link_.put(rounds_[0]);
        link_.under_way_ = this;
    }

    void finish() override {
        if (link_.under_way_ != this) return;
        link_.under_way_ = nullptr;
        for (const Round& round : rounds_) {
            if (&round != rounds_.data()) link_.put(round);
            link_.await_and_take(round);
        }
    }

private:
    Pieces cut(const std::vector<Leg>& legs, Offset done, std::vector<Piece>& all) const {
        Pieces pieces{};
        for (const Leg& leg : legs) {
            const Offset words = lesser<Offset>(leg.bytes / 4 - done, link_.slot_words_);
            if (words <= 0) continue;
            const auto peer = static_cast<int>(lower_bound(link_.ranks_.data(), link_.size(), leg.rank));
            all.push_back({peer, pieces.words, leg.at / 4 + done});
            ++pieces.count;
            pieces.words += static_cast<Index>(words);
        }
        return pieces;
    }

    Link& link_;
    std::vector<Round> rounds_;
    Buffer<Piece> pieces_;
};

Link::Link(const Communicator& peers, std::vector<int> ranks, const Stream& stream, Offset inbox_bytes,
           double patience_seconds)
    : ranks_(std::move(ranks)),
      stream_(stream),
      slot_words_(
          static_cast<Index>(round_up(greater<Offset>(1, inbox_bytes / (2 * size())), Workspace::mailbox_bytes) / 4)),
      patience_ns_(static_cast<std::int64_t>(patience_seconds * 1e9)),
      inboxes_(peers, stream, Offset{2} * size() * slot_words_ * 4, Memory::device),
      signals_(peers, stream, sizeof(Signals), Memory::staging),
      me_(peers.rank()),
      mine_(signals_.of<Signals>(me_)) {
    const Offset me = me_;
    peers.agree([&] {
        std::vector<Peer> table(size());
        std::vector<int> names(size());
        for (int peer = 0; peer < size(); ++peer) {
            auto* theirs = signals_.of<Signals>(peer);
            table[peer] = {inboxes_.of<std::uint32_t>(peer) + 2 * me * slot_words_,
                           inboxes_.of<std::uint32_t>(peers.rank()) + Offset{2} * peer * slot_words_,
                           &theirs->delivered[me], &theirs->taken[me]};
            names[peer] = peers.name_of(peer);
        }
        stream.wait_until_zero(mine_->gate);  // not every driver can
        peers_ = Buffer<Peer>(stream, table);
        gathered_ = Buffer<char>(stream, size() * Offset{Workspace::mailbox_bytes});
        takeover_.emplace(*mine_, std::move(names), peers.watchdog());
    });
    probe(peers);
}

// Queued kernels use the windows, and may need the thread.
Link::~Link() {
    try {
        stream_.synchronize();
    } catch (const Error&) {
        takeover_.reset();  // the device has failed or is gone, and nothing runs on it
    }
    for (int peer = 0; peer < size(); ++peer) publish(signals_.of<Signals>(peer)->gone[me_], 1U);
}

// Some machines let GPUs map each other, and then lose what they write.
void Link::probe(const Communicator& peers) {
    constexpr int mark = 0x5A5A0000;
    const Buffer<int> mine = peers.agree([&] { return Buffer<int>(stream_, std::vector{mark + peers.rank()}); });
    const ConstView<int> all(stream_, static_cast<const int*>(gather(mine.data(), sizeof(int))), size());
    std::vector<int> expected(size());
    std::iota(expected.begin(), expected.end(), mark);
    peers.agree([&] {
        if (all.to_host() != expected) system_failure("what a rank writes into another's memory does not arrive");
    });
}

bool Link::reaches(int rank) const { return std::binary_search(ranks_.begin(), ranks_.end(), rank); }

std::unique_ptr<Carrier> Link::carrier(const Consignment& what) { return std::make_unique<Parcel>(*this, what); }

const void* Link::gather(const void* mine, Offset bytes) {
    const auto words = static_cast<Index>(bytes / 4);
    const Round round{static_cast<const Word*>(mine),
                      reinterpret_cast<Word*>(gathered_.data()),
                      {},
                      {nullptr, size(), size() * words, words}};
    finish_parcel();
    for_each(stream_, size(), PutAndAwait{{round, peers_.data(), mine_, patience_ns_}, slot_words_});
    take(round);
    return gathered_.data();
}

void Link::finish_parcel() {
    if (under_way_) under_way_->finish();
}

void Link::put(const Round& round) {
    if (round.out.count > 0) for_each(stream_, round.out.words, Put{round, peers_.data(), slot_words_});
}

void Link::await_and_take(const Round& round) {
    for_each(stream_, round.in.count + round.out.count, Await{round, peers_.data(), mine_, patience_ns_});
    take(round);
}

void Link::take(const Round& round) {
    stream_.wait_until_zero(mine_->gate);
    if (round.in.count > 0) for_each(stream_, round.in.words, Take{{round, peers_.data(), slot_words_}});
}

}  // namespace halosolve
