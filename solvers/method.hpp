// What an iterative method provides. It only queues work: its scalars and its reason to stop live on the device, and
// its kernels do nothing once it has stopped. So a CUDA graph is a recording of the loop that the CPU runs.
//
// A method solves for a correction, A e = r with ‖r‖ near 1. The Solver adds that to x and judges the true residual.
// Each is a file in methods/ and a row in its registry.cpp.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include <halosolve/solvers/linear_map.hpp>
#include <halosolve/solvers/preconditioner.hpp>

namespace halosolve {

// Everything here outlives the method.
template <class T>
struct MethodSetup {
    const LinearMap<T>& A;
    Operator<T>* M;                     // the preconditioner, or null
    const Vector<T>* inverse_diagonal;  // M⁻¹, if that is diagonal
    const Options& options;
    Progress* progress;
};

// Making one allocates, and does not communicate. Everything else is collective.
template <class T>
class Method {
public:
    explicit Method(const MethodSetup<T>& given)
        : r(given.A.rows()), e(given.A.columns()), setup(given), A(given.A), progress(given.progress) {}
    virtual ~Method() = default;

    // Follows new values in A and M. Returns whether iterate() now queues other kernels than before.
    virtual bool refresh() { return false; }
    // Starts from r, with e = 0.
    virtual void start() = 0;
    // Queues iterations_per_call() iterations.
    virtual void iterate() = 0;
    // Completes e, `iterations` after start() or resume(). The caller then takes e and zeroes it.
    virtual void settle(Offset /*iterations*/) {}

    // Whether the method can then go on from a recomputed r, with what a new start would lose; and that step.
    virtual bool resumes() const { return false; }
    virtual void resume() {}
    // By what factor its residual may fall before it should be recomputed; 0 if there is no need.
    virtual double drop_between_updates() const { return 0; }

    virtual int iterations_per_call() const { return 1; }
    // Whether iterate() queues the same kernels every time.
    virtual bool repeats() const { return true; }

    Vector<T> r, e;

protected:
    // M⁻¹ v: in `z`, or with no preconditioner v itself.
    const Vector<T>& precondition(const Vector<T>& v, std::optional<Vector<T>>& z) const {
        if (!setup.M) return v;
        setup.M->apply(v, *z);
        return *z;
    }
    // The same inside iterate(), where it may be skipped after the stop.
    const Vector<T>& precondition_while_running(const Vector<T>& v, std::optional<Vector<T>>& z) const {
        auto* ours = dynamic_cast<Preconditioner<T>*>(setup.M);
        if (!ours) return precondition(v, z);
        ours->apply_while(progress, v, *z);
        return *z;
    }
    std::optional<Vector<T>> vector_if(bool needed) const {
        return needed ? std::optional(Vector<T>(A.rows())) : std::nullopt;
    }

    MethodSetup<T> setup;
    const LinearMap<T>& A;
    Progress* progress;
};

// A method's scalars, on the device.
template <class Scalars>
class OnDevice {
public:
    explicit OnDevice(const Context& context) : memory_(context.stream(), 1) {}
    void set(const Scalars& scalars) { memory_.upload({&scalars, 1}); }
    Scalars* get() { return memory_.data(); }

private:
    Buffer<Scalars> memory_;
};

// A base for a method's functors.
template <class Scalars>
struct MethodKernel : WhileRunning {
    Scalars* s;
};

// Whether a step's coefficient can be used.
template <class T>
HALOSOLVE_HD bool usable(T coefficient) {
    return is_finite(coefficient) && coefficient != T{};
}

struct MethodTraits {
    const char* name;
    bool hermitian = false;      // it needs a Hermitian A and M
    bool flexible = false;       // M may vary
    bool right = false;          // it works on A M⁻¹, so a diagonal M can be multiplied into A
    bool preconditioned = true;  // it takes an M at all
};

std::span<const MethodTraits> method_traits();
const MethodTraits& traits_of(std::string_view method);

template <class T>
std::unique_ptr<Method<T>> make_method(std::string_view name, const MethodSetup<T>& setup);

}  // namespace halosolve

// Defines `name(setup)`, which the registry calls, as making Class<T>(setup, arguments...).
#define HALOSOLVE_DEFINE_METHOD(name, Class, ...)                                              \
    template <class T>                                                                         \
    std::unique_ptr<Method<T>> name(const MethodSetup<T>& setup) {                             \
        return std::make_unique<Class<T>>(setup __VA_OPT__(, ) __VA_ARGS__);                   \
    }                                                                                          \
    template std::unique_ptr<Method<float>> name(const MethodSetup<float>&);                   \
    template std::unique_ptr<Method<double>> name(const MethodSetup<double>&);                 \
    template std::unique_ptr<Method<Complex<float>>> name(const MethodSetup<Complex<float>>&); \
    template std::unique_ptr<Method<Complex<double>>> name(const MethodSetup<Complex<double>>&);
