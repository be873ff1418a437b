// The methods, by name.
#pragma once

#include <memory>
#include <span>

#include <halosolve/solvers/method.hpp>

namespace halosolve {

// These allocate, and do not communicate.
template <class T>
std::unique_ptr<Method<T>> make_cg(const MethodSetup<T>& setup);
template <class T>
std::unique_ptr<Method<T>> make_jacobi(const MethodSetup<T>& setup);

template <class T>
struct MethodInfo {
    const char* name;
    std::unique_ptr<Method<T>> (*make)(const MethodSetup<T>&);
};

template <class T>
std::span<const MethodInfo<T>> method_registry() {
    static constexpr MethodInfo<T> methods[] = {{"cg", make_cg<T>}, {"jacobi", make_jacobi<T>}};
    return methods;
}

}  // namespace halosolve
