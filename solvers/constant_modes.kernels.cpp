#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/distribution/region_sums.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/kernels/rows.hpp>
#include <halosolve/solvers/constant_modes.hpp>

namespace halosolve {
namespace {

// The bits of a row's mark.
constexpr std::uint8_t row_vanishes = 1, column_remains = 2;

template <class T>
struct RowSums {
    Wide<T> sum;
    double magnitudes;
    Index nonzeros;
    std::uint32_t zeros;  // a hash of where the explicit ones stand

    HALOSOLVE_HD RowSums operator+(RowSums o) const {
        return {sum + o.sum, magnitudes + o.magnitudes, nonzeros + o.nonzeros, zeros + o.zeros};
    }

    // Adding up a diagonal from k terms errs by at most k/2 epsilons, and forming the terms by a few more. The cap
    // keeps a relative 1e-12 visible in a row of any length.
    HALOSOLVE_HD bool is_rounding(Wide<T> value) const {
        const double epsilons = lesser(8 + 0.5 * nonzeros, 1000.0);
        return is_finite(magnitudes) &&
               magnitude(value) <= epsilons * std::numeric_limits<Real<T>>::epsilon() * magnitudes;
    }
};

template <class T>
struct SumEntry {
    Index column_shift;  // tells the halo's columns from the owned ones

    HALOSOLVE_HD RowSums<T> operator()(Index /*row*/, Index /*k*/, Index column, const T& value) const {
        if (value == T{0}) return {{}, 0, 0, static_cast<std::uint32_t>(hash(column + column_shift)) | 1};
        return {widen(value), magnitude(value), 1, 0};
    }
};

struct Census {
    Offset vanishing, changed;  // rows
    std::uint64_t zeros;        // a hash again

    HALOSOLVE_HD Census operator+(Census o) const {
        return {vanishing + o.vanishing, changed + o.changed, zeros + o.zeros};
    }
};

// Keeps the sums of the halo part, and then completes and judges those of the local part.
template <class T>
struct MarkRow {
    RowSums<T>* halo_sums;
    SubsetView halo_rows{};
    std::uint8_t* marks = nullptr;  // null for the halo part
    const T* column_sums = nullptr;
    GlobalIndex first = 0;

    HALOSOLVE_HD Census operator()(Index row, RowSums<T> sums) const {
        if (!marks) {
            halo_sums[row] = sums;
            return {};
        }
        if (halo_rows.contains(row)) sums = sums + halo_sums[halo_rows.position(row)];
        const bool vanishes = sums.is_rounding(sums.sum), vanished = (marks[row] & row_vanishes) != 0;
        // The row's scale serves for its column too: where both sums vanish, both are that of the diagonal.
        const bool remains = column_sums && !sums.is_rounding(widen(column_sums[row]));
        marks[row] = (vanishes ? row_vanishes : 0) | (remains ? column_remains : 0);
        return {vanishes, vanishes != vanished, sums.zeros == 0 ? 0 : hash(hash(first + row) + sums.zeros)};
    }
};

struct HasMark {
    const std::uint8_t* marks;
    std::uint8_t bit;
    HALOSOLVE_HD double operator()(Origin row) const { return (marks[row] & bit) != 0 ? 1 : 0; }
};

template <class T>
struct EntryOf {
    const T* v;
    HALOSOLVE_HD Wide<T> operator()(Origin row) const { return widen(v[row]); }
};

// Turns a region's sum into the mean to subtract.
template <class W>
struct TakeMean {
    W* sums;
    const W *sizes, *vetoes;
    const Origin* rows;
    const Offset* offsets;
    GlobalIndex first;

    HALOSOLVE_HD Removal operator()(Offset region) const {
        const double size = real_part(sizes[region]);
        const W mean = vetoes && vetoes[region] != W{0} ? W{0} : sums[region] / size;
        sums[region] = mean;
        const double length = magnitude(mean) * std::sqrt(size);
        return {Norm::of(length), length, first + rows[offsets[region]], static_cast<GlobalIndex>(size)};
    }
};

template <class T>
struct SubtractMean {
    const Wide<T>* means;
    HALOSOLVE_HD void operator()(Index region, T& v) const { v = static_cast<T>(widen(v) - means[region]); }
};

// What is kept only for a singular matrix.
template <class T>
struct Singular {
    using W = Wide<T>;
    struct Columns {
        Vector<T> ones, sums;
    };

    explicit Singular(Regions found)
        : regions(std::move(found)),
          sums(regions),
          sizes(regions.offsets.stream(), regions.owned),
          vetoes(regions.offsets.stream(), regions.owned) {}

