// The rows of the sparse operations, on a 7-point stencil with random coefficients.
#include <optional>

#include <halosolve/halosolve.hpp>

#include "operations.hpp"

namespace halosolve::bench {
namespace {

// Makes its value when a row first needs it, so that rows left out cost nothing.
template <class Make>
class Lazy {
public:
    explicit Lazy(Make make) : make_(std::move(make)) {}
    auto& operator*() { return value_ ? *value_ : value_.emplace(make_()); }

private:
    Make make_;
    std::optional<std::invoke_result_t<Make>> value_;
};

// Bytes are those of plain arrays with 32-bit columns, of which the packed layout moves fewer.
template <class T>
class Rows {
public:
    Rows(Table& table, Offset entries) : table_(table), n(entries) {}

    void arrays() {
        Lazy ell([&] { return sample_matrix<T>(stream, n, true); });
        Lazy csr([&] { return to_csr(*ell); });
        Lazy sliced([&] { return to_ell(*ell, 32); });
        Lazy listed([&] { return non_empty_rows(*ell); });
        const View<T> x = x_.local(), y = y_.local(), d = d_.local();
        const Index middle = rows.local_size() / 2;
        row("csr_gemv", matrix + 2 * vector, RUN(gemv<T>(1, *csr, x, 0, y, y)));
        row("ell_gemv", matrix + 2 * vector, RUN(gemv<T>(1, *ell, x, 0, y, y)));
        row("sliced_ell_gemv", matrix + 2 * vector, RUN(gemv<T>(1, *sliced, x, 0, y, y)));
        row("ell_sparse_gemv", matrix + 3 * vector + lengths, RUN(sparse_gemv<T>(1, *ell, *listed, x, y)));
        row("ell_jacobi", matrix + 3 * vector, RUN(jacobi<T>(*ell, d, d, x, 1, y)));
        row("ell_jacobi_halo", matrix + 4 * vector + lengths, RUN(jacobi_halo<T>(*ell, *listed, d, x, 1, y)));
        row("ell_count_rows", lengths, RUN(count_non_empty_rows(*ell)));
        row("ell_list_rows", 2 * lengths, RUN(non_empty_rows(*ell)));
        row("ell_diagonal", pattern, RUN(stores_diagonal(*ell)));
        row("ell_check", pattern, RUN(check(*ell, "A")));
        row("ell_get_row", vector, RUN(get_row(*ell, middle, y)));
        row("ell_get_value", 0, RUN(get_value(*ell, middle, middle)));
        row("ell_scale_rows", 2 * values + vector + lengths, RUN(scale_rows(*ell, d)));
        row("ell_to_csr", 2 * matrix, RUN(to_csr(*ell)));
        row("csr_to_ell", 2 * matrix, RUN(to_ell(*csr)));
        row("csr_pack", matrix + values, RUN(pack(*csr)));
    }

    void distributed() {
        Lazy A([&] {
            const Csr<T> csr = to_csr(sample_matrix<T>(stream, n, true));
            return Matrix<T>(rows, CsrRows<T>{csr.offsets(), csr.indices(), csr.values()});
        });
        row("multiply", matrix + 2 * vector, RUN(multiply(*A, x_, y_)));
        row("get_diagonal", pattern + 2 * vector, RUN(get_diagonal(*A, y_)));
        row("infinity_norm", values, RUN(infinity_norm(*A)));
        row("max_norm", values, RUN(max_norm(*A)));
        row("frobenius_norm", values, RUN(frobenius_norm(*A)));
        row("one_norm", matrix, RUN(one_norm(*A)));  // before a product keeps the transpose
        row("converted", matrix + values, RUN((*A).converted(Format::csr)));
        row("shifted", matrix + values, RUN(shifted(*A, 1)));
        row("multiply_transposed", matrix + 2 * vector, RUN(multiply_transposed(*A, x_, y_)));
        if constexpr (is_complex<T>) row("multiply_adjoint", matrix + 2 * vector, RUN(multiply_adjoint(*A, x_, y_)));
        row("scale_rows", 2 * values + vector, RUN(scale_rows(*A, d_)));
        row("scale_columns", matrix + values + vector, RUN(scale_columns(*A, d_)));
        row("shift", pattern + 2 * vector, RUN(shift(*A, 1)));
    }

private:
    // The first call makes the row's matrix.
    void row(const std::string& name, double bytes, const Work& work) {
        table_.add({name, Kind::other, bytes, work}, RUN(set_order(x_), fill(d_, -1), work()));
    }

    Table& table_;
    const Stream& stream = table_.stream();
    const Offset n;
    const Partition rows = Partition::from_local_size(table_.context(), n / 7);
    Vector<T> x_{rows}, y_{rows}, d_{rows};
    const double vector = 1.0 * rows.local_size() * sizeof(T), lengths = 1.0 * rows.local_size() * sizeof(Index);
    const double values = 7 * vector, pattern = 8 * lengths, matrix = values + pattern;
};

}  // namespace

template <class T>
void add_matrix_rows(Table& table, Offset n) {
    Rows<T> rows(table, n);
    rows.arrays();
    rows.distributed();
}

#define INSTANTIATE(T) template void add_matrix_rows<T>(Table&, Offset);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve::bench
