#include <halosolve/kernels/operand.hpp>
#include <halosolve/kernels/row_steps.hpp>
#include <halosolve/kernels/rows.hpp>
#include <halosolve/kernels/sparse.hpp>
#include <halosolve/storage/any_rows.hpp>

namespace halosolve {
namespace {

// The vector that A multiplies, and the result, which has `rows` elements.
template <class T>
void check_product(const SparseView<T>& A, const ConstView<T>& x, const ConstView<T>& result, Offset rows) {
    x.require_contiguous(A.stream, A.columns, "the vector to multiply");
    result.require_contiguous(A.stream, rows, "the result");
    if (overlap(footprint(x), footprint(result))) {
        throw Error(Cause::input, "the result of a sparse product overlaps the vector that it multiplies");
    }
}

template <class T, class Step>
struct AddListedRow {
    AnyRows<T> H;
    const Index* rows;
    const T* x;
    Step step;

    HALOSOLVE_HD void operator()(Offset j) const {
        T sum{};
        H.for_row(rows[j], [&](Index /*k*/, Index column, const T& value) { sum += value * x[column]; });
        step.add(rows[j], sum);
    }
};

template <class T, class Step>
void add_halo_part(const SparseView<T>& H, const ConstView<Index>& rows, const ConstView<T>& x, const View<T>& result,
                   const Step& step) {
    check_product(H, x, result, result.size());
    const bool keeps_all_rows = H.rows == result.size() && rows.size() < H.rows;
    rows.require_contiguous(H.stream, keeps_all_rows ? rows.size() : H.rows, "the list of rows");
    if (keeps_all_rows) return for_each(H.stream, rows.size(), AddListedRow<T, Step>{H, rows.data(), x.data(), step});
    multiply_rows(H, x.data(), HaloStep<Step>{step, rows.data()});
}

}  // namespace

template <class T>
void gemv(As<T> alpha, const As<SparseView<T>>& A, const ConstView<T>& x, As<T> beta, const ConstView<T>& y,
          View<T> r) {
    check_product(A, x, r, A.rows);
    y.require_contiguous(A.stream, A.rows, "y");
    check_operands({footprint(y), footprint(r, true)});
    multiply_rows(A, x.data(), GemvStep<T>{alpha, beta, y.data(), r.data()});
}

template <class T>
void sparse_gemv(As<T> alpha, const As<SparseView<T>>& H, const ConstView<Index>& rows, const ConstView<T>& x,
                 View<T> r) {
    add_halo_part(H, rows, x, r, GemvStep<T>{alpha, 1, r.data(), r.data()});
}

template <class T>
void jacobi(const As<SparseView<T>>& L, const ConstView<T>& d, const ConstView<T>& b, const ConstView<T>& old,
            Real<T> omega, View<T> u) {
    check_product(L, old, u, L.rows);
    d.require_contiguous(L.stream, L.rows, "the diagonal");
    b.require_contiguous(L.stream, L.rows, "b");
    check_operands({footprint(d), footprint(b), footprint(old), footprint(u, true)});
    multiply_rows(L, old.data(), JacobiStep<T>{omega, d.data(), b.data(), old.data(), u.data()});
}

template <class T>
void jacobi_halo(const As<SparseView<T>>& H, const ConstView<Index>& rows, const ConstView<T>& d, const ConstView<T>& h,
                 Real<T> omega, View<T> u) {
    d.require_contiguous(H.stream, u.size(), "the diagonal");
    add_halo_part(H, rows, h, u, JacobiStep<T>{omega, d.data(), nullptr, nullptr, u.data()});
}

#define INSTANTIATE(T)                                                                                            \
    template void gemv<T>(T, const SparseView<T>&, const ConstView<T>&, T, const ConstView<T>&, View<T>);         \
    template void sparse_gemv<T>(T, const SparseView<T>&, const ConstView<Index>&, const ConstView<T>&, View<T>); \
    template void jacobi<T>(const SparseView<T>&, const ConstView<T>&, const ConstView<T>&, const ConstView<T>&,  \
                            Real<T>, View<T>);                                                                    \
    template void jacobi_halo<T>(const SparseView<T>&, const ConstView<Index>&, const ConstView<T>&,              \
                                 const ConstView<T>&, Real<T>, View<T>);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
