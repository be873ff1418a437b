// A stream's cuBLAS handle, and cuBLAS's names for our types. For code that is built with CUDA only.
#pragma once

#include <tuple>

#include <cublas_v2.h>

#include <halosolve/storage/scalar.hpp>
#include <halosolve/storage/stream.hpp>

namespace halosolve {

// Set to queue on `stream`, and to find scalars where `mode` says. The first call on a stream allocates.
cublasHandle_t cublas_handle(const Stream& stream, cublasPointerMode_t mode = CUBLAS_POINTER_MODE_HOST);
void check_cublas(cublasStatus_t status);

// The one of a routine's S, D, C and Z forms that takes T.
template <class T, class... Forms>
auto cublas_form(Forms... forms) {
    return std::get<(is_complex<T> ? 2 : 0) + (sizeof(Real<T>) == 8 ? 1 : 0)>(std::tuple(forms...));
}
#define HALOSOLVE_CUBLAS(T, name) cublas_form<T>(cublasS##name, cublasD##name, cublasC##name, cublasZ##name)

// Our complex types have the layout of cuBLAS's.
template <class T>
auto for_cublas(T* data) {
    using Value = std::remove_const_t<T>;
    using Theirs =
        std::conditional_t<is_complex<Value>, std::conditional_t<sizeof(T) == 8, cuComplex, cuDoubleComplex>, Value>;
    return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Theirs, Theirs>*>(data);
}

}  // namespace halosolve
