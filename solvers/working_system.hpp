// The system that a method really solves: (L A R) y = L r in the precision W, with e = R y, for diagonal L and R.
//
// Scaling makes float safe, lets every row count alike, and can take the place of Jacobi's preconditioner at no cost in
// each iteration. It takes a second set of values; the pattern is shared.
#pragma once

#include <optional>

#include <halosolve/solvers/analysis.hpp>

namespace halosolve {

struct Scaling {
    bool rows = false;       // L divides each row by its largest magnitude
    bool symmetric = false;  // L = R = 1 / √|diag A|
    bool columns = false;    // R makes the diagonal 1
};

template <class T, class W>
class WorkingSystem {
public:
    // Allocates, and does not communicate. The arguments outlive it.
    WorkingSystem(const LinearMap<T>& A, const Analysis<T>& analysis, Scaling scaling);

    // Follows new values, once they are analysed. Collective, like norm_of().
    void refresh();
    const LinearMap<W>& map() const { return *map_; }

    // ‖L r‖, given ‖r‖.
    double norm_of(const Vector<Wide<T>>& r, double plain_norm) const;
    // to <- factor L r
    void take_residual(const Vector<Wide<T>>& r, double factor, Vector<W>& to) const;
    // x <- x + R y / factor, and y <- 0
    void give_correction(Vector<W>& y, double factor, Vector<T>& x) const;

private:
    const LinearMap<T>& A_;
    const Analysis<T>& analysis_;
    Scaling scaling_;
    std::optional<Vector<T>> left_, right_;
    std::optional<Matrix<W>> copy_;
    std::optional<LinearMap<W>> map_;
};

}  // namespace halosolve
