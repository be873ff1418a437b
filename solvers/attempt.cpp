#include <halosolve/kernels/blas.hpp>
#include <halosolve/solvers/attempt.hpp>
#include <halosolve/solvers/preconditioner.hpp>
#include <halosolve/solvers/working_system.hpp>

namespace halosolve {
namespace {

// Where the matrix is copied anyway, or the method would apply it in passes of its own, Jacobi becomes a scaling.
Scaling choose_scaling(const Recipe& recipe) {
    const MethodTraits& traits = traits_of(recipe.method);
    const bool jacobi = recipe.precond == "jacobi", mixed = recipe.precision == "mixed";
    return {.rows = recipe.scale_rows,
            .symmetric = mixed && traits.hermitian && recipe.precond != "none",
            .columns = jacobi && traits.right};
}

template <class T, class W>
class AttemptIn final : public Attempt<T> {
public:
    AttemptIn(const Recipe& recipe, const LinearMap<T>& A, const Analysis<T>& analysis,
              const NearNullSpace<W>* near_null_space, Operator<W>* M, const Options& options)
        : options_(options) {
        options_.restart = recipe.restart;
        options_.overlap = recipe.overlap;
        const Communicator& communicator = A.context().communicator();
        const Scaling scaling = choose_scaling(recipe);
        communicator.agree([&] { system_.emplace(A, analysis, scaling); });
        system_->refresh();

        const bool scaled_in = recipe.precond == "jacobi" && (scaling.symmetric || scaling.columns);
        if (!M && recipe.precond != "none" && !scaled_in) {
            const TraceRange range("preconditioner");
            const PreconditionerSetup<W> setup{*system_->map().matrix(), options_, traits_of(recipe.method).hermitian,
                                               analysis.hermitian && !scaling.rows, near_null_space};
            preconditioner_ = make_preconditioner<W>(recipe.precond, setup);
            M = preconditioner_.get();
        }
        const Vector<W>* diagonal = preconditioner_ ? preconditioner_->inverse_diagonal() : nullptr;
        communicator.agree([&] { runner_.emplace(recipe.method, system_->map(), M, diagonal, options_); });
        runner_->refresh();
    }

    void refresh(bool keep_preconditioner) override {
        system_->refresh();
        if (preconditioner_ && !keep_preconditioner) preconditioner_->refresh();
        runner_->refresh();
    }

    void describe(Report& report) const override {
        if (preconditioner_) preconditioner_->describe(report);
    }

    double norm_of(const Vector<Wide<T>>& r, double plain_norm) const override {
        return system_->norm_of(r, plain_norm);
    }

    void begin(const Vector<Wide<T>>& r, double factor, bool resume) override {
        system_->take_residual(r, factor, method().r);
        if (resume) return method().resume();
        fill(method().e, W{});
        method().start();
    }

    Progress run(const Progress& from, const Look& look) override { return runner_->run(from, look); }

    void add_correction(Offset iterations, double factor, Vector<T>& x) override {
        method().settle(iterations);
        system_->give_correction(method().e, factor, x);
    }

    bool resumes() override { return method().resumes(); }

    // In float, a method that can resume takes reliable updates, and any other is refined iteratively.
    double drop_between_updates() override {
        const double of_precision = sizeof(Real<W>) == sizeof(double) ? 1e-17 : resumes() ? 0.1 : 1e-4;
        return std::max(of_precision, method().drop_between_updates());
    }

private:
    Method<W>& method() { return runner_->method(); }

    Options options_;
    std::optional<WorkingSystem<T, W>> system_;
    std::unique_ptr<Preconditioner<W>> preconditioner_;
    std::optional<Runner<W>> runner_;
};

}  // namespace

template <class T>
std::unique_ptr<Attempt<T>> Attempt<T>::make(const Recipe& recipe, const LinearMap<T>& A, const Analysis<T>& analysis,
                                             const NearNullSpace<T>& near_null_space, Operator<T>* own_preconditioner,
                                             const Options& options) {
    using Low = std::conditional_t<is_complex<T>, Complex<float>, float>;
    if (recipe.precision == "mixed")
        return std::make_unique<AttemptIn<T, Low>>(recipe, A, analysis, nullptr, nullptr, options);
    return std::make_unique<AttemptIn<T, T>>(recipe, A, analysis, &near_null_space, own_preconditioner, options);
}

#define INSTANTIATE(T) template class Attempt<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
