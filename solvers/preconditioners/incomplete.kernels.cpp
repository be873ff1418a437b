// Factorisations with no fill: M = (D + L) D⁻¹ (D + U) equals A wherever A has an entry. ILU(0) is the general case,
// and IC(0) has U = Lᴴ. If one fails, the rank tries again with a larger diagonal (Manteuffel).
#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/kernels/levels.hpp>
#include <halosolve/solvers/preconditioners/column_table.hpp>
#include <halosolve/solvers/preconditioners/triangular.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

constexpr double first_shift = 1e-3, last_shift = 1e4;

// What is left of a number that has cancelled, with room for the rounding of many steps.
template <class T>
constexpr Real<T> negligible = std::is_same_v<Real<T>, float> ? 1e-5 : 1e-12;

template <class T>
HALOSOLVE_HD T phase(T a) {
    return a == T{} ? T{1} : a / magnitude(a);
}

// One row of a triangle, or part of one.
template <class T, class Crew>
struct Run {
    const Index* columns;
    T* values;
    Index length;

    HALOSOLVE_HD static Run of(const CsrView<T>& A, Index row) {
        const Offset begin = A.offsets[row];
        return {A.indices + begin, A.values + begin, static_cast<Index>(A.offsets[row + 1] - begin)};
    }
    HALOSOLVE_HD Run before(Index k) const { return {columns, values, k}; }
    HALOSOLVE_HD Run from(Index k) const { return {columns + k, values + k, length - k}; }
    HALOSOLVE_HD Max<Real<T>> largest() const {
        return Crew::sum(length, [&](Offset k) { return Max<Real<T>>{magnitude(values[k])}; });
    }

    // Subtracts factor * other where both have an entry. It walks the shorter and searches the longer, so a dense row
    // does not cost its length for each row that it meets.
    HALOSOLVE_HD void subtract(T factor, const Run& other) const {
        const bool walk_own = length < other.length;
        const Run walked = walk_own ? *this : other, searched = walk_own ? other : *this;
        Crew::sum(walked.length, [&](Offset k) {
            const Index found = lower_bound(searched.columns, searched.length, walked.columns[k]);
            if (found == searched.length || searched.columns[found] != walked.columns[k]) return;
            values[walk_own ? k : found] -= factor * other.values[walk_own ? found : k];
        });
    }
};

// Eliminates row i with the finished rows before it. It leaves the inverse of the pivot, or 0 for one that will not do.
template <class T>
struct EliminateRow {
    Triangles<T> M;
    bool hermitian;
    bool definite;  // each pivot must keep the sign of its diagonal entry
    Real<T> shift;
    T* row_sizes;

    HALOSOLVE_HD bool is_short(Index i) const {
        return M.lower.offsets[i + 1] - M.lower.offsets[i] + M.upper.offsets[i + 1] - M.upper.offsets[i] <= 48;
    }

    template <class Crew>
    HALOSOLVE_HD void operator()(Index i, Crew /*crew*/) const {
        using Row = Run<T, Crew>;
        const Row lower = Row::of(M.lower, i), upper = Row::of(M.upper, i);
        const T given = hermitian ? T{real_part(M.diagonal[i])} : M.diagonal[i];
        const Real<T> own = magnitude(given), largest = (lower.largest() + upper.largest() + Max<Real<T>>{own}).value;
        const Real<T> size = largest == 0 ? 1 : largest;
        T pivot = given + shift * (definite ? own : size) * phase(given);

#ifndef __CUDA_ARCH__
        const ColumnTable<T> table(lower, i, pivot, upper);
#endif
        for (Index k = 0; k < lower.length; ++k) {
            const Index above = lower.columns[k];
            const T factor = lower.values[k] * M.diagonal[above];
            const Row other = Row::of(M.upper, above);
#ifndef __CUDA_ARCH__
            if (table.subtract(factor, other)) continue;
#endif
            const Index left = lower_bound(other.columns, other.length, i);
            const bool meets = left < other.length && other.columns[left] == i;
            lower.from(k + 1).subtract(factor, other.before(left));
            if (meets) pivot -= factor * other.values[left];
            upper.subtract(factor, other.from(meets ? left + 1 : left));
            Crew::once([] {});  // the next factor may have changed
        }

        if (hermitian) pivot = T{real_part(pivot)};
        const Real<T> scale = own > 0 ? own : size;
        if (magnitude(pivot) <= negligible<T> * scale) pivot = (definite ? own : size) * phase(given);
        const bool wrong_sign = definite && (real_part(pivot) < 0) != (real_part(given) < 0);
        Crew::once([&] {
            M.diagonal[i] = wrong_sign || !is_finite(pivot) ? T{} : T{1} / pivot;
            row_sizes[i] = size;
        });
    }
};

template <class T>
struct FindFailure {
    const T *inverses, *probe;
    Real<T> limit;

    HALOSOLVE_HD First operator()(Offset p) const {
        const bool unstable = probe && !(magnitude(probe[p]) <= limit);
        return First::where(inverses[p] == T{} || !is_finite(inverses[p]) || unstable, p);
    }
};

template <class T>
struct Size {
    const T* values;
    HALOSOLVE_HD Max<double> operator()(Offset p) const { return {magnitude(values[p])}; }
};

// The first position with each sign.
struct Signs {
    First zero, positive, negative;

    HALOSOLVE_HD Signs operator+(Signs o) const {
        return {zero + o.zero, positive + o.positive, negative + o.negative};
    }
    bool definite() const { return !zero.found() && !(positive.found() && negative.found()); }
};

