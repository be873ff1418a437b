// Several vectors in one allocation, as the columns of a matrix.
#pragma once

#include <vector>

#include <halosolve/distribution/vector.hpp>
#include <halosolve/kernels/many_vectors.hpp>

namespace halosolve {

template <class T>
class Basis {
public:
    // Zeros.
    Basis(const Partition& partition, int count)
        : stride_(round_up(partition.local_size(), 32)),
          memory_(Buffer<T>::zeros(partition.context().stream(), stride_ * count)) {
        vectors_.reserve(count);
        for (int j = 0; j < count; ++j)
            views_.push_back(vectors_.emplace_back(Vector<T>::wrap(partition, memory_.data() + j * stride_)));
    }

    Vector<T>& operator[](int j) { return vectors_[j]; }
    // The vectors first <= j < last.
    Views<T> range(int first, int last) const { return Views<T>(views_).subspan(first, last - first); }
    void clear() { memory_.clear(); }

private:
    Offset stride_;
    Buffer<T> memory_;
    std::vector<Vector<T>> vectors_;
    std::vector<ConstView<T>> views_;
};

}  // namespace halosolve
