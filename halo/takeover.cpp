#include <chrono>
#include <cstdlib>

#include <sys/prctl.h>

#include <halosolve/halo/takeover.hpp>
#include <halosolve/kernels/signals.hpp>

namespace halosolve {

Takeover::Takeover(Signals& signals, std::vector<int> names, std::shared_ptr<const Watchdog> watchdog)
    : signals_(signals), names_(std::move(names)), watchdog_(std::move(watchdog)), thread_([this] { run(); }) {}

Takeover::~Takeover() {
    ending_ = true;
    thread_.join();
}

std::vector<int> Takeover::late_ranks() const {
    const auto behind = [](Signal& signal) { return observe(signal.count) < observe(signal.awaited); };
    std::vector<int> late;
    for (std::size_t peer = 0; peer < names_.size(); ++peer) {
        const bool gone = observe(signals_.gone[peer]) != 0;
        if (!behind(signals_.delivered[peer]) && !behind(signals_.taken[peer])) continue;
        late.push_back(names_[peer]);
        if (!gone) continue;
        watchdog_->complain_of_leaver(names_[peer]);
        std::_Exit(failure_status);  // the launcher ends the others
    }
    return late;
}

// It sleeps between looks, since it may share its one core with the program. It looks often only while it is needed.
void Takeover::run() {
    using namespace std::chrono_literals;
    prctl(PR_SET_TIMERSLACK, 1000);
    auto needed = std::chrono::steady_clock::now() - 1s, open = needed;
    while (!ending_) {
        const auto now = std::chrono::steady_clock::now();
        if (observe(signals_.gate) == 0) {
            open = now;
        } else if (const std::vector<int> late = late_ranks(); late.empty()) {
            ++times_;
            publish(signals_.gate, 0U);
            needed = open = now;
        } else if (watchdog_->seconds > 0 && std::chrono::duration<double>(now - open).count() > watchdog_->seconds) {
            watchdog_->complain(late);
            std::_Exit(failure_status);
        } else if (now - open < 50ms) {
            needed = now;
        }
        std::this_thread::sleep_for(now - needed < 50ms ? 10us : 1000us);
    }
}

}  // namespace halosolve
