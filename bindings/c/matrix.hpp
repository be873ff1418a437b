// What a matrix's handle holds. Its solvers share it.
#pragma once

#include <variant>

#include <halosolve/distribution/matrix.hpp>

#include "arrays.hpp"

namespace halosolve::c {

// The two vectors of a call.
template <class T>
struct VectorArguments {
    VectorArgument<T> x, b;  // spread like A's columns, and like its rows

    // Collective. `written` says which of the two is a pure result, if either is.
    void bind(const Matrix<T>& A, const halosolve_array& x_array, const char* x_name, const halosolve_array& b_array,
              const char* b_name, const VectorArgument<T>* written = nullptr) {
        A.context().communicator().agree([&] {
            b.bind(A.rows(), b_array, b_name, written != &b);
            x.bind(A.columns(), x_array, x_name, written != &x);
            require_apart(x_array, b_array, "the two vectors");
        });
    }
};

template <class T>
struct HeldMatrix {
    Matrix<T> A;
    int base;
    VectorArguments<T> vectors{};
};

template <template <class> class Held>
using OfAnyScalar = std::variant<std::shared_ptr<Held<float>>, std::shared_ptr<Held<double>>,
                                 std::shared_ptr<Held<Complex<float>>>, std::shared_ptr<Held<Complex<double>>>>;

// Runs work(what the handle holds), with its GPU current.
template <class Handle, class Work>
int call_on_held(Handle* handle, const char* name, Work work) noexcept {
    return call_on(handle, name,
                   [&](Handle& some) { return std::visit([&](const auto& held) { return work(*held); }, some.held); });
}

}  // namespace halosolve::c

struct halosolve_matrix {
    halosolve::Context context;
    halosolve::c::OfAnyScalar<halosolve::c::HeldMatrix> held;
};
