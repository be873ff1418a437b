#include <halosolve/kernels/blas.hpp>
#include <halosolve/solvers/fixed_preconditioner.hpp>
#include <halosolve/solvers/option_list.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {

template <class T>
FixedPreconditioner<T>::FixedPreconditioner(const Matrix<T>& P, const Options& options, const Extras<T>& extras)
    : P_(P),
      generation_(P.generation()),
      options_(agreed_options(P.context().communicator(), options)),
      analysis_(P.context().communicator().agree([&] { return Analysis<T>(P); })) {
    P.rows().require(P.columns(), "the set of columns", "rows of the preconditioning matrix");
    near_null_space_.set(P.rows(), extras, options_.block_size);
    refresh();
}

template <class T>
std::string_view FixedPreconditioner<T>::choose(bool definite) const {
    if (options_.precond != "auto") return options_.precond;
    if (!is_complex<T> && !analysis_.zero_diagonal_row) return "amg";
    return definite ? "ic" : "ilu";
}

template <class T>
void FixedPreconditioner<T>::refresh() {
    if (generation_ != P_.generation())
        bad_input_everywhere("another matrix was assigned to this preconditioner's; make a new FixedPreconditioner");
    if (version_ == P_.version()) return;
    analysis_.update(P_);
    if (analysis_.non_finite_row) {
        bad_input_everywhere("row {} of the preconditioning matrix (counting from 0) has a NaN or Inf",
                             *analysis_.non_finite_row);
    }
    const bool definite = analysis_.hermitian && analysis_.one_sign;
    const std::string_view name = choose(definite);
    // One whose refresh fails is not kept.
    std::unique_ptr<Preconditioner<T>> M = std::move(M_);
    const std::string_view reuse = name == "amg" ? std::string_view(options_.reuse) : "refresh";
    if (M && name == name_ && definite == definite_ && reuse != "rebuild") {
        if (reuse != "keep") M->refresh();
    } else {
        M.reset();
        if (name != "none")
            M = make_preconditioner<T>(name, {P_, options_, definite, analysis_.hermitian, &near_null_space_});
    }
    M_ = std::move(M);
    name_ = name;
    definite_ = definite;
    version_ = P_.version();
}

template <class T>
void FixedPreconditioner<T>::apply(const Vector<T>& r, Vector<T>& z) {
    refresh();
    if (M_) return M_->apply(r, z);
    copy(r, z);
}

#define INSTANTIATE(T) template class FixedPreconditioner<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
