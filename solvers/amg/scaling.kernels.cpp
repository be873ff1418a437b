#include <halosolve/kernels/crews.hpp>
#include <halosolve/solvers/amg/scaling.hpp>

namespace halosolve::amg {
namespace {

// Entry a of the diagonal of R D Rᵀ, where D is the finer level's diagonal times its losses; 0 on the finest.
struct SummedDiagonal {
    BlockRows<double> R;
    ScalingView finer;
    Ghosted<double> losses;  // of width 0 if they are all 1

    HALOSOLVE_HD bool is_short(Offset node) const { return R.rows == 0 || is_short_row(R, node); }
    HALOSOLVE_HD double operator()(Index node, int a, auto crew) const {
        if (R.rows == 0) return 0;
        return sum_row(crew, R, node, [&](Offset /*k*/, Index j, const double* block) {
            double sum = 0;
            for (int b = 0; b < R.width; ++b) {
                const double term =
                    finer.times<true>(finer.nodes.at(j), b, [&](int n) { return block[a * R.width + n]; });
                sum += squared(term) * (losses.width > 0 ? losses.at(j)[b] : 1);
            }
            return sum;
        });
    }
};

struct ScaleRow {
    BlockRows<double> A;
    SummedDiagonal summed;
    bool bounded;
    double *scales, *losses;

    HALOSOLVE_HD Index node_of(Offset row) const { return static_cast<Index>(A.height == 1 ? row : row / A.height); }
    HALOSOLVE_HD bool is_short(Offset row) const {
        return is_short_row(A, node_of(row)) && summed.is_short(node_of(row));
    }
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
        const double terms = summed(node, a, crew);
        const bool dead = size == 0 || (inside > 0.9 * all && size <= noise * terms);
        Crew::once([&] {
            scales[row] = dead ? 0 : (diagonal < 0 ? -1 : 1) / std::sqrt(size);
            if (losses) losses[row] = dead ? 0 : terms / size;
        });
    }
};

// Leaves each unknown's summed diagonal where FactorNode will find it.
struct NoteTerms {
    SummedDiagonal summed;
    int size;
    double* losses;

    HALOSOLVE_HD bool is_short(Offset row) const { return summed.is_short(row / size); }
    template <class Crew>
    HALOSOLVE_HD void operator()(Offset row, Crew crew) const {
        const double terms = summed(static_cast<Index>(row / size), static_cast<int>(row % size), crew);
        Crew::once([&] { losses[row] = terms; });
    }
};

// σ D = C Cᵀ for the symmetric part of the diagonal block, and S = C⁻¹.
struct FactorNode {
    BlockRows<double> A;
    int width;
    double *nodes, *losses;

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
            least[a] = noise * losses[i * n + a];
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
            losses[i * n + a] *= squared(S[a][a]);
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

Scaling::Scaling(const Blocks& A, ScalingKind kind, bool coarse)
    : kind_(kind),
      size_(A.height),
      values_(A.context().stream(), Offset{A.rows.local_size()} * width()),
      losses_(values_.stream(), coarse ? Offset{A.rows.local_size()} * size_ : 0) {}

void Scaling::refresh(const Blocks& A, const Blocks* R, const ScalingView& finer, Ghosted<double> finer_losses) {
    const Stream& stream = values_.stream();
    const Offset nodes = A.rows.local_size();
    const SummedDiagonal summed{R ? R->view() : BlockRows<double>{}, finer, finer_losses};
    if (kind_ != ScalingKind::triangular)
        return for_each_with_crew(
            stream, nodes * size_,
            ScaleRow{A.view(), summed, kind_ == ScalingKind::bounded, values_.data(), losses_.data()});
    for_each_with_crew(stream, nodes * size_, NoteTerms{summed, size_, losses_.data()});
    for_each(stream, nodes, FactorNode{A.view(), width(), values_.data(), losses_.data()});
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
