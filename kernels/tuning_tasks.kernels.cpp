#include <cmath>
#include <optional>

#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/dense.hpp>
#include <halosolve/kernels/fused.hpp>
#include <halosolve/kernels/rows.hpp>
#include <halosolve/kernels/sparse.hpp>
#include <halosolve/kernels/sparse_conversion.hpp>
#include <halosolve/kernels/tuning_tasks.hpp>

namespace halosolve {
namespace {

using Work = std::function<void()>;
using Tasks = std::vector<TuningTask>;

// Parts in [0.5, 1.5), so that sums do not cancel and can be compared.
template <class R>
struct Randomize {
    R* parts;
    std::uint64_t seed;

    HALOSOLVE_HD void operator()(Offset i) const {
        parts[i] = R{0.5} + static_cast<R>(static_cast<int>(hash((seed << 40) + i) >> 40)) * R{0x1p-24};
    }
};

template <class T>
void randomize(View<T> x, std::uint64_t seed) {
    for_each(x.stream(), x.size() * (is_complex<T> ? 2 : 1),
             Randomize<Real<T>>{reinterpret_cast<Real<T>*>(x.data()), seed});
}

// Owns the arrays of some tasks.
class Arrays {
public:
    explicit Arrays(Stream stream) : stream_(std::move(stream)) {}

    template <class Owner>
    Owner& keep(Owner owner) {
        return *static_cast<Owner*>(owners_->emplace_back(std::make_shared<Owner>(std::move(owner))).get());
    }

    template <class T>
    View<T> random(Offset size) {
        View<T> x = keep(Buffer<T>(stream_, size));
        randomize(x, owners_->size());
        return x;
    }

    // Tasks in the arithmetic of T that leave their results in `result`. They may read it, and change `scratch`.
    template <class T, class R>
    void add(Tasks& tasks, View<R> result, std::initializer_list<Work> runs, std::optional<View<T>> scratch = {}) {
        const View<R> kept = keep(Buffer<R>(stream_, result.size()));
        const double tolerance = sizeof(Real<T>) == sizeof(float) ? 1e-4 : 1e-10;
        for (const Work& run : runs) {
            const auto afresh = [=, owners = owners_] {
                randomize(result, 0);
                if (scratch) randomize(*scratch, 0);
                run();
            };
            const auto keep_result = [=] {
                afresh();
                copy(result, kept);
            };
            const auto same_result = [=] {
                afresh();
                return abs_max_diff(result, kept) <= tolerance * abs_max(kept);
            };
            tasks.push_back({run, keep_result, same_result});
        }
    }

private:
    Stream stream_;
    std::shared_ptr<std::vector<std::shared_ptr<void>>> owners_ =
        std::make_shared<std::vector<std::shared_ptr<void>>>();
};

// Row i of plain ELL. With a `side`, the 7-point stencil on a cube; without, 8 to 24 columns scattered near i.
struct MakeRow {
    static constexpr Index stencil_width = 7, scattered_width = 24, scattered_mean = 16;
    Index rows, side;
    Index *lengths, *indices;

    HALOSOLVE_HD void operator()(Offset i) const {
        const auto row = static_cast<Index>(i);
        Index length = 0;
        const auto add = [&](Offset column) {
            if (column >= 0 && column < rows) indices[ell_index(row, length++, rows)] = static_cast<Index>(column);
        };
        if (side > 0) {
            const Index steps[] = {-side * side, -side, -1, 0, 1, side, side * side};
            for (const Index step : steps) add(i + step);
        } else {
            const Offset count = 8 + static_cast<Offset>(hash(i) % 17), band = lesser(rows, 8192),
                         gap = greater<Offset>(1, band / count);
            const Offset first = greater<Offset>(0, lesser(i - band / 2, rows - band));
            for (Offset k = 0; k < count; ++k) add(first + k * gap + static_cast<Offset>(hash(32 * i + k) % gap));
        }
        lengths[row] = length;
    }
};

// y <- A x with <x, y>, as a Krylov method's product, whose sum makes a large grid costly.
template <class T>
struct ProductAndDot {
    const T* x;
    T* y;
    Wide<T>* total;

