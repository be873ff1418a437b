// A sparse matrix whose rows are spread over the ranks.
#pragma once

#include <functional>
#include <memory>

#include <halosolve/distribution/entries.hpp>
#include <halosolve/distribution/vector.hpp>
#include <halosolve/halo/exchange.hpp>
#include <halosolve/kernels/local_matrix.hpp>

namespace halosolve {

template <class T>
struct TransposedParts;

// A rank's rows on its device, with global columns.
template <class T>
struct DeviceRows {
    ConstView<Offset> offsets;  // the matrix's own
    Buffer<GlobalIndex> columns;
    Buffer<T> values;
};

// How columns are numbered; see partition.hpp.
enum class Columns { indices, positions };

struct Assembly;
struct RawRows;

// All of a matrix but its values, which matrices of any scalar type can share.
struct MatrixPattern {
    Partition rows, columns;
    std::shared_ptr<const Assembly> assembly;
    std::shared_ptr<const SparsePattern> local, halo;
    Offset given, nonzeros;  // entries: as the caller gave them on this rank, and distinct on all ranks
};

// Each rank's rows are split in two. The local part has the columns that the rank owns. The halo part has the rest,
// numbered as the halo that the exchange brings in, and keeps only the rows that have such entries.
//
// Whatever makes or changes a matrix is collective, and throws the same error on every rank. It has finished with the
// caller's arrays when it returns.
template <class T>
class Matrix {
public:
    Matrix(const Partition& rows, const Partition& columns, const CsrRows<T>& entries,
           Format format = Format::automatic);
    Matrix(const Partition& rows, const Partition& columns, const Triplets<T>& entries,
           Format format = Format::automatic);
    Matrix(const Partition& rows, const Partition& columns, const BlockCsrRows<T>& entries,
           Format format = Format::automatic);
    // Square, with the columns spread like the rows.
    Matrix(const Partition& rows, const Elements<T>& entries, Format format = Format::automatic);
    Matrix(const Partition& rows, const BlockCsrRows<T>& entries) : Matrix(rows, rows, entries) {}
    Matrix(const Partition& rows, const CsrRows<T>& entries) : Matrix(rows, rows, entries) {}
    Matrix(const Partition& rows, const Triplets<T>& entries) : Matrix(rows, rows, entries) {}
    // From assembly's own form; see assembly.hpp.
    Matrix(const Partition& rows, const Partition& columns, RawRows&& raw, Values<T> values);
    // With undefined values, until update_values() or change_values(). This one does not communicate.
    explicit Matrix(const MatrixPattern& pattern);

    Matrix(Matrix&&) noexcept;
    Matrix& operator=(Matrix&&) noexcept;
    ~Matrix();

    // New values for the same entries, in the order first given.
    void update_values(Values<T> values);
    // Clears these rows and their columns but for the diagonal, now and in every update_values(), so that a symmetric
    // matrix stays so. Any rank may name any row, more than once. A matrix takes one such call.
    void eliminate(const Indices& fixed_rows, int base = 0);
    // Makes b the right-hand side that goes with that, for the values that x has in the fixed rows.
    void lift(const Vector<T>& x, Vector<T>& b) const;
    // Calls change(local(), halo()), whose kernels write new values in place. The next update_values() replaces them.
    void change_values(const std::function<void(const SparseView<T>&, const SparseView<T>&)>& change);
    // A copy in another format, whose update_values() takes the same order. Solvers of this matrix are not affected.
    Matrix converted(Format format) const;
    // Changes whenever the values do.
    Offset version() const;
    // Changes whenever another matrix is assigned to this one.
    int generation() const { return generation_; }

    MatrixPattern pattern() const;
    const Partition& rows() const;
    const Partition& columns() const;
    const Context& context() const { return rows().context(); }
    // Stored entries on all ranks, explicit zeros included.
    Offset nonzeros() const;
    // Those in this rank's rows.
    Offset owned_nonzeros() const { return local().entries() + halo().entries(); }

    const LocalMatrix<T>& local() const;
    const LocalMatrix<T>& halo() const;
    const RowSet& halo_rows() const;              // the local row that each row of halo() belongs to
    ConstView<GlobalIndex> halo_columns() const;  // the position that each column of halo() stands for
    HaloExchange<T>& exchange() const;
    // What transposed products keep between calls; null before the first. Reset it on every rank to free its memory.
    std::shared_ptr<TransposedParts<T>>& transposed_parts() const;

    // This rank's rows, with distinct columns whose positions ascend.
    DeviceRows<T> unpack(Columns numbering = Columns::indices) const;
    HostRows<T> to_host(Columns numbering = Columns::indices) const;
    ConstView<Offset> row_offsets() const;
    void copy_columns(Columns numbering, GlobalIndex* columns) const;
    // Queues values[places[e]] <- entry e of those rows, with no allocation. Null `places` stands for e, and the place
    // `nowhere` skips an entry.
    void copy_values(const Origin* places, T* values) const;

private:
    struct Parts;
    explicit Matrix(std::unique_ptr<Parts> parts);

    std::unique_ptr<Parts> parts_;
    int generation_ = 0;
};

// Throws, on every rank, unless A's columns are spread like its rows.
template <class T>
void require_square(const Matrix<T>& A) {
    A.rows().require(A.columns(), "the set of columns", "rows of the matrix");
}

}  // namespace halosolve
