// A sparse matrix on one device, packed for products.
#pragma once

#include <memory>

#include <halosolve/kernels/slice_mirrors.hpp>
#include <halosolve/kernels/slice_packing.hpp>
#include <halosolve/kernels/sparse_pattern.hpp>

namespace halosolve {

template <class T>
class LocalMatrix {
public:
    // The values start undefined: set them with for_each_entry(), then call values_changed().
    explicit LocalMatrix(std::shared_ptr<const SparsePattern> pattern);

    // Products see values that were written through view() only after this.
    void values_changed();

    Index rows() const { return pattern_->rows; }
    Index columns() const { return pattern_->columns; }
    Offset entries() const { return pattern_->entries; }
    Format format() const { return pattern_->format; }
    Offset bytes() const {
        return pattern_->bytes() + values_.bytes() + long_sums_.bytes() + arrivals_.bytes() + sharing_.bytes() +
               mirroring_.bytes();
    }

    const std::shared_ptr<const SparsePattern>& pattern() const { return pattern_; }
    // In an order that depends on the pattern alone.
    const T* values() const { return values_.data(); }
    const SparseView<T>& view() const { return view_; }
    operator const SparseView<T>&() const { return view_; }

private:
    std::shared_ptr<const SparsePattern> pattern_;
    Buffer<T> values_;
    Buffer<char> long_sums_;
    Buffer<unsigned> arrivals_;
    ValueSharing sharing_;
    Mirroring mirroring_;
    SparseView<T> view_;
};

}  // namespace halosolve
