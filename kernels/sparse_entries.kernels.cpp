#include <halosolve/kernels/rows.hpp>
#include <halosolve/kernels/sparse_entries.hpp>
#include <halosolve/storage/any_rows.hpp>

namespace halosolve {
namespace {

// One thread, so that entries of the same column add up in order.
template <class T>
struct AddRow {
    AnyRows<T> A;
    Index row;
    AnyOutput dense;

    HALOSOLVE_HD void operator()(Offset /*once*/) const {
        A.for_row(row, [&](Index /*k*/, Index column, const T& value) {
            dense.with<!is_complex<T>, true>(
                column, [&](auto& sum) { sum += static_cast<std::remove_reference_t<decltype(sum)>>(value); });
        });
    }
};

template <class T>
struct FindValue {
    AnyRows<T> A;
    Index row, wanted;

    HALOSOLVE_HD T operator()(Offset /*once*/) const {
        T sum{};
        A.for_row(row, [&](Index /*k*/, Index column, const T& value) {
            if (column == wanted) sum += value;
        });
        return sum;
    }
};

template <class T>
struct ScaleEntry {
    Factors factors;

    HALOSOLVE_HD void operator()(Index row, Index /*k*/, Index column, T& value) const {
        const Index i = factors.by_column ? column : factors.rows ? factors.rows[row] : row;
        factors.values.with<true, is_complex<T>>(
            i, [&](auto factor) { value = static_cast<T>(widen(factor) * widen(value)); });
    }
};

template <class T>
struct ShiftEntry {
    T s;

    HALOSOLVE_HD void operator()(Index row, Index /*k*/, Index column, T& value) const {
        if (column == row) value += s;
    }
};

template <class T>
struct EntryMagnitude {
    HALOSOLVE_HD double operator()(Index /*row*/, Index /*k*/, Index /*column*/, const T& value) const {
        return magnitude(widen(value));
    }
};

struct AddToRow {
    const Index* rows;
    double* sums;
    HALOSOLVE_HD void operator()(Index j, double sum) const { sums[rows ? rows[j] : j] += sum; }
};

}  // namespace

template <class T>
void EntryKernels<T>::add_row(const SparseView<T>& A, Index row, AnyOutput dense) {
    for_each(A.stream, 1, AddRow<T>{A, row, dense});
}

template <class T>
void EntryKernels<T>::scale(const SparseView<T>& A, const Factors& factors) {
    for_each_entry(A, ScaleEntry<T>{factors});
}

template <class T>
void EntryKernels<T>::shift(const SparseView<T>& A, T s) {
    for_each_entry(A, ShiftEntry<T>{s});
}

template <class T>
void EntryKernels<T>::add_magnitudes(const SparseView<T>& A, const Index* rows, double* sums) {
    reduce_rows(A, EntryMagnitude<T>{}, AddToRow{rows, sums});
}

template <class T>
T get_value(const SparseView<T>& A, Index row, Index column) {
    if (row < 0 || row >= A.rows || column < 0 || column >= A.columns) {
        bad_input("a {} by {} matrix has no entry ({}, {})", A.rows, A.columns, row, column);
    }
    return for_each(A.stream, 1, FindValue<T>{A, row, column});
}

#define INSTANTIATE(T)               \
    template struct EntryKernels<T>; \
    template T get_value<T>(const SparseView<T>&, Index, Index);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
