// Checks what the caller gives, follows the matrix's versions, and keeps the times and the record.
#include <algorithm>

#include <halosolve/distribution/timing.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/solvers/driver.hpp>
#include <halosolve/solvers/null_space.hpp>
#include <halosolve/solvers/option_list.hpp>
#include <halosolve/solvers/recorder.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

template <class T>
CheckedExtras<T> check_extras(const LinearMap<T>& A, const Options& options, const Extras<T>& extras) {
    const Operator<T>* M = extras.preconditioner;
    const std::vector<int> kinds = A.context().communicator().all_gather(!M ? 0 : M->varies() ? 2 : 1);
    if (std::count(kinds.begin(), kinds.end(), kinds[0]) < std::ssize(kinds))
        bad_input_everywhere("the ranks differ in whether they give a preconditioner, or in whether it varies");
    NullSpace<T>::check(A.rows(), extras.null_space, "null vector");
    NullSpace<T>::check(A.rows(), extras.left_null_space, "left null vector");
    CheckedExtras<T> checked{extras.preconditioner, extras.null_space, extras.left_null_space, {}};
    checked.near_null_space.set(A.columns(), extras, options.block_size);
    return checked;
}

}  // namespace

template <class T>
class Solver<T>::Parts {
public:
    Parts(const LinearMap<T>& A, const Options& options, const Extras<T>& extras) : A_(A), generation_(generation()) {
        set_up([&] {
            options_ = agreed_options(communicator(), options);
            require_aligned(A_);
            CheckedExtras<T> checked = check_extras(A_, options_, extras);
            recorder_.emplace(A_, options_, extras);
            driver_ = make_driver(A_, options_, std::move(checked));
        });
    }

    const Plan& plan() const { return driver_->plan(); }

    void refresh(std::optional<Reuse> reuse) {
        if (generation_ != generation())
            bad_input_everywhere("another matrix was assigned to this solver's; make a new Solver");
        set_up([&] { driver_->refresh(reuse); });
    }

    void follow_values() {
        if (version_ != version() || generation_ != generation()) refresh(std::nullopt);
    }

    void set_stopping(const Options& given) {
        Options options = options_;
        copy_stopping(given, options);
        copy_stopping(agreed_options(communicator(), options), options_);
        driver_->set_stopping(options_);
    }

    Report solve(const Vector<T>& b, Vector<T>& x, bool keep_last) {
        const Activity activity(communicator(), "solve");
        A_.rows().require(b.partition(), "b", "rows of the matrix");
        A_.columns().require(x.partition(), "x", "columns of the matrix");
        if (communicator().max(!x.empty() && b.data() == x.data() ? 1 : 0) > 0)
            bad_input_everywhere("b and x are the same vector");
        follow_values();

        const Observer observer = [&monitor = options_.monitor](Offset iteration, std::span<const double> residuals) {
            return !monitor || std::ranges::all_of(residuals, [&](double now) { return monitor(iteration++, now); });
        };
        Report report;
        if (!keep_last) recorder_->start(x);
        const double seconds = time_seconds(A_.context(), [&] { report = driver_->solve(b, x, keep_last, observer); });
        report.ranks = A_.context().ranks();
        report.solve_seconds = std::max(0.0, seconds - report.setup_seconds);
        report.setup_seconds += setup_seconds_;
        if (!keep_last) recorder_->finish(b, report);
        return report;
    }

private:
    const Communicator& communicator() const { return A_.context().communicator(); }
    int generation() const { return A_.matrix() ? A_.matrix()->generation() : 0; }
    Offset version() const { return A_.matrix() ? A_.matrix()->version() : 0; }

    template <class Work>
    void set_up(Work work) {
        const Activity activity(communicator(), "set-up");
        version_.reset();
        setup_seconds_ = time_seconds(A_.context(), work);
        version_ = version();
    }

    LinearMap<T> A_;
    Options options_;
    int generation_;                 // of the matrix
    std::optional<Offset> version_;  // of the values that everything was set up for
    std::optional<Recorder<T>> recorder_;
    std::unique_ptr<Driver<T>> driver_;
    double setup_seconds_ = 0;
};

template <class T>
Solver<T>::Solver(const Matrix<T>& A, const Options& options, const Extras<T>& extras)
    : parts_(std::make_unique<Parts>(A, options, extras)) {}

template <class T>
Solver<T>::Solver(Operator<T>& A, const Partition& rows, const Partition& columns, const Options& options,
                  const Extras<T>& extras)
    : parts_(std::make_unique<Parts>(LinearMap<T>(A, rows, columns), options, extras)) {}

// clang-format off
template <class T> Solver<T>::Solver(Solver&&) noexcept = default;
template <class T> Solver<T>& Solver<T>::operator=(Solver&&) noexcept = default;
template <class T> Solver<T>::~Solver() = default;
template <class T> Report Solver<T>::solve(const Vector<T>& b, Vector<T>& x) { return parts_->solve(b, x, false); }
template <class T> void Solver<T>::refresh(Reuse reuse) { parts_->refresh(reuse); }
template <class T> void Solver<T>::set_stopping(const Options& options) { parts_->set_stopping(options); }
template <class T> void Solver<T>::follow_values() { parts_->follow_values(); }
template <class T> const Plan& Solver<T>::plan() const { return parts_->plan(); }
// clang-format on

template <class T>
void Solver<T>::apply(const Vector<T>& r, Vector<T>& z) {
    fill(z, T{});
    static_cast<void>(parts_->solve(r, z, true));  // the outer solver judges the result
}

#define INSTANTIATE(T) template class Solver<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
