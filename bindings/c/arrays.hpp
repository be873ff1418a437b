// Checks the caller's arrays, and presents them as what the library takes.
#pragma once

#include <optional>

#include <halosolve/distribution/entries.hpp>
#include <halosolve/distribution/vector.hpp>
#include <halosolve/storage/scalar.hpp>

#include "calls.hpp"

namespace halosolve::c {

template <class T>
inline constexpr int type_of = (is_complex<T> ? HALOSOLVE_COMPLEX_FLOAT : HALOSOLVE_FLOAT) +
                               (sizeof(Real<T>) == sizeof(double));

const char* type_name(int type);

// Each throws an Error with the array's name, on this rank alone. An empty array may have any type.
void require_type(const halosolve_array& array, int type, const char* name);
void require_size(const halosolve_array& array, Offset size, const char* name);
void require_apart(const halosolve_array& a, const halosolve_array& b, const char* names);
Indices as_indices(const halosolve_array& array, const char* name);

template <class T>
Values<T> as_values(const halosolve_array& array, const char* name) {
    require_type(array, type_of<T>, name);
    return {static_cast<const T*>(array.data), array.size};
}

// Queues a copy of the array into a new vector.
template <class T>
Vector<T> copy_of(const Partition& partition, const halosolve_array& array, const char* name) {
    require_type(array, type_of<T>, name);
    require_size(array, partition.local_size(), name);
    Vector<T> vector(partition);
    vector.stream().copy(vector.data(), array.data, array.size * Offset{sizeof(T)});
    return vector;
}

// A vector argument. It is the caller's memory, unless that is on the host and the work is on a GPU.
template <class T>
class VectorArgument {
public:
    void bind(const Partition& partition, const halosolve_array& array, const char* name, bool is_read) {
        require_type(array, type_of<T>, name);
        require_size(array, partition.local_size(), name);
        const Stream& stream = partition.context().stream();
        T* data = given_ = static_cast<T*>(const_cast<void*>(array.data));
        if (array.size > 0 && !stream.holds(data)) {
            if (staging_.empty()) staging_ = Buffer<T>(stream, array.size);
            data = staging_.data();
            if (is_read) stream.copy(data, given_, staging_.bytes());
        }
        vector_ = Vector<T>::wrap(partition, data);
    }

    Vector<T>& vector() { return *vector_; }

    // Waits until the caller's memory has the result.
    void give_back() {
        const Stream& stream = vector_->stream();
        if (vector_->data() != given_) stream.copy(given_, staging_.data(), staging_.bytes());
        stream.synchronize();
    }

private:
    T* given_ = nullptr;
    Buffer<T> staging_;
    std::optional<Vector<T>> vector_;
};

}  // namespace halosolve::c
