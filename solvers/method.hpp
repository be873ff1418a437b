// What an iterative method provides. It only queues work: its scalars and its reason to stop live on the device, and
// its kernels do nothing once it has stopped. So a CUDA graph is a recording of the loop that the CPU runs.
//
// A method solves for a correction, A e = r, from e = 0. The Solver adds that to x and judges the true residual.
#pragma once

#include <halosolve/solvers/analysis.hpp>
#include <halosolve/solvers/options.hpp>
#include <halosolve/solvers/plan.hpp>

namespace halosolve {

enum class Stop { running, reached, limit, breakdown, overflow };

// On the device, and the same on every rank.
struct Progress {
    static constexpr double overflow_at = 1e80;  // the first squared residual is near 1

    Offset iterations = 0, limit = 0;
    double squared_residual = 0, squared_target = 0;  // by the method's own account
    Stop stop = Stop::running;

    HALOSOLVE_HD bool running() const { return stop == Stop::running; }

    // Judges the iterate that `iterations` steps have led to.
    HALOSOLVE_HD void judge(double squared_norm) {
        squared_residual = squared_norm;
        if (iterations >= limit) stop = Stop::limit;
        if (squared_norm <= squared_target) stop = Stop::reached;
        if (!(squared_norm < overflow_at)) stop = Stop::overflow;
    }
};

// A base for a method's functors, which skips them once it has stopped.
struct WhileRunning {
    Progress* progress;
    HALOSOLVE_HD bool init() const { return progress->running(); }
};

// What a method is made from. The references outlive it.
template <class T>
struct MethodSetup {
    const Matrix<T>& A;
    const Analysis<T>& analysis;
    const Options& options;
    const Plan& plan;
    Progress* progress;
};

template <class T>
class Method {
public:
    static constexpr int batch = 8;  // the iterations that iterate() queues

    virtual ~Method() = default;

    // Takes in the analysis of new values. Returns whether iterate() now queues other kernels than before.
    virtual bool refresh() { return false; }
    // Starts on A e = factor * r.
    virtual void start(const Vector<T>& r, double factor) = 0;
    virtual void iterate() = 0;
    // After a stop `steps` iterations after the start or the last call: x <- x + e / factor, and e <- 0.
    virtual void add_correction(Offset steps, double factor, Vector<T>& x) = 0;
    // Whether iterate() can then go on, with what a new start would lose.
    virtual bool resumes() const { return false; }
    // How far the method's own residual can be expected to fall after one start.
    virtual double deepest_reduction() const = 0;
};

}  // namespace halosolve
