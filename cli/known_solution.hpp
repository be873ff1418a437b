// What stands in where a system has no b: b = A x*, for a fixed pseudo-random x*.
#pragma once

#include <halosolve/distribution/vector.hpp>
#include <halosolve/io/gallery.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve::cli {

// x*, with parts in [-1, 1) that depend on the row alone.
template <class T>
Vector<T> known_solution(const Partition& partition) {
    std::vector<T> values(partition.local_size());
    GlobalIndex row = partition.first();
    for (T& value : values) {
        value = 2 * hashed_uniform(row, 0) - 1;
        if constexpr (is_complex<T>) value.im = 2 * hashed_uniform(row, 1) - 1;
        ++row;
    }
    return {partition, values};
}

}  // namespace halosolve::cli
