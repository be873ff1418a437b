// The factors S with which a level's Â = σ S A Sᵀ has a diagonal near 1 and a spectrum within (0, 2]. That makes float
// safe whatever A's scale, and a step of Jacobi's method on A a step of Richardson's on Â. σ is the diagonal's sign.
#pragma once

#include <halosolve/distribution/blocks/block_matrix.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve::amg {

using Blocks = BlockMatrix<double>;

// A node's S is diagonal, and stored with its signs; or it is a lower triangle, stored with S⁻ᵀ and then σ. An unknown
// that has no energy of its own has zeros in both, and stays zero in the cycle.
struct ScalingView {
    Ghosted<double> nodes;
    int size;
    bool triangular;

    HALOSOLVE_HD double sign(const double* node, int a) const {
        return (triangular ? node[Offset{2} * size * size] : node[a]) < 0 ? -1 : 1;
    }

    // Σ F(a, b) term(b) over b, where F is S, or with Inverse S⁻ᵀ.
    template <bool Inverse, class Term>
    HALOSOLVE_HD double times(const double* node, int a, Term term) const {
        if (!triangular) {
            const double s = std::fabs(node[a]);
            return Inverse ? (s > 0 ? term(a) / s : 0) : s * term(a);
        }
        const double* row = node + Offset{(Inverse ? size : 0) + a} * size;
        double sum = 0;
        for (int b = Inverse ? a : 0; b < (Inverse ? size : a + 1); ++b) sum += row[b] * term(b);
        return sum;
    }
};

// With x = Sᵀ x̂ and b̂ = σ S b on every level: Â = σ S A Sᵀ, P̂ = S⁻ᵀ P Sᵀ and R̂ = σ S R S⁻¹ σ.
enum class Role { level, interpolation, restriction };

// Entry (a, b) of a block of one of those.
HALOSOLVE_HD double scaled_entry(Role role, const ScalingView& rows, Index i, const ScalingView& columns, Index j,
                                 const double* block, int a, int b) {
    const double *left = rows.nodes.at(i), *right = columns.nodes.at(j);
    const auto times_right = [&](int m) {
        const auto entry = [&](int n) { return block[m * columns.size + n]; };
        return role == Role::restriction ? columns.sign(right, b) * columns.times<true>(right, b, entry)
                                         : columns.times<false>(right, b, entry);
    };
    if (role == Role::interpolation) return rows.times<true>(left, a, times_right);
    return rows.sign(left, a) * rows.times<false>(left, a, times_right);
}

// Below this share of the terms that it was summed from, a diagonal or a pivot is taken for rounding noise.
inline constexpr double noise = 1e-14;

enum class ScalingKind {
    bounded,    // 1 / √max(|aᵢᵢ|, Σ |aᵢⱼ| / 2), for which Gershgorin's theorem bounds the spectrum
    diagonal,   // 1 / √|aᵢᵢ|
    triangular  // the inverse Cholesky factor of each diagonal block, whose unknowns may be nearly dependent
};

class Scaling {
public:
    // Allocates, and does not communicate.
    Scaling(const Blocks& A, ScalingKind kind, bool coarse);

    // On a coarse level, R is the restriction to it, and `finer` and `finer_losses` belong to R's columns. They tell a
    // diagonal that is only rounding noise, as where a node covers a whole region on which A is singular.
    void refresh(const Blocks& A, const Blocks* R, const ScalingView& finer, Ghosted<double> finer_losses);
    // S <- factor S
    void multiply(double factor);

    ScalingKind kind() const { return kind_; }
    int width() const { return kind_ == ScalingKind::triangular ? 2 * size_ * size_ + 1 : size_; }
    const ConstView<double>& values() const { return values_; }
    // On a coarse level, for each unknown: the finest level's terms that its diagonal was summed from, over that
    // diagonal.
    const ConstView<double>& losses() const { return losses_; }
    // Of the owned nodes; or with an exchange of that width, of its ghosts too, which is collective.
    ScalingView view() const;
    ScalingView view(GhostExchange<double>& exchange) const;

private:
    ScalingKind kind_;
    int size_;
    Buffer<double> values_, losses_;
};

}  // namespace halosolve::amg
