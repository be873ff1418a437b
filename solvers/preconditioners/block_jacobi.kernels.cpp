// Point-block Jacobi: M is A's diagonal blocks, which start at the multiples of their size. A block that crosses to
// another rank is cut there. One that is singular, or not definite where M must be, is replaced by Jacobi's diagonal.
#include <halosolve/distribution/block_size.hpp>
#include <halosolve/kernels/rows.hpp>
#include <halosolve/solvers/preconditioner.hpp>

namespace halosolve {
namespace {

// Column c of every block is one array over the rows, so that neighbouring threads read neighbouring values.
template <class T>
struct Blocks {
    T* values;
    Index rows;
    int size, skipped;  // the first block lacks `skipped` rows, which a lower rank has

    HALOSOLVE_HD Offset count() const { return rows == 0 ? 0 : ceil_div(rows + skipped, size); }
    HALOSOLVE_HD Index of(Index row) const { return (row + skipped) / size; }
    HALOSOLVE_HD Index begin(Index block) const { return lesser(greater(block * size - skipped, 0), rows); }
    HALOSOLVE_HD T& at(Index row, int c) const { return values[Offset{c} * rows + row]; }
};

template <class T>
struct CopyEntry {
    Blocks<T> blocks;

    HALOSOLVE_HD void operator()(Index row, Index /*k*/, Index column, const T& value) const {
        const Index block = blocks.of(row), begin = blocks.begin(block);
        if (column >= begin && column < blocks.begin(block + 1)) blocks.at(row, column - begin) = value;
    }
};

template <class T>
HALOSOLVE_HD void exchange(T& a, T& b) {
    const T was = a;
    a = b;
    b = was;
}

// Inverts one block in place, by Gauss-Jordan elimination.
template <class T>
struct Inversion {
    Blocks<T> blocks;
    Index begin;
    int n;
    Real<T>* scales;  // of each row, which pivots are measured against
    int* pivots;      // the row that each step swapped in

    HALOSOLVE_HD T& a(int i, int j) const { return blocks.at(begin + i, j); }
    HALOSOLVE_HD Real<T> weight(int i, int k) const { return scales[i] > 0 ? magnitude(a(i, k)) / scales[i] : 0; }
    HALOSOLVE_HD bool sound(int k) const { return weight(k, k) > 4 * n * std::numeric_limits<Real<T>>::epsilon(); }

    HALOSOLVE_HD void eliminate(int k) const {
        const T inverse = T{1} / a(k, k);
        a(k, k) = T{1};
        for (int j = 0; j < n; ++j) a(k, j) *= inverse;
        for (int i = 0; i < n; ++i) {
            if (i == k) continue;
            const T factor = a(i, k);
            a(i, k) = T{};
            for (int j = 0; j < n; ++j) a(i, j) -= factor * a(k, j);
        }
    }

    // With scaled partial pivoting. Returns false for a singular block.
    HALOSOLVE_HD bool general() const {
        for (int i = 0; i < n; ++i) {
            scales[i] = 0;
            for (int j = 0; j < n; ++j) scales[i] = greater(scales[i], magnitude(a(i, j)));
        }
        for (int k = 0; k < n; ++k) {
            int best = k;
            for (int i = k + 1; i < n; ++i) best = weight(i, k) > weight(best, k) ? i : best;
            pivots[k] = best;
            exchange(scales[k], scales[best]);
            for (int j = 0; j < n; ++j) exchange(a(k, j), a(best, j));
            if (!sound(k)) return false;
            eliminate(k);
        }
        for (int k = n - 1; k >= 0; --k) {
            for (int i = 0; i < n; ++i) exchange(a(i, k), a(i, pivots[k]));
        }
        return true;
    }

    // A definite block needs no pivoting, and its pivots have one sign. The result is exactly Hermitian, and positive.
    HALOSOLVE_HD bool definite() const {
        const Real<T> sign = real_part(a(0, 0)) < 0 ? -1 : 1;
        for (int i = 0; i < n; ++i) scales[i] = magnitude(a(i, i));
        for (int k = 0; k < n; ++k) {
            if (!sound(k) || sign * real_part(a(k, k)) <= 0) return false;
            eliminate(k);
        }
        for (int i = 0; i < n; ++i) {
            a(i, i) = sign * real_part(a(i, i));
            for (int j = 0; j < i; ++j) a(j, i) = conjugate(a(i, j) *= sign);
        }
        return true;
    }
};

template <class T>
struct InvertBlock {
    Blocks<T> blocks;
    bool hermitian;
    const T* jacobi;
    Real<T>* scales;
    int* pivots;

