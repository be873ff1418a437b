// Operations along a distributed matrix's columns. Each rank transposes its own two parts, and sends the halo part's
// sums to the columns' owners while it works on the local part.
#include <array>

#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/sparse.hpp>
#include <halosolve/kernels/sparse_entries.hpp>
#include <halosolve/kernels/transpose.hpp>

namespace halosolve {

template <class T>
struct TransposedParts {
    struct Form {
        LocalMatrix<T> local, halo;  // both have a column for each of the rank's rows
        Offset version;
    };

    explicit TransposedParts(const Matrix<T>& A)
        : local(A.local().view()),
          halo(A.halo().view(), Format::automatic, A.halo_rows().list.data(), A.local().rows()),
          exchange(*A.exchange().plan()) {}

    // Aᵀ or Aᴴ, as A is now. Collective only when there is work to do, on which the ranks' versions agree.
    static const Form& of(const Matrix<T>& A, bool conjugated) {
        std::shared_ptr<TransposedParts>& parts = A.transposed_parts();
        const std::size_t which = conjugated && is_complex<T> ? 1 : 0;
        if (!parts || !parts->forms[which] || parts->forms[which]->version != A.version()) {
            try {
                A.context().communicator().agree([&] {
                    if (!parts) parts = std::make_shared<TransposedParts>(A);
                    parts->refresh(A, conjugated, parts->forms[which]);
                });
            } catch (const Error&) {
                parts.reset();  // on every rank
                throw;
            }
        }
        return *parts->forms[which];
    }

    void refresh(const Matrix<T>& A, bool conjugated, std::unique_ptr<Form>& form) const {
        if (!form) form.reset(new Form{LocalMatrix<T>(local.pattern()), LocalMatrix<T>(halo.pattern()), 0});
        local.set_values(A.local().view(), conjugated, form->local);
        halo.set_values(A.halo().view(), conjugated, form->halo);
        form->version = A.version();
    }

    Transposer local, halo;
    ReverseExchange<T> exchange;
    std::array<std::unique_ptr<Form>, 2> forms;
};

namespace {

template <class T>
void multiply_by_transpose(T alpha, const Matrix<T>& A, bool conjugated, const Vector<T>& x, T beta, Vector<T>& y) {
    A.rows().require(x.partition(), "the vector to multiply", "rows of the matrix");
    A.columns().require(y.partition(), "the result", "columns of the matrix");
    if (&x == &y) bad_input_everywhere("the result of a sparse product cannot be the vector that it multiplies");
    const auto& transpose = TransposedParts<T>::of(A, conjugated);
    ReverseExchange<T>& exchange = A.transposed_parts()->exchange;
    gemv<T>(alpha, transpose.halo, x, T{0}, exchange.halo(), exchange.halo());
    exchange.start();
    gemv<T>(alpha, transpose.local, x, beta, y, y);
    exchange.finish(y);
}

}  // namespace

template <class T>
void multiply_transposed(As<T> alpha, const Matrix<T>& A, const Vector<T>& x, As<T> beta, Vector<T>& y) {
    multiply_by_transpose(alpha, A, false, x, beta, y);
}

template <class T>
void multiply_adjoint(As<T> alpha, const Matrix<T>& A, const Vector<T>& x, As<T> beta, Vector<T>& y) {
    multiply_by_transpose(alpha, A, true, x, beta, y);
}

template <class T>
double one_norm(const Matrix<T>& A) {
    const Communicator& communicator = A.context().communicator();
    const bool kept = A.transposed_parts() != nullptr;
    const auto& transpose = TransposedParts<T>::of(A, kept && !A.transposed_parts()->forms[0]);
    const auto parts = kept ? A.transposed_parts() : std::exchange(A.transposed_parts(), nullptr);
    auto [sums, exchange] = communicator.agree(
        [&] { return std::pair(Vector<double>(A.columns()), ReverseExchange<double>(*A.exchange().plan())); });
    fill(exchange.halo(), 0);
    EntryKernels<T>::add_magnitudes(transpose.halo, nullptr, exchange.halo().data());
    exchange.start();
    EntryKernels<T>::add_magnitudes(transpose.local, nullptr, sums.data());
    exchange.finish(sums);
    return abs_max(sums);
}

#define INSTANTIATE(T)                                                                          \
    template void multiply_transposed<T>(T, const Matrix<T>&, const Vector<T>&, T, Vector<T>&); \
    template void multiply_adjoint<T>(T, const Matrix<T>&, const Vector<T>&, T, Vector<T>&);    \
    template double one_norm<T>(const Matrix<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
