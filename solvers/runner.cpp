#include <algorithm>
#include <cmath>

#include <halosolve/solvers/runner.hpp>

namespace halosolve {
namespace {

// How many iterations to queue before the host looks again. Each look idles the device, and each iteration after the
// stop costs its launches. So take half of what the rate so far predicts, and no more than half of those done.
Offset iterations_ahead(const Progress& from, const Progress& now) {
    const auto done = static_cast<double>(now.iterations - from.iterations);
    const double fallen = std::log(from.squared_residual / now.squared_residual);
    const double to_go = std::log(now.squared_residual / now.squared_target);
    const double predicted = fallen > 0 ? done * to_go / fallen : done;
    return std::min(now.limit - now.iterations, static_cast<Offset>(std::min({512.0, done, predicted}) / 2));
}

}  // namespace

template <class T>
Runner<T>::Runner(const Matrix<T>& A, const Analysis<T>& analysis, const Options& options, const Plan& plan)
    : progress_(A.context().stream(), 1), alone_(A.context().ranks() == 1) {
    for (const MethodInfo<T>& info : method_registry<T>()) {
        if (plan.method == info.name) method_ = info.make({A, analysis, options, plan, progress_.data()});
    }
}

template <class T>
void Runner<T>::refresh() {
    if (!method_->refresh() && batch_) return;
    batch_ = [method = method_.get()] { method->iterate(); };
    if (alone_) batch_ = progress_.stream().capture(batch_);  // MPI calls cannot be captured
}

template <class T>
Progress Runner<T>::run(const Progress& from) {
    progress_.upload({&from, 1});
    Progress now = from;
    while (now.running()) {
        // With several ranks the host waits in every iteration anyway.
        const Offset batches = alone_ ? std::max<Offset>(1, iterations_ahead(from, now) / Method<T>::batch) : 1;
        for (Offset i = 0; i < batches; ++i) batch_();
        now = progress_.at(0);
    }
    return now;
}

#define INSTANTIATE(T) template class Runner<T>;
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
