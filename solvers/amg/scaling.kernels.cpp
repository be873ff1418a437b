#include <halosolve/kernels/crews.hpp>
#include <halosolve/solvers/amg/scaling.hpp>

namespace halosolve::amg {
namespace {

// Below this share of the terms that it was summed from, a diagonal is taken for rounding noise.
constexpr double noise = 1e-13;

// Entry a of the diagonal of R D Rᵀ, where D is the finer level's diagonal; 0 on the finest.
struct SummedDiagonal {
    BlockRows<double> R;
    ScalingView finer;

    HALOSOLVE_HD bool is_short(Offset node) const { return R.rows == 0 || is_short_row(R, node); }
    HALOSOLVE_HD double operator()(Index node, int a, auto crew) const {
        if (R.rows == 0) return 0;
        return sum_row(crew, R, node, [&](Offset /*k*/, Index j, const double* block) {
            double sum = 0;
            for (int b = 0; b < R.width; ++b)
                sum += squared(finer.times<true>(finer.nodes.at(j), b, [&](int n) { return block[a * R.width + n]; }));
            return sum;
        });
    }
};

struct ScaleRow {
    BlockRows<double> A;
    SummedDiagonal summed;
    bool bounded;
    double* scales;

    HALOSOLVE_HD Index node_of(Offset row) const { return static_cast<Index>(A.height == 1 ? row : row / A.height); }
    HALOSOLVE_HD bool is_short(Offset row) const { return is_short_row(A, node_of(row)); }
    template <class Crew>
    HALOSOLVE_HD void operator()(Offset row, Crew crew) const {
        const Index node = node_of(row);
        const auto a = static_cast<int>(row - Offset{node} * A.height);
        const auto sums = sum_row(crew, A, node, [&](Offset /*k*/, Index j, const double* block) {
            double sum = std::fabs(block[a * A.width]);
            for (int b = 1; b < A.width; ++b) sum += std::fabs(block[a * A.width + b]);
            return j == node ? Sums<double, 3>{{sum, sum, block[a * A.width + a]}} : Sums<double, 3>{{sum, 0, 0}};
        });
        const double all = sums[0], inside = sums[1], diagonal = sums[2];
        const double size = bounded || diagonal == 0 ? greater(std::fabs(diagonal), all / 2) : std::fabs(diagonal);
        const bool dead = size == 0 || (inside > 0.9 * all && size <= noise * summed(node, a, crew));
        Crew::once([&] { scales[row] = dead ? 0 : (diagonal < 0 ? -1 : 1) / std::sqrt(size); });
    }
};

// Leaves the least pivot that counts for each unknown where FactorNode will find it.
struct NoteNoise {
    SummedDiagonal summed;
    int size, width;
    double* nodes;

    HALOSOLVE_HD bool is_short(Offset row) const { return summed.is_short(row / size); }
    template <class Crew>
    HALOSOLVE_HD void operator()(Offset row, Crew crew) const {
        const double least = noise * summed(static_cast<Index>(row / size), static_cast<int>(row % size), crew);
        Crew::once([&] { nodes[row / size * width + row % size] = least; });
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
        return for_each_with_crew(stream, nodes * size_,
                                  ScaleRow{A.view(), summed, kind_ == ScalingKind::bounded, values_.data()});
    for_each_with_crew(stream, nodes * size_, NoteNoise{summed, size_, width(), values_.data()});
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
