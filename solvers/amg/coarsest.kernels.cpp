#include <halosolve/kernels/for_each.hpp>
#include <halosolve/solvers/amg/coarsest.hpp>

namespace halosolve::amg {
namespace {

struct FillRow {
    BlockRows<double> A;
    ScalingView scaling;
    Index size;
    double* dense;

    HALOSOLVE_HD void operator()(Offset row) const {
        const auto i = static_cast<Index>(row / A.height);
        const Offset first = A.pattern.offsets[i];
        warp::sum((A.pattern.offsets[i + 1] - first) * A.width, [&](Offset k) {
            const Offset e = first + k / A.width;
            const Index j = A.pattern.indices[e];
            const auto a = static_cast<int>(row % A.height), b = static_cast<int>(k % A.width);
            dense[row * size + Offset{j} * A.width + b] =
                scaled_entry(Role::level, scaling, i, scaling, j, A.values + e * A.area(), a, b);
        });
    }
};

// Step k of Gauss and Jordan's inversion, for row i. A pivot that vanishes is replaced by 1, which pins that unknown:
// for a singular matrix the result still solves every consistent system.
struct Eliminate {
    const double *from, *losses;
    Offset size, k;
    double* to;

    // The pivot is the energy of a vector that has 1 at k, and above it the negatives of column k.
    HALOSOLVE_HD bool vanishes(double pivot) const {
        if (pivot <= 1e-10 || pivot > 1e-3) return pivot <= 1e-10;
        const double above = warp::sum(k, [&](Offset j) { return squared(from[j * size + k]) * losses[j]; });
        return pivot <= noise * (above + losses[k]);
    }

    HALOSOLVE_HD void operator()(Offset i) const {
        const double pivot = from[k * size + k], inverse = vanishes(std::fabs(pivot)) ? 1 : 1 / pivot;
        const double kept = i == k ? 0 : 1, factor = i == k ? inverse : -from[i * size + k] * inverse;
        warp::long_sum(size, [&](Offset j) {
            const double value = kept * from[i * size + j] + factor * from[k * size + j];
            to[i * size + j] = j == k ? factor : value;
        });
    }
};

struct MultiplyRow {
    const double* inverse;
    Offset size;
    const float* b;
    float* x;

    HALOSOLVE_HD void operator()(Offset i) const {
        const double sum = warp::long_sum(size, [&](Offset j) { return inverse[i * size + j] * b[j]; });
        warp::once([&] { x[i] = static_cast<float>(sum); });
    }
};

}  // namespace

Coarsest::Coarsest(const Blocks& A)
    : size_(A.rows.local_size() * A.height),
      inverse_(A.context().stream(), Offset{size_} * size_),
      spare_(A.context().stream(), inverse_.size()) {}

void Coarsest::refresh(const Blocks& A, const Scaling& scaling) {
    Buffer<double>*from = &inverse_, *to = &spare_;
    if (size_ % 2 == 1) std::swap(from, to);
    from->clear();
    for_each_warp(from->stream(), size_, FillRow{A.view(), scaling.view(), size_, from->data()});
    for (Index k = 0; k < size_; ++k, std::swap(from, to))
        for_each_warp(from->stream(), size_, Eliminate{from->data(), scaling.losses().data(), size_, k, to->data()},
                      size_);
}

void Coarsest::solve(const ConstView<float>& b, const View<float>& x) const {
    for_each_warp(inverse_.stream(), size_, MultiplyRow{inverse_.data(), size_, b.data(), x.data()}, size_);
}

}  // namespace halosolve::amg
