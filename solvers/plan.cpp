#include <fmt/core.h>

#include <halosolve/solvers/analysis.hpp>
#include <halosolve/solvers/plan.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// Ranks with different options would stop at different times, and hang.
void require_same_options(const Communicator& communicator, const Options& options) {
    std::vector<std::string> on_first_rank;
    for (const OptionInfo& option : option_table())
        communicator.broadcast(on_first_rank.emplace_back(option.get(options)), 0);
    communicator.agree([&] {
        validate(options);
        auto expected = on_first_rank.begin();
        for (const OptionInfo& option : option_table()) {
            if (option.get(options) != *expected) {
                bad_input("option {} is {} on rank 0, but {} on another", option.name, *expected, option.get(options));
            }
            ++expected;
        }
    });
}

}  // namespace

template <class T>
Analysis<T> prepare_analysis(const Matrix<T>& A, const Options& options) {
    require_same_options(A.context().communicator(), options);
    if (A.rows().size() != A.columns().size()) {
        bad_input_everywhere("the matrix is {} by {}, and only a square one can be solved", A.rows().size(),
                             A.columns().size());
    }
    A.rows().require(A.columns(), "the set of columns", "rows of the matrix");
    return A.context().communicator().agree([&] { return Analysis<T>(A.rows()); });
}

template <class T>
Plan choose_plan(const Matrix<T>& A, Analysis<T>& analysis, const Options& options) {
    analysis.update(A);
    const char* symmetric = is_complex<T> ? "Hermitian" : "symmetric";
    Plan plan{options.method, options.precond, "the method was given"};
    if (plan.method == "auto") {
        plan.method = "cg";
        if (analysis.non_finite_row) {
            plan.reason = fmt::format("no method can run, since row {} has a NaN or Inf", *analysis.non_finite_row);
        } else if (analysis.is_hermitian(A)) {
            plan.reason = fmt::format("the matrix is {}", symmetric);
        } else if (analysis.zero_diagonal_row) {
            plan.reason =
                fmt::format("neither method suits a matrix that is not {} and has a zero diagonal, as in row {}",
                            symmetric, *analysis.zero_diagonal_row);
        } else {
            plan.method = "jacobi";
            plan.reason = fmt::format("the matrix is not {}, which CG needs", symmetric);
        }
    }
    // The Jacobi method divides by the diagonal itself, so to it the two preconditioners are the same.
    if (plan.method == "jacobi") plan.precond = "none";
    if (plan.precond == "auto") plan.precond = "jacobi";

    if (analysis.zero_diagonal_row && (plan.method == "jacobi" || options.precond == "jacobi")) {
        bad_input_everywhere(
            "Jacobi divides by the diagonal, which is zero or missing in row {} (counting from 0); use "
            "method cg with precond auto or none",
            *analysis.zero_diagonal_row);
    }
    return plan;
}

template <class T>
Plan plan_solver(const Matrix<T>& A, const Options& options) {
    Analysis<T> analysis = prepare_analysis(A, options);
    return choose_plan(A, analysis, options);
}

#define INSTANTIATE(T)                                                         \
    template Analysis<T> prepare_analysis(const Matrix<T>&, const Options&);   \
    template Plan choose_plan(const Matrix<T>&, Analysis<T>&, const Options&); \
    template Plan plan_solver(const Matrix<T>&, const Options&);
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
