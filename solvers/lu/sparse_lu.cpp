// The ordering and the elimination are Eigen's. Scaling, the choice of strategy and null pivots are handled here.
#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <halosolve/solvers/lu/sparse_lu.hpp>
#include <halosolve/solvers/lu/transversal.hpp>
#include <halosolve/storage/bits.hpp>
#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/scalar.hpp>

// A program may hold its own Eigen, built with other flags, so ours gets another name. It starts no threads.
#define Eigen halosolve_eigen
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_MPL2_ONLY
#include <Eigen/SparseLU>

namespace halosolve {
namespace {

// A diagonal entry is preferred as the pivot down to this share of its column's largest.
constexpr double diagonal_threshold = 1e-3;
// A dense row that became a pivot early would fill the rows below it. Scaled by this, it waits until no other will do.
constexpr double dense_row_weight = 0x1p-20;
constexpr double double_epsilon = std::numeric_limits<double>::epsilon();

template <class V>
using Columns = Eigen::SparseMatrix<V, Eigen::ColMajor, Index>;
using Pattern = Columns<float>;
using Permutation = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, Index>;

// Unlike Eigen's NaturalOrdering, it lets the columns be put in a postorder of their tree, which forms supernodes.
struct AlreadyOrdered {
    template <class M>
    void operator()(const M& matrix, Permutation& permutation) const {
        permutation.setIdentity(matrix.cols());
    }
};

template <class V>
class Factors : public Eigen::SparseLU<Columns<V>, AlreadyOrdered> {
public:
    // Room for `fill` times the matrix's entries is reserved at once, since growing would copy the factors.
    Factors(const Columns<V>& matrix, double threshold, Offset fill) {
        this->m_perfv.fillfactor = fill;
        // Eigen 3.4.0 can free an array twice after one of these allocations fails, so the failure is provoked here.
        void* volatile trial = ::operator new((fill + 1) * matrix.nonZeros() * 2 * (sizeof(V) + sizeof(Index)));
        ::operator delete(trial);
        this->setPivotThreshold(threshold);
        this->compute(matrix);
    }

    bool complete() const { return this->m_factorizationIsOk; }
    bool out_of_memory() const { return this->lastErrorMessage().starts_with("UNABLE"); }

    // Both values are relative to the weight of the pivot's row. U's diagonal is stored in the supernodes of L.
    void replace_pivots(double below, double replacement, const std::vector<double>& weights) {
        for (Index row = 0; row < this->rows(); ++row) {
            const Index j = this->rowsPermutation().indices()[row];
            typename Factors::SCMatrix::InnerIterator entry(this->m_Lstore, j);
            while (entry && entry.index() != j) ++entry;
            if (entry && std::abs(entry.value()) < below * weights[row]) entry.valueRef() = replacement * weights[row];
        }
    }
};

// The power of two that takes `largest` into [1, 2).
double scale_for(double largest) {
    return largest > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(largest), -1000, 1000)) : 1;
}

// The pattern in compressed columns, with column j moved to place[j] and row i to the place of its partner. The
// diagonal is stored in full, so that every column has a pivot to shift.
struct Arrangement {
    Pattern pattern;
    std::vector<Index> slots;     // where each of the given entries went
    std::vector<Index> diagonal;  // the slot of each diagonal entry

    Arrangement(const std::vector<Offset>& offsets, const std::vector<Index>& columns,
                const std::vector<Index>& partner, const std::vector<Index>& place)
        : pattern(std::ssize(place), std::ssize(place)), slots(columns.size()), diagonal(place.size()) {
        const auto n = static_cast<Index>(place.size());
        std::vector<Index> row_at(n), next(n, 1);
        for (Index i = 0; i < n; ++i) {
            row_at[place[partner[i]]] = i;
            for (Offset e = offsets[i]; e < offsets[i + 1]; ++e) next[place[columns[e]]] += columns[e] != partner[i];
        }
        Index* starts = pattern.outerIndexPtr();
        for (Index k = 0; k < n; ++k) starts[k + 1] = starts[k] + std::exchange(next[k], starts[k]);
        pattern.resizeNonZeros(starts[n]);
        std::fill_n(pattern.valuePtr(), starts[n], 1.0F);
        const auto append = [&](Index row, Index column) {
            pattern.innerIndexPtr()[next[column]] = row;
            return next[column]++;
        };
        for (Index k = 0; k < n; ++k) {
            const Index i = row_at[k];
            diagonal[k] = append(k, k);
            for (Offset e = offsets[i]; e < offsets[i + 1]; ++e) {
                slots[e] = columns[e] == partner[i] ? diagonal[k] : append(k, place[columns[e]]);
            }
        }
    }
};

