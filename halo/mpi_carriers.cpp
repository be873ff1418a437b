#include <algorithm>

#include <dlfcn.h>

#include <halosolve/halo/mpi_carriers.hpp>
#include <halosolve/halo/route.hpp>
#include <halosolve/storage/buffer.hpp>

namespace halosolve {
namespace {

class DirectCarrier final : public Carrier {
public:
    DirectCarrier(Communicator communicator, const Stream& stream, Consignment what)
        : what_(std::move(what)), on_gpu_(stream.on_gpu()), written_(stream), transfer_(std::move(communicator)) {}

    void start() override { on_gpu_ ? written_.record() : post(); }

    void finish() override {
        if (on_gpu_) {
            written_.wait();  // MPI knows nothing of streams
            post();
        }
        transfer_.wait();
    }

private:
    void post() {
        for (const Leg& leg : what_.in) transfer_.receive(leg.rank, what_.arrived + leg.at, leg.bytes);
        for (const Leg& leg : what_.out) transfer_.send(leg.rank, what_.outgoing + leg.at, leg.bytes);
    }

    Consignment what_;
    bool on_gpu_;
    Event written_;
    Transfer transfer_;
};

class StagedCarrier final : public Carrier {
public:
    StagedCarrier(Communicator communicator, const Stream& stream, const Stream& side, const Consignment& what,
                  bool on_host)
        : stream_(stream),
          side_(side),
          outgoing_(what.outgoing),
          arrived_(what.arrived),
          out_(cut(what.out)),
          in_(cut(what.in)),
          host_out_(stream, on_host ? 0 : total(out_), Memory::staging),
          host_in_(stream, total(in_), Memory::staging),
          written_(stream),
          landed_(side),
          transfer_(std::move(communicator)) {
        while (!on_host && copied_.size() < out_.size()) copied_.emplace_back(side);
    }

    void start() override {
        written_.record();
        if (copied_.empty()) return;
        written_.hold(side_);
        for (std::size_t k = 0; k < out_.size(); ++k) {
            side_.copy(host_out_.data() + out_[k].staged, outgoing_ + out_[k].at, out_[k].bytes);
            copied_[k].record();
        }
    }

    void finish() override {
        written_.wait();  // by then the previous arrivals have been copied in, and read
        for (const Piece& piece : in_) transfer_.receive(piece.rank, host_in_.data() + piece.staged, piece.bytes);
        for (std::size_t k = 0; k < out_.size(); ++k) {
            if (!copied_.empty()) copied_[k].wait();
            const char* data = copied_.empty() ? outgoing_ + out_[k].at : host_out_.data() + out_[k].staged;
            transfer_.send(out_[k].rank, data, out_[k].bytes);
        }
        transfer_.wait([&](std::size_t k) {
            if (k < in_.size()) side_.copy(arrived_ + in_[k].at, host_in_.data() + in_[k].staged, in_[k].bytes);
        });
        landed_.record();
        landed_.hold(stream_);
    }

private:
    struct Piece : Leg {
        Offset staged;  // where it lies in host memory
    };

    // A piece is worth its calls from 256 KB up. Each is one message.
    static std::vector<Piece> cut(const std::vector<Leg>& legs) {
        std::vector<Piece> pieces;
        for (const Leg& leg : legs) {
            const Offset most = std::clamp<Offset>(round_up(leg.bytes / 8, 256), 256 << 10, Transfer::longest);
            for (Offset done = 0; done < leg.bytes; done += most)
                pieces.push_back({{leg.rank, leg.at + done, std::min(most, leg.bytes - done)}, total(pieces)});
        }
        return pieces;
    }
    static Offset total(const std::vector<Piece>& pieces) {
        return pieces.empty() ? 0 : pieces.back().staged + pieces.back().bytes;
    }

    Stream stream_, side_;
    const char* outgoing_;
    char* arrived_;
    std::vector<Piece> out_, in_;
    Buffer<char> host_out_, host_in_;
    Event written_, landed_;
    std::vector<Event> copied_;  // for each piece that goes out
    Transfer transfer_;
};

}  // namespace

// Looked up by name, since one binary must load with an MPI that lacks it.
bool mpi_is_cuda_aware() {
    const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
    return query && query() != 0;
}

std::unique_ptr<Carrier> make_direct_carrier(Communicator communicator, const Stream& stream, Consignment what) {
    return std::make_unique<DirectCarrier>(std::move(communicator), stream, std::move(what));
}

std::unique_ptr<Carrier> make_staged_carrier(Communicator communicator, const Stream& stream, const Stream& side,
                                             const Consignment& what, bool on_host) {
    return std::make_unique<StagedCarrier>(std::move(communicator), stream, side, what, on_host);
}

}  // namespace halosolve
