#include <algorithm>
#include <cmath>

#include <halosolve/halo/transport.hpp>
#include <halosolve/solvers/preconditioner.hpp>
#include <halosolve/solvers/runner.hpp>

namespace halosolve {
namespace {

// How many iterations to queue before the host looks again. Each look idles the device, and each iteration after the
// stop costs its launches. So take half of what the rate so far predicts, and no more than half of those done.
Offset iterations_ahead(const Progress& from, const Progress& now) {
    const auto done = static_cast<double>(now.iterations - from.iterations);
    const double fallen = std::log(from.squared / now.squared);
    const double to_go = std::log(now.squared / std::max(now.target, now.drop * now.peak));
    const double predicted = fallen > 0 ? done * to_go / fallen : done;
    return std::min(now.limit - now.iterations,
                    static_cast<Offset>(std::min({1.0 * Progress::history_size, done, predicted}) / 2));
}

}  // namespace

template <class T>
Runner<T>::Runner(std::string_view method, const LinearMap<T>& A, Operator<T>* M, const Vector<T>* inverse_diagonal,
                  const Options& options)
    : context_(A.context()),
      progress_(context_.stream(), 1),
      method_(make_method<T>(method, {A, M, inverse_diagonal, options, progress_.data()})),
      foreign_(!A.matrix() || (M && !dynamic_cast<Preconditioner<T>*>(M))) {
    // On several ranks, the user's operators may call MPI.
    as_graph_ = context_.communicator().transport().on_device() && (context_.ranks() == 1 || !foreign_) &&
                method_->repeats() && A.capturable() && (!M || M->capturable());
    // Only the library's own kernels skip their work after the stop. With any others, look after every call.
    const bool skips = A.matrix() && (!M || inverse_diagonal);
    calls_ = skips ? std::max(1, 8 / method_->iterations_per_call()) : 1;
}

template <class T>
void Runner<T>::refresh() {
    if (!method_->refresh() && batch_ && !foreign_) return;
    batch_ = [method = method_.get(), calls = calls_] {
        for (int i = 0; i < calls; ++i) method->iterate();
    };
    if (as_graph_) context_.communicator().agree([&] { batch_ = context_.stream().capture(batch_); });
}

template <class T>
Progress Runner<T>::run(const Progress& from, const Look& look) {
    const TraceRange range("iterations");
    progress_.upload({&from, 1});
    Progress now = from;
    const Offset batch = Offset{calls_} * method_->iterations_per_call();
    const bool look_costs = as_graph_ && context_.stream().on_gpu();
    do {
        const Offset batches = look_costs ? std::max<Offset>(1, iterations_ahead(from, now) / batch) : 1;
        for (Offset i = 0; i < batches; ++i) batch_();
        progress_.download({&now, 1});
        if (context_.any_on_gpu() && !context_.all_on_gpus()) follow_first_rank(now);
    } while (look(now) && now.running());
    return now;
}

// CPUs and GPUs round differently, and might not stop at the same iteration.
template <class T>
void Runner<T>::follow_first_rank(Progress& now) {
    std::string bytes(reinterpret_cast<const char*>(&now), sizeof(now));
    context_.communicator().broadcast(bytes, 0);
    bytes.copy(reinterpret_cast<char*>(&now), sizeof(now));
    progress_.upload({&now, 1});
}

#define INSTANTIATE(T) template class Runner<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