template <class T>
struct DiagonalSign {
    const T* diagonal;

    HALOSOLVE_HD Signs operator()(Offset p) const {
        const Real<T> d = real_part(diagonal[p]);
        return {First::where(d == 0, p), First::where(d > 0, p), First::where(d < 0, p)};
    }
};

template <class T>
struct CountWeakDiagonal {
    const T* diagonal;
    const Real<T>* largest;

    HALOSOLVE_HD Offset operator()(Offset i) const {
        return magnitude(diagonal[i]) < negligible<T> * largest[i] ? 1 : 0;
    }
};

template <class T>
bool has_weak_diagonal(const Matrix<T>& A) {
    const Communicator& communicator = A.context().communicator();
    Vector<T> diagonal = communicator.agree([&] { return Vector<T>(A.rows()); });
    Vector<Real<T>> largest = communicator.agree([&] { return Vector<Real<T>>(A.rows()); });
    get_diagonal(A, diagonal);
    row_maxima(A, largest);
    const CountWeakDiagonal<T> count{diagonal.data(), largest.data()};
    return communicator.sum(for_each(A.context().stream(), diagonal.size(), count)) > 0;
}

template <class T>
class Incomplete final : public TriangularPreconditioner<T> {
public:
    Incomplete(const PreconditionerSetup<T>& setup, bool cholesky, bool match = false)
        : TriangularPreconditioner<T>(setup.A,
                                      {.ordering = setup.options.ordering,
                                       .upper = cholesky || setup.hermitian ? UpperPart::adjoint : UpperPart::own,
                                       .definite = setup.hermitian,
                                       .overlap = setup.options.overlap,
                                       .match = match}),
          cholesky_(cholesky) {}

    void refresh() override {
        this->fetch_values();
        this->context().communicator().agree([&] {
            Triangles<T> M = this->load();
            const bool definite = hermitian() && looks_definite(M);
            for (double shift = 0;; shift = greater(2 * shift, first_shift), M = this->load()) {
                const First failure = factorize(M, definite, shift);
                if (!failure.found()) return;
                if (shift < last_shift) continue;
                bad_input(
                    "{} breaks down at row {}, even with a larger diagonal; use the preconditioner direct or jacobi",
                    cholesky_ ? "ic" : "ilu", this->global_row(failure.index));
            }
        });
    }

    // How much the solves amplify, on the worst rank, straight after a refresh() of ILU with its own U. Collective.
    double growth() {
        const Max<double> largest = for_each(this->context().stream(), this->size(), Size<T>{this->work().data()});
        return this->context().communicator().max(largest.value);
    }

private:
    bool hermitian() const { return this->form().upper == UpperPart::adjoint; }

    bool looks_definite(const Triangles<T>& M) const {
        const Signs signs = for_each(this->context().stream(), this->size(), DiagonalSign<T>{M.diagonal});
        if (signs.definite() || !cholesky_) return signs.definite();
        if (signs.zero.found()) {
            bad_input("row {} has a zero on the diagonal, and ic needs a definite matrix; use the preconditioner ilu",
                      this->global_row(signs.zero.index));
        }
        bad_input(
            "rows {} and {} have diagonals of opposite signs, and ic needs a definite matrix; use the "
            "preconditioner ilu",
            this->global_row(signs.positive.index), this->global_row(signs.negative.index));
    }

    // Returns the first position where it failed. Factors of an indefinite or nonsymmetric matrix can have sound pivots
    // and still make the solves grow without bound, which solving for the rows' sizes shows (Chow and Saad).
    First factorize(const Triangles<T>& M, bool definite, double shift) {
        constexpr Real<T> epsilon = std::numeric_limits<Real<T>>::epsilon();
        T* probe = this->work().data();
        for_each_row(this->schedule(), EliminateRow<T>{M, hermitian(), definite, static_cast<Real<T>>(shift), probe});
        this->mirror();  // U is Lᴴ to rounding already
        if (!definite) this->solve(nullptr, nullptr);
        return for_each(this->context().stream(), this->size(),
                        FindFailure<T>{M.diagonal, definite ? nullptr : probe, 1 / (epsilon * epsilon)});
    }

    bool cholesky_;
};

}  // namespace

template <class T>
std::unique_ptr<Preconditioner<T>> make_ilu(const PreconditionerSetup<T>& setup) {
    if (setup.hermitian || !has_weak_diagonal(setup.A)) return std::make_unique<Incomplete<T>>(setup, false);
    // A matching usually helps. Where its factors are unstable, those of the given order are taken if they are less so.
    auto matched = std::make_unique<Incomplete<T>>(setup, false, true);
    matched->refresh();
    const double growth = matched->growth();
    if (growth * negligible<T> < 1) return matched;
    auto plain = std::make_unique<Incomplete<T>>(setup, false);
    try {
        plain->refresh();
    } catch (const Error& error) {
        if (error.cause() != Cause::input) throw;
        return matched;  // the given order breaks down
    }
    return plain->growth() < growth ? std::move(plain) : std::move(matched);
}

template <class T>
std::unique_ptr<Preconditioner<T>> make_ic(const PreconditionerSetup<T>& setup) {
    return std::make_unique<Incomplete<T>>(setup, true);
}

#define INSTANTIATE(T)                                                                   \
    template std::unique_ptr<Preconditioner<T>> make_ilu(const PreconditionerSetup<T>&); \
    template std::unique_ptr<Preconditioner<T>> make_ic(const PreconditionerSetup<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