Pattern symmetrized(const Pattern& pattern) { return pattern + Pattern(pattern.transpose()); }

// Minimum degree on A + Aᵀ where the pivots will stay on the diagonal, and on AᵀA otherwise.
std::vector<Index> fill_reducing_places(const Pattern& pattern, bool on_diagonal) {
    Permutation found;
    if (on_diagonal) {
        Eigen::AMDOrdering<Index>()(pattern, found);
        found = Permutation(found.inverse());  // it lists the rows by place, where COLAMD lists the places by row
    } else {
        Eigen::COLAMDOrdering<Index>()(pattern, found);
    }
    return {found.indices().data(), found.indices().data() + found.size()};
}

LuCost cost_of(const Pattern& pattern, bool any_pivots, const LuBudget& budget) {
    const std::span<const Index> offsets(pattern.outerIndexPtr(), pattern.cols() + 1);
    return count_lu_cost(offsets, pattern.innerIndexPtr(), any_pivots, budget);
}

}  // namespace

template <class S>
class SparseLu<S>::State {
    using V = std::conditional_t<is_complex<S>, std::complex<double>, double>;

public:
    State(const HostRows<S>& A, const LuBudget& budget, double epsilon)
        : n_(static_cast<Index>(A.offsets.size() - 1)),
          epsilon_(epsilon),
          offsets_(A.offsets),
          columns_(A.columns.begin(), A.columns.end()),
          partner_(n_),
          place_(n_),
          row_scales_(n_),
          column_scales_(n_),
          weights_(n_),
          b_(n_),
          x_(n_) {
        equilibrate(A.values);
        on_diagonal_ = strong_diagonals(A.values) >= 0.99 * n_;
        std::iota(partner_.begin(), partner_.end(), 0);
        if (!on_diagonal_) partner_ = pair_rows_with_columns(offsets_, columns_);

        LuCost cost = choose_order(budget, n_);
        const auto longest = static_cast<Index>(10 * std::sqrt(n_));
        const auto is_dense = [&](Offset begin, Offset end) { return end - begin > longest; };
        const bool has_dense = std::adjacent_find(offsets_.begin(), offsets_.end(), is_dense) != offsets_.end();
        if (has_dense && !on_diagonal_ && !budget.allows(cost)) cost = choose_order(budget, longest);
        budget.require(cost, false);
        Arrangement ordered(offsets_, columns_, partner_, place_);
        fill_ = 2 + static_cast<Offset>(cost.entries / static_cast<double>(ordered.pattern.nonZeros()));
        matrix_ = ordered.pattern.template cast<V>();
        slots_ = std::move(ordered.slots);
        diagonal_ = std::move(ordered.diagonal);
    }

    // Eigen stops at a pivot that is exactly zero. A shift at the level of rounding turns it into a tiny one, of about
    // the sum of the shifts in its region. Tiny pivots are then replaced by ±1, which holds their unknowns near zero.
    void factorize(std::span<const S> values) {
        factors_.reset();
        equilibrate(values);
        for (const double shift : {0.0, 4 * double_epsilon, 1e-12, 1e-8}) {
            const double trace = load(values, shift);
            factors_.emplace(matrix_, on_diagonal_ ? diagonal_threshold : 1.0, fill_);
            if (factors_->complete()) {
                const double rounding = 4 * epsilon_ + 8 * std::sqrt(n_) * double_epsilon;
                return factors_->replace_pivots(rounding + std::min(8.0 * n_ * shift, 1e-6), trace < 0 ? -1 : 1,
                                                weights_);
            }
            const bool out_of_memory = factors_->out_of_memory();
            factors_.reset();
            if (out_of_memory) system_failure("out of host memory for the factors of the direct solve");
        }
        bad_input("the direct solve found no usable pivots");
    }

    void solve(std::span<S> x) {
        for (Index i = 0; i < n_; ++i)
            b_[row_place(i)] = weights_[row_place(i)] * static_cast<V>(row_scales_[i] * x[i]);
        x_ = factors_->solve(b_);
        for (Index i = 0; i < n_; ++i) x[i] = column_scales_[i] * S(x_[place_[i]]);
    }

private:
    // Calls visit(row, column, entry).
    template <class Visit>
    void for_entries(Visit visit) const {
        for (Index i = 0; i < n_; ++i) {
            for (Offset e = offsets_[i]; e < offsets_[i + 1]; ++e) visit(i, columns_[e], e);
        }
    }

