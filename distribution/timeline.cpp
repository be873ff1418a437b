#include <halosolve/distribution/timeline.hpp>
#include <halosolve/halo/transport.hpp>
#include <halosolve/kernels/signals.hpp>
#include <halosolve/kernels/sums.hpp>

namespace halosolve {
namespace {

class Metering {
public:
    explicit Metering(const Communicator& communicator) : meter_(communicator.transport().meter()) {
        was_on_ = communicator.agree([&] { return meter_.turn(true); });
    }
    ~Metering() { meter_.turn(was_on_); }

private:
    Meter& meter_;
    bool was_on_ = false;
};

}  // namespace

void run_phase(const Context& context, const char* name, std::vector<TimelinePhase>* timeline,
               const std::function<void()>& work) {
    const Communicator& communicator = context.communicator();
    const Activity activity(communicator, name);
    if (!timeline) return communicator.together(work);

    const Metering metering(communicator);
    const auto traffic = [&] {
        context.stream().synchronize();
        return communicator.transport().meter().read() + communicator.traffic();
    };
    const Traffic before = traffic();
    const std::int64_t start = nanoseconds_now();
    communicator.together(work);
    const Traffic after = traffic();

    const auto seconds = [](Offset nanoseconds) { return 1e-9 * static_cast<double>(nanoseconds); };
    const double all = seconds(nanoseconds_now() - start), wait = seconds(after.wait_ns - before.wait_ns);
    // The host can wait in a reduction while the device still waits for a halo.
    const double reduction = lesser(seconds(after.reduction_ns - before.reduction_ns), greater(0.0, all - wait));
    const double compute = greater(0.0, all - wait - reduction);
    Sums<double, 3> mean = communicator.sum(Sums<double, 3>{{compute, wait, reduction}});
    for (double& part : mean.part) part /= context.ranks();
    const auto most = communicator.sum(Sums<Max<Offset>, 3>{
        {{after.messages - before.messages}, {after.bytes - before.bytes}, {after.reductions - before.reductions}}});
    const double longest = communicator.max(compute);
    timeline->push_back({name, mean[0] + mean[1] + mean[2], mean[0], mean[1], mean[2],
                         mean[0] > 0 ? longest / mean[0] - 1 : 0, most[0].value, most[1].value, most[2].value});
}

}  // namespace halosolve
