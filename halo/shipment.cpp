#include <thread>
#include <utility>

#include <halosolve/halo/shipment.hpp>
#include <halosolve/halo/transport.hpp>

namespace halosolve {
namespace {

using Clock = std::chrono::steady_clock;

// A sleep overshoots by tens of microseconds, so the last of the time is spent yielding.
void idle_until(Clock::time_point end) {
    std::this_thread::sleep_until(end - std::chrono::microseconds(150));
    while (Clock::now() < end) std::this_thread::yield();
}

}  // namespace

Cargo::Cargo(const Stream& stream, const Route& route, Offset item_bytes) : communicator_(route.communicator()) {
    const Transport& transport = communicator_.transport();
    const Memory memory = transport.memory_for_outgoing(route.sent() * item_bytes);
    outgoing_ = Buffer<char>(stream, route.sent() * item_bytes, memory);
    arrived_ = Buffer<char>(stream, route.received() * item_bytes, transport.memory_for_arrivals());
    carriers_ = transport.carriers(
        communicator_,
        {outgoing_.data(), arrived_.data(), legs_of(route.targets(), item_bytes), legs_of(route.sources(), item_bytes)},
        memory);
    counts_ = {.messages = std::ssize(route.targets()), .bytes = outgoing_.size()};
    if (transport.settings().delay_seconds > 0) written_.emplace(stream);
}

void Cargo::start() {
    finish();  // of an earlier one, if an error came between its start and its end
    communicator_.transport().make_way();
    if (carriers_.empty()) return;
    if (written_) {
        written_->record();
        left_ = written_->done() ? std::optional(Clock::now()) : std::nullopt;
    }
    for (const auto& carrier : carriers_) carrier->start();
    under_way_ = true;
    if (!communicator_.transport().settings().overlap) finish();
}

void Cargo::finish() {
    if (!std::exchange(under_way_, false)) return;
    const TraceRange range("halo");
    Transport& transport = communicator_.transport();
    transport.meter().start();
    if (written_ && !left_) {
        written_->wait();
        left_ = Clock::now();
    }
    for (const auto& carrier : carriers_) carrier->finish();
    if (left_)
        idle_until(*left_ + std::chrono::nanoseconds(static_cast<Offset>(1e9 * transport.settings().delay_seconds)));
    transport.meter().stop(counts_);
}

}  // namespace halosolve