    void count_marks(const Buffer<std::uint8_t>& marks, std::uint8_t bit, Buffer<W>& counts) {
        counts.stream().copy(counts.data(), sums.add_up(HasMark{marks.data(), bit}).data(), counts.bytes());
    }

    const T* sum_columns(const Matrix<T>& A) {
        if (!columns) {
            columns = A.context().communicator().agree([&] {
                return Columns{Vector<T>(A.rows()), Vector<T>(A.rows())};
            });
            fill(columns->ones, T{1});
        }
        multiply_transposed(A, columns->ones, columns->sums);
        return columns->sums.data();
    }

    Regions regions;
    RegionSums<W> sums;
    Buffer<W> sizes, vetoes;  // of each owned region: its rows, and its columns whose sums do not vanish
    std::optional<Columns> columns;
};

}  // namespace

template <class T>
struct ConstantModes<T>::State {
    Census mark_rows(const Matrix<T>& A, const T* column_sums) {
        if (!halo_sums.empty()) {
            reduce_rows(A.halo().view(), SumEntry<T>{rows.local_size()}, MarkRow<T>{halo_sums.data()});
        }
        const MarkRow<T> mark{halo_sums.data(), A.halo_rows().view(), marks.data(), column_sums, rows.first()};
        return rows.context().communicator().sum(reduce_rows(A.local().view(), SumEntry<T>{0}, mark));
    }

    void find(const Matrix<T>& A, bool same_pattern) {
        const Context& context = rows.context();
        if (!same_pattern) {
            singular.reset();
            context.communicator().agree([&] {
                marks = Buffer<std::uint8_t>::zeros(context.stream(), rows.local_size());
                halo_sums = Buffer<RowSums<T>>(context.stream(), A.halo().rows());
            });
        }
        const bool columns_marked = singular && !hermitian;
        const Census census = mark_rows(A, columns_marked ? singular->sum_columns(A) : nullptr);
        if (!same_pattern || census.changed > 0 || census.zeros != zeros) {
            zeros = census.zeros;
            singular.reset();
            std::optional<Regions> found = census.vanishing > 0 ? find_regions(A, marks, row_vanishes) : std::nullopt;
            if (!found) return;
            singular = context.communicator().agree([&] { return std::make_unique<Singular<T>>(std::move(*found)); });
            singular->count_marks(marks, row_vanishes, singular->sizes);
            if (!hermitian) mark_rows(A, singular->sum_columns(A));
        }
        if (singular && !hermitian) singular->count_marks(marks, column_remains, singular->vetoes);
    }

    Partition rows;
    std::weak_ptr<const HaloPlan> pattern{};  // tells the matrix last seen from any other
    bool hermitian = false;
    std::uint64_t zeros = 0;
    Buffer<std::uint8_t> marks{};
    Buffer<RowSums<T>> halo_sums{};
    std::unique_ptr<Singular<T>> singular{};
};

template <class T>
ConstantModes<T>::ConstantModes(const Partition& rows) : state_(new State{rows}) {}
template <class T>
ConstantModes<T>::ConstantModes(ConstantModes&&) noexcept = default;
template <class T>
ConstantModes<T>& ConstantModes<T>::operator=(ConstantModes&&) noexcept = default;
template <class T>
ConstantModes<T>::~ConstantModes() = default;

template <class T>
void ConstantModes<T>::find(const Matrix<T>& A, bool hermitian) {
    state_->rows.require(A.rows(), "the matrix", "rows of the null space");
    A.rows().require(A.columns(), "the set of columns", "rows of the matrix");
    state_->hermitian = hermitian;
    try {
        state_->find(A, state_->pattern.lock() == A.exchange().plan());
        state_->pattern = A.exchange().plan();
    } catch (...) {
        *state_ = State{state_->rows};  // so that the next call starts afresh
        throw;
    }
}

template <class T>
Offset ConstantModes<T>::count() const {
    return state_->singular ? state_->singular->regions.total : 0;
}

template <class T>
Removal ConstantModes<T>::remove(Side side, Vector<T>& v) {
    if (!state_->singular) return {};
    Singular<T>& s = *state_->singular;
    const Regions& regions = s.regions;
    const TakeMean<Wide<T>> take{s.sums.add_up(EntryOf<T>{v.data()}).data(),
                                 s.sizes.data(),
                                 side == Side::left && !state_->hermitian ? s.vetoes.data() : nullptr,
                                 regions.rows.data(),
                                 regions.offsets.data(),
                                 state_->rows.first()};
    const Removal mine = for_each(v.stream(), regions.owned, take);
    elementwise(SubtractMean<T>{s.sums.share()}, in(regions.of_row), inout(v.local()));
    return state_->rows.context().communicator().sum(mine);
}

#define INSTANTIATE(T) template class ConstantModes<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