    Index row_place(Index i) const { return place_[partner_[i]]; }

    // The pattern in the present order, without the rows longer than `longest`, which get their weight.
    Pattern sparse_rows(Index longest) {
        for (Index i = 0; i < n_; ++i) {
            weights_[row_place(i)] = offsets_[i + 1] - offsets_[i] > longest ? dense_row_weight : 1;
        }
        Pattern pattern = Arrangement(offsets_, columns_, partner_, place_).pattern;
        pattern.prune([&](Index row, Index /*column*/, float /*value*/) { return weights_[row] == 1; });
        return pattern;
    }

    // One dense row makes AᵀA dense, so those longer than `longest` are set aside, and counted as full rows of L.
    LuCost choose_order(const LuBudget& budget, Index longest) {
        std::iota(place_.begin(), place_.end(), 0);
        place_ = fill_reducing_places(sparse_rows(longest), on_diagonal_);
        const Pattern ordered = sparse_rows(longest);
        const LuCost cost =
            on_diagonal_ ? cost_of(symmetrized(ordered), false, budget) : cost_of(ordered, true, budget);
        const auto dense = static_cast<double>(std::count(weights_.begin(), weights_.end(), dense_row_weight));
        return {cost.entries + 2 * dense * n_, cost.operations + 2 * dense * (cost.entries + dense * n_)};
    }

    S scaled(Index i, Index j, S value) const { return row_scales_[i] * value * column_scales_[j]; }

    // Rows first, so that the pivots do not depend on how the equations were scaled.
    void equilibrate(std::span<const S> values) {
        for (std::vector<double>* scales : {&row_scales_, &column_scales_})
            std::fill(scales->begin(), scales->end(), 0);
        for_entries([&](Index i, Index j, Offset e) {
            if (!is_finite(values[e])) bad_input("the entry in row {} and column {} is not finite", i, j);
            row_scales_[i] = std::max(row_scales_[i], magnitude(values[e]));
        });
        for (double& scale : row_scales_) scale = scale_for(scale);
        for_entries([&](Index i, Index j, Offset e) {
            column_scales_[j] = std::max(column_scales_[j], row_scales_[i] * magnitude(values[e]));
        });
        for (double& scale : column_scales_) scale = scale_for(scale);
    }

    Index strong_diagonals(std::span<const S> values) const {
        Index count = 0;
        for_entries([&](Index i, Index j, Offset e) {
            count += i == j && magnitude(scaled(i, j, values[e])) >= 2 * diagonal_threshold;
        });
        return count;
    }

    // Moves each diagonal entry away from zero by one to two times `shift`, and returns the real part of the trace.
    double load(std::span<const S> values, double shift) {
        V* stored = matrix_.valuePtr();
        std::fill_n(stored, matrix_.nonZeros(), V{0});
        for_entries([&](Index i, Index j, Offset e) { stored[slots_[e]] = static_cast<V>(scaled(i, j, values[e])); });
        double trace = 0;
        for (const Index slot : diagonal_) {
            const double real = std::real(stored[slot]);
            stored[slot] += std::copysign(shift * (1 + static_cast<double>(hash(slot)) * 0x1p-64), real);
            trace += real;
        }
        for (Index slot = 0; slot < matrix_.nonZeros(); ++slot) stored[slot] *= weights_[matrix_.innerIndexPtr()[slot]];
        return trace;
    }

    Index n_;
    double epsilon_;
    std::vector<Offset> offsets_;
    std::vector<Index> columns_, partner_, place_, slots_, diagonal_;
    std::vector<double> row_scales_, column_scales_;
    std::vector<double> weights_;  // of the ordered rows
    bool on_diagonal_ = false;
    Offset fill_ = 0;
    Columns<V> matrix_;  // scaled and ordered
    std::optional<Factors<V>> factors_;
    Eigen::Matrix<V, Eigen::Dynamic, 1> b_, x_;
};

template <class S>
SparseLu<S>::SparseLu(const HostRows<S>& A, const LuBudget& budget, double epsilon)
    : state_(std::make_unique<State>(A, budget, epsilon)) {}

template <class S>
SparseLu<S>::~SparseLu() = default;

template <class S>
void SparseLu<S>::factorize(std::span<const S> values) {
    state_->factorize(values);
}

template <class S>
void SparseLu<S>::solve(std::span<S> x) {
    state_->solve(x);
}

#define INSTANTIATE(S) template class SparseLu<S>;
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
