#include <utility>

#include <halosolve/halo/meter.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/kernels/signals.hpp>

namespace halosolve {
namespace {

struct Stamp {
    Meter::State* state;
    bool stops;
    Traffic counts;

    HALOSOLVE_HD void operator()(Offset /*once*/) const {
        const std::int64_t now = nanoseconds_now();
        if (stops) {
            state->total = state->total + counts;
            (counts.reductions > 0 ? state->total.reduction_ns : state->total.wait_ns) += now - state->started;
        }
        state->started = now;
    }
};

}  // namespace

bool Meter::turn(bool on) {
    if (on && state_.empty()) state_ = Buffer<State>::zeros(stream_, 1);
    return std::exchange(on_, on);
}

void Meter::start() {
    if (on_) for_each(stream_, 1, Stamp{state_.data(), false, {}});
}

void Meter::stop(const Traffic& counts) {
    if (on_) for_each(stream_, 1, Stamp{state_.data(), true, counts});
}

}  // namespace halosolve
