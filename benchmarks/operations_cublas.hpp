// cuBLAS on our contiguous views. A real coefficient treats complex vectors as real ones of twice the length.
#pragma once

#include <halosolve/kernels/cublas.hpp>
#include <halosolve/kernels/dense.hpp>

namespace halosolve::bench::cublas {

template <class T>
int length(const ConstView<T>& x) {
    return static_cast<int>(x.size());
}

// x, as an array of S.
template <class S, class T>
View<S> as(const View<T>& x) {
    return {x.stream(), reinterpret_cast<S*>(x.data()), x.size() * static_cast<Offset>(sizeof(T) / sizeof(S))};
}

// Calls routine(handle, n, arguments...), where a view stands for its address and stride 1.
template <class T, class Routine, class... Arguments>
void call(Routine routine, const ConstView<T>& like, cublasPointerMode_t mode, const Arguments&... arguments) {
    const auto expand = [](const auto& argument) {
        if constexpr (std::is_pointer_v<std::remove_cvref_t<decltype(argument)>>) {
            return std::tuple(for_cublas(argument));
        } else {
            return std::tuple(for_cublas(argument.data()), 1);
        }
    };
    const std::tuple first(cublas_handle(like.stream(), mode), length(like));
    check_cublas(std::apply(routine, std::tuple_cat(first, expand(arguments)...)));
}

constexpr cublasPointerMode_t host = CUBLAS_POINTER_MODE_HOST, device = CUBLAS_POINTER_MODE_DEVICE;

template <class S, class T>
void scal(S a, View<T> x) {
    call(HALOSOLVE_CUBLAS(S, scal), as<S>(x), host, &a, as<S>(x));
}
template <class S, class T>
void axpy(S a, View<T> x, View<T> y) {
    call(HALOSOLVE_CUBLAS(S, axpy), as<S>(x), host, &a, as<S>(x), as<S>(y));
}
template <class T>
void copy(View<T> x, View<T> y) {
    call(HALOSOLVE_CUBLAS(T, copy), x, host, x, y);
}
template <class T>
void swap_values(View<T> x, View<T> y) {
    call(HALOSOLVE_CUBLAS(T, swap), x, host, x, y);
}
template <class T>
void rot(View<T> x, View<T> y, Real<T> c, Real<T> s) {
    call(cublas_form<T>(cublasSrot, cublasDrot, cublasCsrot, cublasZdrot), x, host, x, y, &c, &s);
}
template <class T>
void rotm(View<T> x, View<T> y, const Real<T>* P) {
    call(cublas_form<Real<T>>(cublasSrotm, cublasDrotm), as<Real<T>>(x), host, as<Real<T>>(x), as<Real<T>>(y), P);
}
// To the host, unless it is given a place on the device.
template <class T>
void dot(View<T> x, View<T> y, T* place = nullptr) {
    T result{};
    call(cublas_form<T>(cublasSdot, cublasDdot, cublasCdotc, cublasZdotc), x, place ? device : host, x, y,
         place ? place : &result);
}
template <class T>
void nrm2(View<T> x) {
    Real<T> result = 0;
    call(cublas_form<T>(cublasSnrm2, cublasDnrm2, cublasScnrm2, cublasDznrm2), x, host, x, &result);
}
template <class T>
void asum(View<T> x) {
    Real<T> result = 0;
    call(cublas_form<T>(cublasSasum, cublasDasum, cublasScasum, cublasDzasum), x, host, x, &result);
}
template <class T>
void iamax(View<T> x) {
    int result = 0;
    call(cublas_form<T>(cublasIsamax, cublasIdamax, cublasIcamax, cublasIzamax), x, host, x, &result);
}

}  // namespace halosolve::bench::cublas
