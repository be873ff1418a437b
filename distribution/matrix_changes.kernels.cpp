// Scaling and shifting.
#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/kernels/sparse_entries.hpp>
#include <halosolve/kernels/sparse_structure.hpp>

namespace halosolve {
namespace {

// Copies rows, and ends each with one more entry, on the diagonal. The last call sets the final offset.
template <class T>
struct AppendDiagonal {
    const Offset* offsets;
    const GlobalIndex* columns;
    const T* values;
    Offset rows;
    const GlobalIndex* row_indices;
    T s;
    Offset* new_offsets;
    GlobalIndex* new_columns;
    T* new_values;

    HALOSOLVE_HD void operator()(Offset row) const {
        const Offset begin = offsets[row], to = begin + row;
        warp::once([&] { new_offsets[row] = to; });
        if (row == rows) return;
        const Offset length = offsets[row + 1] - begin;
        warp::sum(length + 1, [&](Offset k) {
            new_columns[to + k] = k < length ? columns[begin + k] : row_indices[row];
            new_values[to + k] = k < length ? values[begin + k] : s;
        });
    }
};

}  // namespace

template <class T, class U>
void scale_rows(Matrix<T>& A, const Vector<U>& d) {
    A.rows().require(d.partition(), "the vector of factors", "rows of the matrix");
    A.change_values([&](const SparseView<T>& local, const SparseView<T>& halo) {
        EntryKernels<T>::scale(local, {d.data()});
        EntryKernels<T>::scale(halo, {d.data(), false, A.halo_rows().list.data()});
    });
}

template <class T, class U>
void scale_columns(Matrix<T>& A, const Vector<U>& d) {
    A.columns().require(d.partition(), "the vector of factors", "columns of the matrix");
    const auto scale_with = [&](HaloExchange<U>& exchange) {
        exchange.start(d);
        const U* halo_factors = exchange.finish().data();
        A.change_values([&](const SparseView<T>& local, const SparseView<T>& halo) {
            EntryKernels<T>::scale(local, {d.data(), true});
            EntryKernels<T>::scale(halo, {halo_factors, true});
        });
    };
    if constexpr (std::is_same_v<T, U>) {
        scale_with(A.exchange());
    } else {
        auto exchange = A.context().communicator().agree([&] { return HaloExchange<U>(A.exchange().plan()); });
        scale_with(exchange);
    }
}

template <class T>
void shift(Matrix<T>& A, As<T> s) {
    require_square(A);
    A.context().communicator().agree([&] {
        const Index missing = find_diagonal(A.local().view()).missing;
        if (missing < 0) return;
        bad_input("row {} stores no diagonal entry to shift in place; shifted() makes a new matrix that has them all",
                  A.rows().index(missing));
    });
    A.change_values(
        [&](const SparseView<T>& local, const SparseView<T>& /*halo*/) { EntryKernels<T>::shift(local, s); });
}

template <class T>
Matrix<T> shifted(const Matrix<T>& A, As<T> s, Format format) {
    require_square(A);
    const Stream& stream = A.context().stream();
    const Offset rows = A.rows().local_size();
    Buffer<Offset> offsets;
    Buffer<GlobalIndex> columns;
    Buffer<T> values;
    A.context().communicator().agree([&] {
        const DeviceRows<T> old = A.unpack();
        const Buffer<GlobalIndex> diagonal = A.rows().indices();
        offsets = Buffer<Offset>(stream, rows + 1);
        columns = Buffer<GlobalIndex>(stream, old.columns.size() + rows);
        values = Buffer<T>(stream, columns.size());
        for_each_warp(stream, rows + 1,
                      AppendDiagonal<T>{old.offsets.data(), old.columns.data(), old.values.data(), rows,
                                        diagonal.data(), s, offsets.data(), columns.data(), values.data()});
    });
    return Matrix<T>(A.rows(), A.columns(), CsrRows<T>{offsets, columns, values}, format);
}

#define INSTANTIATE_SCALING(T, U)                                 \
    template void scale_rows<T, U>(Matrix<T>&, const Vector<U>&); \
    template void scale_columns<T, U>(Matrix<T>&, const Vector<U>&);
#define INSTANTIATE(T)                     \
    INSTANTIATE_SCALING(T, T)              \
    template void shift<T>(Matrix<T>&, T); \
    template Matrix<T> shifted<T>(const Matrix<T>&, T, Format);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)
INSTANTIATE_SCALING(Complex<float>, float)
INSTANTIATE_SCALING(Complex<double>, double)

}  // namespace halosolve
