// What the cycle multiplies with: Â, P̂ or R̂ of scaling.hpp, packed, in float.
#pragma once

#include <halosolve/solvers/amg/scaling.hpp>

namespace halosolve::amg {

// Every call but matrix() is collective.
class ScaledMatrix {
public:
    // With the pattern of M, whose columns have the scaling `columns`.
    ScaledMatrix(const Blocks& M, Role role, const Scaling& columns);
    void refresh(const Blocks& M, const Scaling& rows, const Scaling& columns);
    // The scaling of M's columns with their ghosts, which lasts until the next call.
    ScalingView fetch(const Scaling& columns) { return columns.view(*exchange_); }

    // The finest Â, which shares A's pattern.
    explicit ScaledMatrix(const MatrixPattern& pattern);
    template <class T>
    void refresh(const Matrix<T>& A, const Scaling& scaling);

    const Matrix<float>& matrix() const { return matrix_; }

private:
    Role role_ = Role::level;
    Matrix<float> matrix_;
    std::optional<HaloExchange<double>> scalar_exchange_;
    std::optional<GhostExchange<double>> exchange_;
};

}  // namespace halosolve::amg
