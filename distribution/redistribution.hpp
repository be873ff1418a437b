// Moves vectors and matrices from one partition to another of the same size. Entries keep their indices. The two are
// of one context, or one is replicated. All is collective.
#pragma once

#include <halosolve/distribution/fetch.hpp>
#include <halosolve/distribution/matrix.hpp>

namespace halosolve {

// Of the two contexts, the one with all the ranks.
inline const Communicator& everyone_in(const Partition& a, const Partition& b) {
    return (a.context().ranks() >= b.context().ranks() ? a : b).context().communicator();
}

// A plan for vectors, which can be used again and again.
template <class T>
class Redistribution {
public:
    Redistribution(const Partition& from, const Partition& to);

    // y <- x. It does not allocate.
    void apply(const Vector<T>& x, Vector<T>& y);

private:
    Partition from_, to_;
    Fetch<T> fetch_;
};

// A copy of a matrix on other partitions, with the plan that keeps it up to date.
template <class T>
class RedistributedMatrix {
public:
    // A outlives it.
    RedistributedMatrix(const Matrix<T>& A, const Partition& rows, const Partition& columns);
    RedistributedMatrix(const Matrix<T>& A, const Partition& rows) : RedistributedMatrix(A, rows, rows) {}

    // Takes A's present values, with no symbolic work and no allocation.
    void refresh();
    const Matrix<T>& matrix() const& { return *matrix_; }
    Matrix<T> matrix() && { return std::move(*matrix_); }

private:
    struct Copied;
    Copied copy_rows(const Partition& rows);
    void fetch_values();

    const Matrix<T>& A_;
    Buffer<T> values_;  // those of A's rows on this rank, then those that arrive
    std::optional<HaloExchange<T>> exchange_;
    std::optional<Matrix<T>> matrix_;
};

// For one use.
template <class T>
Vector<T> redistributed(const Vector<T>& x, const Partition& to) {
    Vector<T> y = everyone_in(x.partition(), to).agree([&] { return Vector<T>(to); });
    Redistribution<T>(x.partition(), to).apply(x, y);
    return y;
}

template <class T>
Matrix<T> redistributed(const Matrix<T>& A, const Partition& rows, const Partition& columns) {
    return RedistributedMatrix<T>(A, rows, columns).matrix();
}

// This rank's share on the host, as if the partitions were runs of the same lengths. That is the order of a file.
template <class T>
std::vector<T> in_order_on_host(const Vector<T>& x) {
    const Partition& partition = x.partition();
    const auto moved = partition.in_order() ? std::nullopt : std::optional(redistributed(x, partition.runs()));
    return partition.context().communicator().agree([&] { return (moved ? *moved : x).to_host(); });
}

template <class T>
HostRows<T> in_order_on_host(const Matrix<T>& A) {
    const auto moved = A.rows().in_order() && A.columns().in_order()
                           ? std::nullopt
                           : std::optional(redistributed(A, A.rows().runs(), A.columns().runs()));
    return A.context().communicator().agree([&] { return (moved ? *moved : A).to_host(); });
}

}  // namespace halosolve
