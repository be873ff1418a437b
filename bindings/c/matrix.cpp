#include "matrix.hpp"

#include <algorithm>

#include <halosolve/distribution/matrix_operations.hpp>

using namespace halosolve;
using namespace halosolve::c;

namespace {

Convention convention_of(int flags) {
    const auto has = [&](int flag) { return (flags & flag) != 0; };
    if (flags < 0 || flags >= 2 * HALOSOLVE_COLUMN_MAJOR) bad_input("{} is not a sum of the matrix flags", flags);
    if (has(HALOSOLVE_LOWER) && has(HALOSOLVE_UPPER)) bad_input("the triangle is the lower or the upper one, not both");
    return {.base = has(HALOSOLVE_ONE_BASED) ? 1 : 0,
            .stored = has(HALOSOLVE_LOWER)   ? Stored::lower
                      : has(HALOSOLVE_UPPER) ? Stored::upper
                                             : Stored::all,
            .hermitian = has(HALOSOLVE_HERMITIAN),
            .column_major = has(HALOSOLVE_COLUMN_MAJOR)};
}

// That of the first rank that has values. The others are then held to it.
int common_type(const Communicator& communicator, const halosolve_array& values) {
    const std::vector<halosolve_array> all = communicator.all_gather(values);
    const auto found = std::find_if(all.begin(), all.end(), [](const halosolve_array& one) { return one.size > 0; });
    return (found == all.end() ? all[0] : *found).type;
}

template <class Work>
OfAnyScalar<HeldMatrix> with_scalar(int type, Work work) {
    if (type == HALOSOLVE_FLOAT) return work(float{});
    if (type == HALOSOLVE_DOUBLE) return work(double{});
    if (type == HALOSOLVE_COMPLEX_FLOAT) return work(Complex<float>{});
    if (type == HALOSOLVE_COMPLEX_DOUBLE) return work(Complex<double>{});
    bad_input_everywhere("the array of values must be real or complex, but is {}", type_name(type));
}

// describe(values, convention) returns one of the forms of entries.hpp.
template <class Describe>
int create(const halosolve_context* handle, int64_t local_rows, int64_t local_columns, const halosolve_array& values,
           int flags, halosolve_matrix** matrix, Describe describe) {
    if (matrix) *matrix = nullptr;
    return call_on(handle, "the context", [&](const halosolve_context& of) {
        const Context& context = of.context;
        const Partition rows = Partition::from_local_size(context, local_rows);
        const Partition others = Partition::from_local_size(context, local_columns);
        const Partition& columns = others == rows ? rows : others;
        auto held = with_scalar(common_type(context.communicator(), values), [&]<class T>(T) {
            const auto entries = context.communicator().agree([&] {
                required(matrix, "the place for the matrix");
                return describe(as_values<T>(values, "the array of values"), convention_of(flags));
            });
            const auto assemble = [&] {
                if constexpr (std::is_same_v<decltype(entries), const Elements<T>>)
                    return Matrix<T>(rows, entries);
                else
                    return Matrix<T>(rows, columns, entries);
            };
            return std::make_shared<HeldMatrix<T>>(HeldMatrix<T>{assemble(), entries.convention.base});
        });
        *matrix = new halosolve_matrix{context, std::move(held)};
    });
}

}  // namespace

int halosolve_matrix_from_csr(const halosolve_context* context, int64_t rows, int64_t columns, halosolve_array offsets,
                              halosolve_array indices, halosolve_array values, int flags, halosolve_matrix** matrix) {
    return halosolve_matrix_from_block_csr(context, rows, columns, 1, offsets, indices, values, flags, matrix);
}

int halosolve_matrix_from_block_csr(const halosolve_context* context, int64_t rows, int64_t columns, int block_size,
                                    halosolve_array offsets, halosolve_array indices, halosolve_array values, int flags,
                                    halosolve_matrix** matrix) {
    return create(context, rows, columns, values, flags, matrix, [&]<class T>(Values<T> given, Convention convention) {
        return BlockCsrRows<T>{block_size, as_indices(offsets, "the array of offsets"),
                               as_indices(indices, "the array of column indices"), given, convention};
    });
}

int halosolve_matrix_from_triplets(const halosolve_context* context, int64_t rows, int64_t columns,
                                   halosolve_array row_indices, halosolve_array column_indices, halosolve_array values,
                                   int flags, halosolve_matrix** matrix) {
    return create(context, rows, columns, values, flags, matrix, [&]<class T>(Values<T> given, Convention convention) {
        return Triplets<T>{as_indices(row_indices, "the array of row indices"),
                           as_indices(column_indices, "the array of column indices"), given, convention};
    });
}

int halosolve_matrix_from_elements(const halosolve_context* context, int64_t rows, int element_size,
                                   halosolve_array indices, halosolve_array values, int flags,
                                   halosolve_matrix** matrix) {
    return create(context, rows, rows, values, flags, matrix, [&]<class T>(Values<T> given, Convention convention) {
        return Elements<T>{element_size, as_indices(indices, "the array of indices"), given, convention};
    });
}

void halosolve_matrix_destroy(halosolve_matrix* matrix) { destroy(matrix); }

int halosolve_matrix_update_values(halosolve_matrix* matrix, halosolve_array values) {
    return call_on_held(matrix, "the matrix", [&]<class T>(HeldMatrix<T>& held) {
        held.A.update_values(
            matrix->context.communicator().agree([&] { return as_values<T>(values, "the array of values"); }));
    });
}

int halosolve_matrix_eliminate(halosolve_matrix* matrix, halosolve_array fixed_rows) {
    return call_on_held(matrix, "the matrix", [&](auto& held) {
        held.A.eliminate(
            matrix->context.communicator().agree([&] { return as_indices(fixed_rows, "the array of rows"); }),
            held.base);
    });
}

int halosolve_matrix_lift(halosolve_matrix* matrix, halosolve_array x, halosolve_array b) {
    return call_on_held(matrix, "the matrix", [&](auto& held) {
        held.vectors.bind(held.A, x, "x", b, "b");
        held.A.lift(held.vectors.x.vector(), held.vectors.b.vector());
        held.vectors.b.give_back();
    });
}

int halosolve_matrix_multiply(halosolve_matrix* matrix, halosolve_array x, halosolve_array y) {
    return call_on_held(matrix, "the matrix", [&](auto& held) {
        held.vectors.bind(held.A, x, "x", y, "y", &held.vectors.b);
        multiply(held.A, held.vectors.x.vector(), held.vectors.b.vector());
        held.vectors.b.give_back();
    });
}
