#include <halosolve/solvers/preconditioner.hpp>
#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {

template <class T>
std::unique_ptr<Preconditioner<T>> make_jacobi_preconditioner(const PreconditionerSetup<T>& setup);
template <class T>
std::unique_ptr<Preconditioner<T>> make_l1_jacobi(const PreconditionerSetup<T>& setup);
template <class T>
std::unique_ptr<Preconditioner<T>> make_direct(const PreconditionerSetup<T>& setup);
template <class T>
std::unique_ptr<Preconditioner<T>> make_block_jacobi(const PreconditionerSetup<T>& setup);
template <class T>
std::unique_ptr<Preconditioner<T>> make_gauss_seidel(const PreconditionerSetup<T>& setup);
template <class T>
std::unique_ptr<Preconditioner<T>> make_sor(const PreconditionerSetup<T>& setup);
template <class T>
std::unique_ptr<Preconditioner<T>> make_ilu(const PreconditionerSetup<T>& setup);
template <class T>
std::unique_ptr<Preconditioner<T>> make_ic(const PreconditionerSetup<T>& setup);
template <class T>
std::unique_ptr<Preconditioner<T>> make_chebyshev_preconditioner(const PreconditionerSetup<T>& setup);
template <class T>
std::unique_ptr<Preconditioner<T>> make_multigrid(const PreconditionerSetup<T>& setup);

template <class T>
std::span<const PreconditionerInfo<T>> preconditioner_registry() {
    static constexpr PreconditionerInfo<T> all[] = {
        {"jacobi", make_jacobi_preconditioner<T>},
        {"l1-jacobi", make_l1_jacobi<T>},
        {"direct", make_direct<T>},
        {"block-jacobi", make_block_jacobi<T>},
        {"gs", make_gauss_seidel<T>},
        {"sor", make_sor<T>},
        {"ilu", make_ilu<T>},
        {"ic", make_ic<T>},
        {"chebyshev", make_chebyshev_preconditioner<T>},
        {"amg", make_multigrid<T>},
    };
    return all;
}

template <class T>
std::unique_ptr<Preconditioner<T>> make_preconditioner(std::string_view name, const PreconditionerSetup<T>& setup) {
    for (const PreconditionerInfo<T>& info : preconditioner_registry<T>()) {
        if (name != info.name) continue;
        std::unique_ptr<Preconditioner<T>> made = info.make(setup);
        made->refresh();
        return made;
    }
    bad_input_everywhere("there is no preconditioner '{}'", name);
}

#define INSTANTIATE(T)                                                            \
    template std::span<const PreconditionerInfo<T>> preconditioner_registry<T>(); \
    template std::unique_ptr<Preconditioner<T>> make_preconditioner(std::string_view, const PreconditionerSetup<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
