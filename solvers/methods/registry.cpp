#include <algorithm>

#include <halosolve/solvers/method.hpp>
#include <halosolve/storage/fail.hpp>

// A row for each method: the function that its file defines, then its MethodTraits.
#define METHODS(ROW)                                                    \
    ROW(make_cg, "cg", .hermitian = true)                               \
    ROW(make_flexible_cg, "fcg", .hermitian = true, .flexible = true)   \
    ROW(make_pipelined_cg, "pipecg", .hermitian = true)                 \
    ROW(make_minres, "minres", .hermitian = true)                       \
    ROW(make_gmres, "gmres", .right = true)                             \
    ROW(make_flexible_gmres, "fgmres", .flexible = true, .right = true) \
    ROW(make_bicgstab, "bicgstab", .right = true)                       \
    ROW(make_idr, "idr", .right = true)                                 \
    ROW(make_chebyshev, "chebyshev", .hermitian = true)                 \
    ROW(make_richardson, "richardson", .flexible = true)                \
    ROW(make_minimal_residual, "mr", .flexible = true, .right = true)   \
    ROW(make_jacobi, "jacobi", .preconditioned = false)                 \
    ROW(make_lsqr, "lsqr", .preconditioned = false)

#define DECLARE(maker, ...) \
    template <class T>      \
    std::unique_ptr<Method<T>> maker(const MethodSetup<T>&);
#define TRAITS(maker, label, ...) {.name = label, __VA_ARGS__},
#define MAKER(maker, ...) maker<T>,

namespace halosolve {

METHODS(DECLARE)

std::span<const MethodTraits> method_traits() {
    static constexpr MethodTraits all[] = {METHODS(TRAITS)};
    return all;
}

const MethodTraits& traits_of(std::string_view method) {
    for (const MethodTraits& traits : method_traits()) {
        if (method == traits.name) return traits;
    }
    bad_input_everywhere("there is no method '{}'", method);
}

template <class T>
std::unique_ptr<Method<T>> make_method(std::string_view name, const MethodSetup<T>& setup) {
    static constexpr std::unique_ptr<Method<T>> (*makers[])(const MethodSetup<T>&) = {METHODS(MAKER)};
    return makers[&traits_of(name) - method_traits().data()](setup);
}

#define INSTANTIATE(T) template std::unique_ptr<Method<T>> make_method(std::string_view, const MethodSetup<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
