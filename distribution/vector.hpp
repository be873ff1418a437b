// A vector spread over the ranks. Each holds the entries that it owns, on its device.
#pragma once

#include <span>
#include <utility>

#include <halosolve/distribution/partition.hpp>
#include <halosolve/storage/buffer.hpp>

namespace halosolve {

// As a view, it is this rank's entries: size(), data(), upload() and to_host() are local. Making one does not
// communicate.
template <class T>
class Vector : public View<T> {
public:
    // Zeros.
    explicit Vector(const Partition& partition)
        : Vector(partition, Buffer<T>::zeros(partition.context().stream(), partition.local_size())) {}
    // A copy of this rank's entries, from the host.
    Vector(const Partition& partition, std::span<const T> owned) : Vector(partition) { this->upload(owned); }

    // Uses the caller's memory, which is on the context's device and outlives the vector.
    static Vector wrap(const Partition& partition, T* owned) { return Vector(partition, owned, Buffer<T>()); }

    Vector(Vector&& other) noexcept : partition_(std::move(other.partition_)), storage_(std::move(other.storage_)) {
        std::swap<View<T>>(*this, other);
    }
    Vector& operator=(Vector&& other) noexcept {
        Vector(std::move(other)).swap(*this);
        return *this;
    }

    const Partition& partition() const { return partition_; }
    T* data() { return View<T>::data(); }
    const T* data() const { return View<T>::data(); }
    // This rank's entries as a local array, whose reductions involve no other rank.
    View<T> local() { return this->slice(0, this->size()); }
    ConstView<T> local() const { return this->slice(0, this->size()); }

private:
    Vector(const Partition& partition, Buffer<T>&& storage) : Vector(partition, storage.data(), std::move(storage)) {}
    Vector(const Partition& partition, T* owned, Buffer<T>&& storage)
        : View<T>(partition.context().stream(), owned, partition.local_size(), 1, &partition.team()),
          partition_(partition),
          storage_(std::move(storage)) {}

    void swap(Vector& other) noexcept {
        std::swap<View<T>>(*this, other);
        std::swap(partition_, other.partition_);
        std::swap(storage_, other.storage_);
    }

    Partition partition_;
    Buffer<T> storage_;
};

}  // namespace halosolve
