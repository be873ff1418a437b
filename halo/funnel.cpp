#include <halosolve/halo/funnel.hpp>
#include <halosolve/halo/gather.hpp>

namespace halosolve {

Funnel::Funnel(Communicator group, const Stream& stream, Offset bytes, Offset inlet_bytes, bool may_map, Memory memory)
    : group_(std::move(group)), stream_(stream) {
    const bool leads = group_.rank() == 0;
    try {
        if (may_map && group_.size() > 1)
            whole_ = window_.emplace(group_, stream, leads ? bytes : 0, memory).of<char>(0);
    } catch (const Error& error) {
        if (!error.collective()) throw;
    }
    if (window_) return;
    group_.agree([&] { own_ = Buffer<char>(stream, leads ? bytes : inlet_bytes); });
    if (leads) whole_ = own_.data();
}

void Funnel::send(Share share, const void* from) {
    if (whole_ && from != whole_ + share.at) stream_.copy(whole_ + share.at, from, share.bytes);
    if (window_ || group_.size() == 1) return;
    const Gather gather(group_, whole_ ? 0 : share.bytes, 0);
    std::vector<char> host;
    group_.agree([&] {
        host = whole_ ? std::vector<char>(gather.whole_size())
                      : ConstView<char>(stream_, static_cast<const char*>(from), share.bytes).to_host();
    });
    gather.collect(host.data(), host.data());
    if (whole_) View<char>(stream_, whole_ + share.at + share.bytes, std::ssize(host)).upload(host);
}

void Funnel::receive(Share share, void* to) {
    if (whole_) stream_.copy(to, whole_ + share.at, share.bytes);
    if (window_ || group_.size() == 1) return;
    const Gather gather(group_, whole_ ? 0 : share.bytes, 0);
    std::vector<char> host;
    group_.agree([&] {
        host = whole_ ? ConstView<char>(stream_, whole_ + share.at + share.bytes, gather.whole_size()).to_host()
                      : std::vector<char>(share.bytes);
    });
    gather.spread(host.data(), host.data());
    if (!whole_) View<char>(stream_, static_cast<char*>(to), share.bytes).upload(host);
}

void Funnel::settle() const {
    stream_.synchronize();
    group_.barrier();
}

}  // namespace halosolve
