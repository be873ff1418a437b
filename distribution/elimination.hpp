// Dirichlet rows, eliminated symmetrically: what Matrix::eliminate() keeps.
#pragma once

#include <halosolve/distribution/assembly.hpp>
#include <halosolve/distribution/matrix.hpp>

namespace halosolve {

// All but take_out() is collective, and only the constructors allocate.
template <class T>
class Elimination {
public:
    // Reads A's pattern, and leaves its values alone.
    Elimination(const Matrix<T>& A, const Indices& fixed_rows, int base);
    Elimination(const Elimination& other);

    // Queues the clearing of the fixed rows and columns. A diagonal entry stays, or becomes 1 if it is 0.
    void take_out(const Assembly& assembly, const SparseView<T>& local, const SparseView<T>& halo);
    // Follows take_out().
    void keep_what_was_taken() { coupling_->update_values(taken_); }

    void lift(const Vector<T>& x, Vector<T>& b) const;

private:
    struct Pattern {
        RowSet fixed;
        Subset coupled;  // among the canonical entries: the fixed columns of free rows, and the fixed rows' diagonal
    };

    std::shared_ptr<const Pattern> pattern_;
    Buffer<T> taken_;
    std::optional<Matrix<T>> coupling_;  // those entries, with the diagonal negated
};

}  // namespace halosolve
