// cuSPARSE's sparse product, as the baseline for ours.
#pragma once

#include <memory>
#include <vector>

#include <halosolve/storage/buffer.hpp>

namespace halosolve {

// One rank's rows on the host, with 32-bit indices as cuSPARSE's users have them.
template <class T>
struct PlainCsr {
    Index rows = 0, columns = 0;
    std::vector<Index> offsets, indices;
    std::vector<T> values;
};

enum class CusparseKernel { csr_algorithm_1, csr_algorithm_2, sliced_ell };

// y <- A x with fixed vectors, preprocessed where the kernel allows. T is double or Complex<double>.
template <class T>
class CusparseProduct {
public:
    CusparseProduct(const PlainCsr<T>& A, CusparseKernel kernel, const ConstView<T>& x, const View<T>& y);
    ~CusparseProduct();

    void operator()() const;

    // Whether the kernel can hold the matrix: padding must not take sliced ELL past 32 bits, or eight times the
    // entries.
    static bool fits(const PlainCsr<T>& A, CusparseKernel kernel);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace halosolve
