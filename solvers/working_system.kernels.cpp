#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/kernels/rows.hpp>
#include <halosolve/solvers/working_system.hpp>

namespace halosolve {
namespace {

// A row's largest entry stands in for a zero diagonal.
template <class T>
struct ChooseScales {
    Scaling scaling;
    Real<T> overall;  // for L where nothing else sets it

    HALOSOLVE_HD void operator()(T diagonal, Real<T> largest, T& left, T& right) const {
        const Real<T> size = largest > 0 ? largest : 1;
        const T pivot = diagonal != T{} ? diagonal : T{size};
        if (scaling.symmetric) {
            left = right = 1 / std::sqrt(magnitude(pivot));
        } else {
            left = scaling.rows ? 1 / size : overall;
            right = scaling.columns ? T{1} / (left * pivot) : T{1};
        }
    }
};

// The two matrices share their pattern, so a value lies at the same place in each. `rows` is for the halo part.
template <class T, class W>
struct ScaleEntry {
    const T* from;
    const W* to;
    const Index* rows;
    const T *left, *right;

    HALOSOLVE_HD void operator()(Index row, Index /*k*/, Index column, W& value) const {
        value = static_cast<W>(left[rows ? rows[row] : row] * from[&value - to] * right[column]);
    }
};

template <class T>
struct ScaledNorm {
    HALOSOLVE_HD Norm operator()(Wide<T> r, T left) const { return Norm::of(widen(left) * r); }
};

template <class T, class W>
struct TakeResidual {
    double factor;
    HALOSOLVE_HD void operator()(Wide<T> r, W& to, auto... left) const {
        to = static_cast<W>(factor * (r * ... * widen(left)));
    }
};

template <class T, class W>
struct GiveCorrection {
    double unscale;
    HALOSOLVE_HD void operator()(W& y, T& x, auto... right) const {
        x = static_cast<T>(widen(x) + unscale * (widen(y) * ... * widen(right)));
        y = W{};
    }
};

}  // namespace

template <class T, class W>
WorkingSystem<T, W>::WorkingSystem(const LinearMap<T>& A, const Analysis<T>& analysis, Scaling scaling)
    : A_(A), analysis_(analysis), scaling_(scaling) {
    if constexpr (std::is_same_v<T, W>) {
        if (!scaling.rows && !scaling.symmetric && !scaling.columns) {
            map_.emplace(A);
            return;
        }
    }
    left_.emplace(A.rows());
    right_.emplace(A.rows());
    map_.emplace(copy_.emplace(A.matrix()->pattern()));
}

template <class T, class W>
void WorkingSystem<T, W>::refresh() {
    if (!copy_) return;
    const Matrix<T>& A = *A_.matrix();
    const auto overall = static_cast<Real<T>>(analysis_.largest_entry > 0 ? 1 / analysis_.largest_entry : 1);
    elementwise(ChooseScales<T>{scaling_, overall}, in(analysis_.diagonal), in(analysis_.largest), out(*left_),
                out(*right_));
    A.exchange().start(*right_);
    const T* right_halo = A.exchange().finish().data();
    copy_->change_values([&](const SparseView<W>& local, const SparseView<W>& halo) {
        for_each_entry(local, ScaleEntry<T, W>{A.local().values(), copy_->local().values(), nullptr, left_->data(),
                                               right_->data()});
        for_each_entry(halo, ScaleEntry<T, W>{A.halo().values(), copy_->halo().values(), A.halo_rows().list.data(),
                                              left_->data(), right_halo});
    });
}

template <class T, class W>
double WorkingSystem<T, W>::norm_of(const Vector<Wide<T>>& r, double plain_norm) const {
    return left_ ? elementwise(ScaledNorm<T>{}, in(r), in(*left_)).value() : plain_norm;
}

template <class T, class W>
void WorkingSystem<T, W>::take_residual(const Vector<Wide<T>>& r, double factor, Vector<W>& to) const {
    const TakeResidual<T, W> take{factor};
    left_ ? elementwise(take, in(r), out(to), in(*left_)) : elementwise(take, in(r), out(to));
}

template <class T, class W>
void WorkingSystem<T, W>::give_correction(Vector<W>& y, double factor, Vector<T>& x) const {
    const GiveCorrection<T, W> give{1 / factor};
    right_ ? elementwise(give, inout(y), inout(x), in(*right_)) : elementwise(give, inout(y), inout(x));
}

#define INSTANTIATE(T) template class WorkingSystem<T, T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)
template class WorkingSystem<double, float>;
template class WorkingSystem<Complex<double>, Complex<float>>;

}  // namespace halosolve
