#include <halosolve/kernels/for_each.hpp>
#include <halosolve/solvers/amg/scaling.hpp>

namespace halosolve::amg {
namespace {

// Below this share of the terms that it was summed from, a diagonal is taken for rounding noise.
constexpr double noise = 1e-13;

// Entry a of the diagonal of R D Rᵀ, where D is the finer level's diagonal; 0 on the finest.
struct SummedDiagonal {
    BlockRows<double> R;
    ScalingView finer;

    HALOSOLVE_HD double operator()(Index node, int a) const {
        double sum = 0;
        if (R.rows == 0) return sum;
        R.for_row(node, [&](Index j, const double* block) {
            for (int b = 0; b < R.width; ++b)
                sum += squared(finer.times<true>(finer.nodes.at(j), b, [&](int n) { return block[a * R.width + n]; }));
        });
        return sum;
    }
};

struct ScaleRow {
    BlockRows<double> A;
    SummedDiagonal summed;
    bool bounded;
    double* scales;

    HALOSOLVE_HD void operator()(Offset row) const {
        const auto node = static_cast<Index>(A.height == 1 ? row : row / A.height);
        const auto a = static_cast<int>(row - Offset{node} * A.height);
        double diagonal = 0, all = 0, inside = 0;
        A.for_row(node, [&](Index j, const double* block) {
            double sum = std::fabs(block[a * A.width]);
            for (int b = 1; b < A.width; ++b) sum += std::fabs(block[a * A.width + b]);
            all += sum;
            if (j != node) return;
            inside = sum;
            diagonal = block[a * A.width + a];
        });
        const double size = bounded || diagonal == 0 ? greater(std::fabs(diagonal), all / 2) : std::fabs(diagonal);
        const bool dead = size == 0 || (inside > 0.9 * all && size <= noise * summed(node, a));
        scales[row] = dead ? 0 : (diagonal < 0 ? -1 : 1) / std::sqrt(size);
    }
};

// Leaves the least pivot that counts for each unknown where FactorNode will find it.
struct NoteNoise {
    SummedDiagonal summed;
    int size, width;
    double* nodes;

    HALOSOLVE_HD void operator()(Offset row) const {
        nodes[row / size * width + row % size] =
            noise * summed(static_cast<Index>(row / size), static_cast<int>(row % size));
    }
};

// σ D = C Cᵀ for the symmetric part of the diagonal block, and S = C⁻¹.
struct FactorNode {
    BlockRows<double> A;
    int width;
    double* nodes;

    HALOSOLVE_HD void operator()(Offset i) const {
        const int n = A.height;
        double least[max_block_size], C[max_block_size][max_block_size]{}, S[max_block_size][max_block_size]{};
        double* node = nodes + i * width;
        const Offset first = A.pattern.offsets[i];
        const auto length = static_cast<Index>(A.pattern.offsets[i + 1] - first);
        const Index at = lower_bound(A.pattern.indices + first, length, static_cast<Index>(i));
        const double* D = at < length && A.pattern.indices[first + at] == i ? A.values + (first + at) * n * n : nullptr;
        double trace = 0;
        for (int a = 0; a < n; ++a) {
            least[a] = node[a];
            trace += D ? D[a * n + a] : 0;
        }
        const double sign = trace < 0 ? -1 : 1;
        for (int a = 0; D && a < n; ++a) {
            for (int b = 0; b <= a; ++b) {
                double rest = sign * (D[a * n + b] + D[b * n + a]) / 2;
                for (int m = 0; m < b; ++m) rest -= C[a][m] * C[b][m];
                C[a][b] = b < a ? rest * S[b][b] : rest > least[a] ? std::sqrt(rest) : 0;
            }
            if (C[a][a] == 0) continue;
            S[a][a] = 1 / C[a][a];
            for (int b = 0; b < a; ++b) {
                for (int m = b; m < a; ++m) S[a][b] -= S[a][a] * C[a][m] * S[m][b];
            }
        }
        for (int a = 0; a < n; ++a) {
            for (int b = 0; b < n; ++b) {
                node[a * n + b] = S[a][b];
                node[(n + a) * n + b] = C[b][a];
            }
        }
        node[width - 1] = sign;
    }
};

struct Multiply {
    double factor;
    int factors, width;  // a node has that many values of S, and then of its inverse
    double* values;

    HALOSOLVE_HD void operator()(Offset v) const {
        if (factors == width || v % width < factors) {
            values[v] *= factor;
        } else if (v % width < width - 1) {
            values[v] /= factor;
        }
    }
};

}  // namespace

Scaling::Scaling(const Blocks& A, ScalingKind kind)
    : kind_(kind), size_(A.height), values_(A.context().stream(), Offset{A.rows.local_size()} * width()) {}

void Scaling::refresh(const Blocks& A, const Blocks* R, const ScalingView& finer) {
    const Stream& stream = values_.stream();
    const Offset nodes = A.rows.local_size();
    const SummedDiagonal summed{R ? R->view() : BlockRows<double>{}, finer};
    if (kind_ != ScalingKind::triangular)
        return for_each(stream, nodes * size_,
                        ScaleRow{A.view(), summed, kind_ == ScalingKind::bounded, values_.data()});
    for_each(stream, nodes * size_, NoteNoise{summed, size_, width(), values_.data()});
    for_each(stream, nodes, FactorNode{A.view(), width(), values_.data()});
}

void Scaling::multiply(double factor) {
    const int factors = kind_ == ScalingKind::triangular ? size_ * size_ : size_;
    for_each(values_.stream(), values_.size(), Multiply{factor, factors, width(), values_.data()});
}

ScalingView Scaling::view() const {
    return {{values_.data(), nullptr, static_cast<Index>(values_.size() / width()), 0, width()},
            size_,
            kind_ == ScalingKind::triangular};
}

ScalingView Scaling::view(GhostExchange<double>& exchange) const {
    ScalingView with_ghosts = view();
    with_ghosts.nodes = exchange.fetch(values_);
    return with_ghosts;
}

}  // namespace halosolve::amg