    HALOSOLVE_HD Wide<T> operator()(Index i, T sum) const { return conjugate(widen(x[i])) * widen(y[i] = sum); }
    HALOSOLVE_HD void finish(Wide<T> sum) const { *total = sum; }
};

template <class T>
Tasks sparse_tasks(const Stream& stream, Offset entries) {
    Tasks tasks;
    Arrays arrays(stream);
    for (const bool stencil : {true, false}) {
        const SparseView<T> A = arrays.keep(pack(sample_matrix<T>(stream, entries, stencil)));
        const View<T> x = arrays.random<T>(A.rows), y = arrays.random<T>(A.rows);
        const View<Wide<T>> total = arrays.random<Wide<T>>(1);
        arrays.add<T>(tasks, y, {[=] { gemv<T>(1, A, x, 0, y, y); }});
        arrays.add<T>(tasks, total, {[=] {
                          multiply_rows(A, x.data(), ProductAndDot<T>{x.data(), y.data(), total.data()});
                      }});
    }
    return tasks;
}

// With 1, 2 and 4 operands. Repeating them keeps the values in range.
template <class T>
Tasks update_tasks(const Stream& stream, Offset n) {
    Tasks tasks;
    Arrays arrays(stream);
    const View<T> x = arrays.random<T>(n), y = arrays.random<T>(n), z = arrays.random<T>(n), w = arrays.random<T>(n);
    arrays.add<T>(tasks, w,
                  {[=] { scal(-1, w); }, [=] { axpy(0.25, x, w); }, [=] { caxpbypczw(0.5, x, 2, y, 3, z, w); }});
    return tasks;
}

template <class T>
Tasks reduction_tasks(const Stream& stream, Offset n) {
    Tasks tasks;
    Arrays arrays(stream);
    const View<T> x = arrays.random<T>(n), y = arrays.random<T>(n), w = arrays.random<T>(n);
    const View<double> norm = arrays.random<double>(1);
    const View<Wide<T>> sum = arrays.random<Wide<T>>(1);
    arrays.add<T>(tasks, norm, {[=] { nrm2(x, into(norm)); }});
    arrays.add<T>(tasks, sum, {[=] { dot(x, y, into(sum)); }});
    arrays.add<T>(tasks, sum, {[=] { axpy_dot(0.25, x, w, y, into(sum)); }}, w);
    return tasks;
}

template <class T>
Tasks dense_axpy_tasks(const Stream& stream, Offset size) {
    Tasks tasks;
    Arrays arrays(stream);
    const auto side = static_cast<Offset>(std::sqrt(size));
    const auto square = [&] { return DenseView<T>(stream, arrays.random<T>(side * side).data(), side, side); };
    const DenseView<T> A = square(), B = square(), C = square();
    arrays.add<T>(tasks, C.entries(), {[=] { matrix_axpy<T>(0.5, A, 2, B, C); }});
    return tasks;
}

// Tall matrices, such as a Krylov basis: the shapes for which there is a choice of kernels.
template <class T>
Tasks dense_gemv_tasks(const Stream& stream, Offset size, Op op) {
    Tasks tasks;
    Arrays arrays(stream);
    const View<T> entries = arrays.random<T>(size);
    for (const Offset columns : {3, 48}) {
        const Offset rows = size / columns;
        const DenseView<T> A(stream, entries.data(), rows, columns);
        const View<T> x = arrays.random<T>(op == Op::plain ? columns : rows);
        const View<T> y = arrays.random<T>(op == Op::plain ? rows : columns);
        arrays.add<T>(tasks, y, {[=] { gemv<T>(1, op, A, x, 0, y); }});
    }
    return tasks;
}

template <class T>
Tasks tasks_of(const Stream& stream, const ProfileKey& key, Offset size) {
    switch (key.family) {
        case Family::update:
            return update_tasks<T>(stream, size);
        case Family::reduction:
            return reduction_tasks<T>(stream, size);
        case Family::sparse:
            return sparse_tasks<T>(stream, size);
        case Family::dense_axpy:
            return dense_axpy_tasks<T>(stream, size);
        case Family::dense_gemv:
            return dense_gemv_tasks<T>(stream, size,
                                       key.transposition == Transposition::none ? Op::plain : Op::adjoint);
        default:
            return {};
    }
}

}  // namespace

template <class T>
Ell<T> sample_matrix(const Stream& stream, Offset entries, bool stencil) {
    const auto rows = static_cast<Index>(entries / (stencil ? MakeRow::stencil_width : MakeRow::scattered_mean));
    const Offset slots = Offset{rows} * (stencil ? MakeRow::stencil_width : MakeRow::scattered_width);
    Buffer<Index> lengths(stream, rows), indices(stream, slots);
    Buffer<T> values(stream, slots);
    const Index side = stencil ? static_cast<Index>(std::cbrt(rows)) : 0;
    for_each(stream, rows, MakeRow{rows, side, lengths.data(), indices.data()});
    randomize<T>(values, 1);
    return {rows, std::move(lengths), std::move(indices), std::move(values)};
}

#define INSTANTIATE(T) template Ell<T> sample_matrix<T>(const Stream&, Offset, bool);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

Tasks tuning_tasks(const Stream& stream, const ProfileKey& key, Offset size) {
    if (key.scalar == ScalarKind::float32) return tasks_of<float>(stream, key, size);
    if (key.scalar == ScalarKind::float64) return tasks_of<double>(stream, key, size);
    if (key.scalar == ScalarKind::complex64) return tasks_of<Complex<float>>(stream, key, size);
    return tasks_of<Complex<double>>(stream, key, size);
}

// Five vectors, or a matrix as ELL, as CSR and packed, beside another one.
Offset tuning_bytes(const ProfileKey& key, Offset size) {
    const Offset item = key.scalar == ScalarKind::float32 ? 4 : key.scalar == ScalarKind::complex128 ? 16 : 8;
    return 6 * size * (item + (key.family == Family::sparse ? Offset{sizeof(Index)} : 0));
}

}  // namespace halosolve
