#include <halosolve/distribution/elimination.hpp>
#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/rows.hpp>
#include <halosolve/kernels/select.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// Not zero in each row that some rank names. Assembly checks the indices and takes them to their owners.
template <class T>
Vector<T> mark_rows(const Partition& rows, const Indices& named, int base) {
    const Context& context = rows.context();
    const Buffer<T> ones = context.communicator().agree([&] {
        Buffer<T> values(context.stream(), named.size());
        fill(values, T{1});
        return values;
    });
    Vector<T> marks = context.communicator().agree([&] { return Vector<T>(rows); });
    try {
        get_diagonal(Matrix<T>(rows, rows, Triplets<T>{named, named, ones, {.base = base}}, Format::csr), marks);
    } catch (const Error& error) {
        throw Error(error.cause(), std::string("the rows to eliminate: ") + error.what(), error.collective());
    }
    return marks;
}

template <class T>
struct IsNonzero {
    const T* values;
    HALOSOLVE_HD bool operator()(Offset i) const { return !(values[i] == T{0}); }
};

// An entry of the local or the halo part, as the fixed rows see it.
struct EntryPlace {
    EntryFinder find;
    SubsetView fixed;

    HALOSOLVE_HD bool in_fixed_row(Index row) const { return fixed.contains(find.rows ? find.rows[row] : row); }
    HALOSOLVE_HD bool on_diagonal(Index row, Index column) const { return !find.rows && row == column; }
};

template <class T>
struct FlagCoupled : EntryPlace {
    IsNonzero<T> fixed_column;
    char* flags;

    HALOSOLVE_HD void operator()(Index row, Index k, Index column, const T& /*value*/) const {
        flags[find(row, k)] = in_fixed_row(row) ? on_diagonal(row, column) : fixed_column(column);
    }
};

struct CountCoupledBefore {
    SubsetView fixed, coupled;
    const Offset* offsets;
    Offset rows;
    Offset* coupled_offsets;

    // Finds the fixed rows that have no diagonal entry.
    HALOSOLVE_HD First operator()(Offset row) const {
        const Offset before = coupled_offsets[row] = coupled.position(offsets[row]);
        return First::where(row < rows && fixed.contains(row) && coupled.position(offsets[row + 1]) == before, row);
    }
};

template <class T>
struct TakeOut : EntryPlace {
    SubsetView coupled;
    T* taken;

    HALOSOLVE_HD void operator()(Index row, Index k, Index column, T& value) const {
        const Offset e = find(row, k);
        if (!coupled.contains(e)) {
            if (in_fixed_row(row)) value = T{0};
        } else if (on_diagonal(row, column)) {
            if (value == T{0}) value = T{1};
            taken[coupled.position(e)] = -value;
        } else {
            taken[coupled.position(e)] = value;
            value = T{0};
        }
    }
};

template <class T>
struct ClearRow {
    const Index* rows;
    T* b;
    HALOSOLVE_HD void operator()(Offset k) const { b[rows[k]] = T{0}; }
};

}  // namespace

template <class T>
Elimination<T>::Elimination(const Matrix<T>& A, const Indices& fixed_rows, int base) {
    const Partition& rows = A.rows();
    require_square(A);
    const Stream& stream = A.context().stream();
    const Vector<T> marks = mark_rows<T>(rows, fixed_rows, base);
    A.exchange().start(marks);
    const T* halo_marks = A.exchange().finish().data();

    Buffer<Offset> offsets;
    Buffer<GlobalIndex> columns;
    A.context().communicator().agree([&] {
        const Assembly& assembly = *A.pattern().assembly;
        const Index n = rows.local_size();
        const Offset entries = A.owned_nonzeros();
        RowSet fixed = select_rows(stream, n, IsNonzero<T>{marks.data()});
        Buffer<char> flags(stream, entries);
        for_each_entry(A.local().view(),
                       FlagCoupled<T>{{assembly.local_finder(), fixed.view()}, {marks.data()}, flags.data()});
        for_each_entry(A.halo().view(),
                       FlagCoupled<T>{{assembly.halo_finder(), fixed.view()}, {halo_marks}, flags.data()});
        Subset coupled = select(stream, entries, IsNonzero<char>{flags.data()});

        offsets = Buffer<Offset>(stream, Offset{n} + 1);
        const First bare =
            for_each(stream, offsets.size(),
                     CountCoupledBefore{fixed.view(), coupled.view(), assembly.offsets.data(), n, offsets.data()});
        if (bare.found())
            bad_input("row {} cannot be eliminated, since it stores no diagonal entry",
                      rows.index(static_cast<Index>(bare.index)) + base);
        columns = compact<GlobalIndex>(stream, entries, coupled, ElementOf<GlobalIndex>{A.unpack().columns.data()});
        taken_ = Buffer<T>::zeros(stream, coupled.size);
        pattern_ = std::make_shared<Pattern>(Pattern{std::move(fixed), std::move(coupled)});
    });
    coupling_.emplace(rows, CsrRows<T>{offsets, columns, taken_});
}

template <class T>
Elimination<T>::Elimination(const Elimination& other)
    : pattern_(other.pattern_), coupling_(other.coupling_->converted(Format::automatic)) {
    const Context& context = coupling_->context();
    context.communicator().agree([&] { taken_ = Buffer<T>(context.stream(), other.taken_.size()); });
}

template <class T>
void Elimination<T>::take_out(const Assembly& assembly, const SparseView<T>& local, const SparseView<T>& halo) {
    TakeOut<T> step{{assembly.local_finder(), pattern_->fixed.view()}, pattern_->coupled.view(), taken_.data()};
    for_each_entry(local, step);
    step.find = assembly.halo_finder();
    for_each_entry(halo, step);
}

// A free row loses what the fixed values give it, and a fixed row becomes its diagonal times its value.
template <class T>
void Elimination<T>::lift(const Vector<T>& x, Vector<T>& b) const {
    const Partition& rows = coupling_->rows();
    rows.require(x.partition(), "x", "columns of the matrix");
    rows.require(b.partition(), "b", "rows of the matrix");
    if (rows.context().communicator().sum(!x.empty() && b.data() == x.data() ? 1 : 0) > 0)
        bad_input_everywhere("b and x are the same vector");
    for_each(b.stream(), pattern_->fixed.size, ClearRow<T>{pattern_->fixed.list.data(), b.data()});
    multiply(T{-1}, *coupling_, x, T{1}, b);
}

#define INSTANTIATE(T) template class Elimination<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
