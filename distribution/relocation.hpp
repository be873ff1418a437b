// A system's copy in the place where it is solved: on other partitions, or on fewer ranks.
#pragma once

#include <memory>
#include <optional>

#include <halosolve/distribution/matrix.hpp>

namespace halosolve {

// The matrix that it was made from outlives it. All but matrix(), b() and x() is collective over that one's ranks.
template <class T>
class Relocation {
public:
    virtual ~Relocation() = default;

    // Null on a rank that has no part in the solve, where b() and x() must not be called.
    virtual const Matrix<T>* matrix() const = 0;
    virtual Vector<T>& b() = 0;
    virtual Vector<T>& x() = 0;

    // These do not allocate on the device. New values may overwrite b() and x().
    virtual void take_values() = 0;
    virtual void take(const Vector<T>& b, const Vector<T>& x) = 0;
    virtual void give_back(Vector<T>& x) = 0;

    // Another vector that is spread like the rows, or with `of_columns` like the columns.
    virtual std::optional<Vector<T>> copy_of(const Vector<T>& v, bool of_columns) = 0;
};

template <class T>
std::unique_ptr<Relocation<T>> relocate_to(const Matrix<T>& A, const Partition& rows, const Partition& columns);

// Onto the leaders of the context's Merging, which it must have.
template <class T>
std::unique_ptr<Relocation<T>> relocate_to_leaders(const Matrix<T>& A);

}  // namespace halosolve
