#include "cusparse_product.hpp"

#include <algorithm>

#include <cusparse.h>

#include <halosolve/storage/error.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

constexpr Index slice_rows = 32;

void check(cusparseStatus_t status) {
    if (status != CUSPARSE_STATUS_SUCCESS)
        throw Error(Cause::system, std::string("cuSPARSE: ") + cusparseGetErrorString(status));
}

template <class T>
std::vector<Offset> slice_offsets(const PlainCsr<T>& A) {
    std::vector<Offset> starts{0};
    for (Index first = 0; first < A.rows; first += slice_rows) {
        Index width = 0;
        for (Index i = first; i < std::min(A.rows, first + slice_rows); ++i)
            width = std::max(width, A.offsets[i + 1] - A.offsets[i]);
        starts.push_back(starts.back() + Offset{width} * slice_rows);
    }
    return starts;
}

// cuSPARSE's sliced ELL, in the same three arrays: column-major slices, padded with column -1.
template <class T>
PlainCsr<T> to_slices(const PlainCsr<T>& A) {
    const std::vector<Offset> starts = slice_offsets(A);
    PlainCsr<T> sliced{A.rows,
                       A.columns,
                       {starts.begin(), starts.end()},
                       std::vector<Index>(starts.back(), -1),
                       std::vector<T>(starts.back(), T{})};
    for (Index i = 0; i < A.rows; ++i) {
        Offset at = starts[i / slice_rows] + i % slice_rows;
        for (Index e = A.offsets[i]; e < A.offsets[i + 1]; ++e, at += slice_rows) {
            sliced.indices[at] = A.indices[e];
            sliced.values[at] = A.values[e];
        }
    }
    return sliced;
}

}  // namespace

template <class T>
struct CusparseProduct<T>::State {
    static constexpr cudaDataType type = is_complex<T> ? CUDA_C_64F : CUDA_R_64F;
    const T one = 1, zero = 0;
    Buffer<Index> offsets, indices;
    Buffer<T> values;
    Buffer<char> scratch;
    cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_SELL_ALG1;
    cusparseHandle_t handle = nullptr;
    cusparseSpMatDescr_t A = nullptr;
    cusparseConstDnVecDescr_t x = nullptr;
    cusparseDnVecDescr_t y = nullptr;

    void upload(const Stream& stream, const PlainCsr<T>& arrays) {
        offsets = Buffer<Index>(stream, arrays.offsets);
        indices = Buffer<Index>(stream, arrays.indices);
        values = Buffer<T>(stream, arrays.values);
    }

    // Calls one of cusparseSpMV's three steps, which differ only in their last argument.
    template <class Step, class Last>
    void run(Step step, Last last) const {
        check(step(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, A, x, &zero, y, type, algorithm, last));
    }

    ~State() {
        if (y) cusparseDestroyDnVec(y);
        if (x) cusparseDestroyDnVec(x);
        if (A) cusparseDestroySpMat(A);
        if (handle) cusparseDestroy(handle);
    }
};

template <class T>
CusparseProduct<T>::CusparseProduct(const PlainCsr<T>& A, CusparseKernel kernel, const ConstView<T>& x,
                                    const View<T>& y)
    : state_(std::make_unique<State>()) {
    State& s = *state_;
    const Stream& stream = x.stream();
    check(cusparseCreate(&s.handle));
    check(cusparseSetStream(s.handle, stream.native()));
    constexpr cusparseIndexType_t narrow = CUSPARSE_INDEX_32I;
    if (kernel == CusparseKernel::sliced_ell) {
        s.upload(stream, to_slices(A));
        check(cusparseCreateSlicedEll(&s.A, A.rows, A.columns, std::ssize(A.values), s.values.size(), slice_rows,
                                      s.offsets.data(), s.indices.data(), s.values.data(), narrow, narrow,
                                      CUSPARSE_INDEX_BASE_ZERO, s.type));
    } else {
        s.upload(stream, A);
        s.algorithm = kernel == CusparseKernel::csr_algorithm_1 ? CUSPARSE_SPMV_CSR_ALG1 : CUSPARSE_SPMV_CSR_ALG2;
        check(cusparseCreateCsr(&s.A, A.rows, A.columns, s.values.size(), s.offsets.data(), s.indices.data(),
                                s.values.data(), narrow, narrow, CUSPARSE_INDEX_BASE_ZERO, s.type));
    }
    check(cusparseCreateConstDnVec(&s.x, A.columns, x.data(), s.type));
    check(cusparseCreateDnVec(&s.y, A.rows, y.data(), s.type));
    std::size_t bytes = 0;
    s.run(cusparseSpMV_bufferSize, &bytes);
    s.scratch = Buffer<char>(stream, static_cast<Offset>(bytes) + 1);
    if (kernel != CusparseKernel::sliced_ell) s.run(cusparseSpMV_preprocess, s.scratch.data());
}

template <class T>
CusparseProduct<T>::~CusparseProduct() = default;

template <class T>
void CusparseProduct<T>::operator()() const {
    state_->run(cusparseSpMV, state_->scratch.data());
}

template <class T>
bool CusparseProduct<T>::fits(const PlainCsr<T>& A, CusparseKernel kernel) {
    return kernel != CusparseKernel::sliced_ell ||
           slice_offsets(A).back() <= std::min<Offset>(max_local_size, 8 * std::ssize(A.values));
}

#define INSTANTIATE(T) template class CusparseProduct<T>;
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
