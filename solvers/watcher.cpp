#include <cmath>

#include <halosolve/kernels/sums.hpp>
#include <halosolve/solvers/watcher.hpp>

namespace halosolve {

void Watcher::begin_attempt(const Recipe& recipe, Offset iterations, double excess) {
    recipe_ = &recipe;
    milestone_ = excess;
    milestone_at_ = iterations;
    verdict_.reset();
}

void Watcher::calibrate(double relative, double excess) {
    relative_ = relative;
    excess_ = excess;
}

bool Watcher::look(const Progress& progress) {
    const Offset first = std::ssize(history_);
    for (Offset i = first; i <= progress.iterations; ++i) {
        const double norm = std::sqrt(progress.history[i % Progress::history_size]);
        history_.push_back(relative_ * norm);
        if (excess_ * norm * recipe_->gain <= milestone_) {
            milestone_ = excess_ * norm;
            milestone_at_ = i;
        }
    }
    bool wanted = false;
    std::exception_ptr thrown;
    try {
        wanted = observer_(first, std::span(history_).subspan(first));
    } catch (const std::exception&) {
        thrown = std::current_exception();
    }
    if (recipe_->patience && progress.iterations - milestone_at_ > *recipe_->patience) verdict_ = Status::stagnated;

    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    const bool late = options_.max_seconds > 0 && elapsed.count() > options_.max_seconds;
    const Sums<int, 2> votes = context_.communicator().sum(Sums<int, 2>{{late ? 1 : 0, wanted ? 0 : 1}});
    if (votes[0] > 0) verdict_ = Status::max_seconds;
    if (votes[1] > 0) {
        verdict_ = Status::stopped;
        context_.communicator().agree([&] {
            if (thrown) std::rethrow_exception(thrown);
        });
    }
    return !verdict_;
}

}  // namespace halosolve