    HALOSOLVE_HD void operator()(Offset block) const {
        const Index begin = blocks.begin(static_cast<Index>(block));
        const int n = blocks.begin(static_cast<Index>(block + 1)) - begin;
        const Inversion<T> inversion{blocks, begin, n, scales + begin, pivots + begin};
        if (hermitian ? inversion.definite() : inversion.general()) return;
        for (int i = 0; i < n; ++i) {
            for (int j = 0; j < n; ++j) inversion.a(i, j) = i == j ? jacobi[begin + i] : T{};
        }
    }
};

template <class T>
struct MultiplyRow {
    Blocks<T> inverses;
    const T* r;
    T* z;

    HALOSOLVE_HD void operator()(Offset task) const {
        const auto row = static_cast<Index>(task);
        const Index block = inverses.of(row);
        multiply(row, inverses.begin(block), inverses.begin(block + 1) - inverses.begin(block));
    }
    HALOSOLVE_HD void multiply(Index row, Index begin, int size) const {
        T sum{};
        for (int c = 0; c < size; ++c) sum += inverses.at(row, c) * r[begin + c];
        z[row] = sum;
    }
};

// A CPU takes a block, which spares it a division. It unrolls the loops of those that have the given Size.
template <class T, int Size>
struct MultiplyBlock : MultiplyRow<T> {
    HALOSOLVE_HD void operator()(Offset block) const {
        const Index begin = this->inverses.begin(static_cast<Index>(block));
        const int size = this->inverses.begin(static_cast<Index>(block + 1)) - begin;
        if (size == Size) {
            for (int i = 0; i < Size; ++i) this->multiply(begin + i, begin, Size);
        } else {
            for (int i = 0; i < size; ++i) this->multiply(begin + i, begin, size);
        }
    }
};

template <class T>
class BlockJacobi final : public Preconditioner<T> {
public:
    BlockJacobi(const PreconditionerSetup<T>& setup, int size, std::unique_ptr<Preconditioner<T>> jacobi)
        : A_(setup.A),
          hermitian_(setup.hermitian),
          jacobi_(std::move(jacobi)),
          values_(A_.context().stream(), Offset{size} * A_.rows().local_size()),
          scales_(values_.stream(), A_.rows().local_size()),
          pivots_(values_.stream(), scales_.size()),
          blocks_{values_.data(), A_.rows().local_size(), size, static_cast<int>(A_.rows().first() % size)} {}

    void refresh() override {
        jacobi_->refresh();
        values_.clear();
        for_each_entry(A_.local().view(), CopyEntry<T>{blocks_});
        for_each(
            values_.stream(), blocks_.count(),
            InvertBlock<T>{blocks_, hermitian_, jacobi_->inverse_diagonal()->data(), scales_.data(), pivots_.data()});
    }

    void apply(const Vector<T>& r, Vector<T>& z) override {
        const Stream& stream = values_.stream();
        const MultiplyRow<T> rows{blocks_, r.data(), z.data()};
        if (stream.on_gpu()) return for_each(stream, blocks_.rows, rows);
        const auto by_blocks = [&]<int Size>() { for_each(stream, blocks_.count(), MultiplyBlock<T, Size>{rows}); };
        switch (blocks_.size) {
            case 2:
                return by_blocks.template operator()<2>();
            case 3:
                return by_blocks.template operator()<3>();
            case 4:
                return by_blocks.template operator()<4>();
            case 5:
                return by_blocks.template operator()<5>();
            default:
                return by_blocks.template operator()<6>();
        }
    }
    bool capturable() const override { return true; }

private:
    const Matrix<T>& A_;
    bool hermitian_;
    std::unique_ptr<Preconditioner<T>> jacobi_;
    Buffer<T> values_;
    Buffer<Real<T>> scales_;
    Buffer<int> pivots_;
    Blocks<T> blocks_;
};

}  // namespace

template <class T>
std::unique_ptr<Preconditioner<T>> make_block_jacobi(const PreconditionerSetup<T>& setup) {
    const int size = setup.options.block_size > 0 ? setup.options.block_size : find_block_size(setup.A);
    std::unique_ptr<Preconditioner<T>> jacobi = make_preconditioner("jacobi", setup);
    if (size == 1) return jacobi;
    return setup.A.context().communicator().agree(
        [&] { return std::make_unique<BlockJacobi<T>>(setup, size, std::move(jacobi)); });
}

#define INSTANTIATE(T) template std::unique_ptr<Preconditioner<T>> make_block_jacobi(const PreconditionerSetup<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
