#include <halosolve/kernels/cublas.hpp>
#include <halosolve/kernels/dense_libraries.hpp>

namespace halosolve {
namespace {

struct Handle {
    explicit Handle(const Stream& /*stream*/) { check_cublas(cublasCreate(&native)); }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() { cublasDestroy(native); }

    cublasHandle_t native = nullptr;
    CudaStream queue = nullptr;
    cublasPointerMode_t mode = CUBLAS_POINTER_MODE_HOST;
};

cublasOperation_t operation(Op op) {
    return op == Op::plain ? CUBLAS_OP_N : op == Op::transposed ? CUBLAS_OP_T : CUBLAS_OP_C;
}

// BLAS takes a vector by its lowest address.
template <class V>
auto lowest(const V& x) {
    return for_cublas(x.data() + (x.stride() < 0 ? (x.size() - 1) * x.stride() : 0));
}

// The handle and the addresses of alpha and beta.
template <class T>
auto prepare(const Cublas<T>& call, const Stream& stream) {
    const T* both = call.on_device;
    return std::tuple(cublas_handle(stream, both ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST),
                      for_cublas(both ? both : &call.alpha), for_cublas(both ? both + 1 : &call.beta));
}

}  // namespace

void check_cublas(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) system_failure("cuBLAS failed: {}", cublasGetStatusString(status));
}

cublasHandle_t cublas_handle(const Stream& stream, cublasPointerMode_t mode) {
    auto& handle = stream.attachment<Handle>();
    // The native stream changes during a capture.
    if (handle.queue != stream.native()) check_cublas(cublasSetStream(handle.native, stream.native()));
    handle.queue = stream.native();
    if (handle.mode != mode) check_cublas(cublasSetPointerMode(handle.native, mode));
    handle.mode = mode;
    return handle.native;
}

template <class T>
void Cublas<T>::axpy(const ConstDenseView<T>& A, const ConstDenseView<T>& B, const DenseView<T>& C) const {
    const auto [handle, a, b] = prepare(*this, C.stream());
    check_cublas(HALOSOLVE_CUBLAS(T, geam_64)(handle, CUBLAS_OP_N, CUBLAS_OP_N, C.rows(), C.columns(), a,
                                              for_cublas(A.data()), A.leading(), b, for_cublas(B.data()), B.leading(),
                                              for_cublas(C.data()), C.leading()));
}

template <class T>
void Cublas<T>::gemv(Op op, const ConstDenseView<T>& A, const ConstView<T>& x, const View<T>& y) const {
    const auto [handle, a, b] = prepare(*this, A.stream());
    check_cublas(HALOSOLVE_CUBLAS(T, gemv_64)(handle, operation(op), A.rows(), A.columns(), a, for_cublas(A.data()),
                                              A.leading(), lowest(x), x.stride(), b, lowest(y), y.stride()));
}

template <class T>
void Cublas<T>::gemm(Op op_a, const ConstDenseView<T>& A, Op op_b, const ConstDenseView<T>& B,
                     const DenseView<T>& C) const {
    const auto [handle, a, b] = prepare(*this, C.stream());
    const Offset inner = op_a == Op::plain ? A.columns() : A.rows();
    check_cublas(HALOSOLVE_CUBLAS(T, gemm_64)(handle, operation(op_a), operation(op_b), C.rows(), C.columns(), inner, a,
                                              for_cublas(A.data()), A.leading(), for_cublas(B.data()), B.leading(), b,
                                              for_cublas(C.data()), C.leading()));
}

#define INSTANTIATE(T) template struct Cublas<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
