// An array that owns its memory, which comes from its stream's pool.
#pragma once

#include <span>
#include <utility>

#include <halosolve/storage/view.hpp>

namespace halosolve {

template <class T>
class Buffer : public View<T> {
public:
    Buffer() = default;
    // The elements start undefined.
    Buffer(const Stream& stream, Offset size, Memory memory = Memory::device)
        : View<T>(stream, static_cast<T*>(stream.allocate(size, sizeof(T), memory)), size), memory_(memory) {}
    // A copy of host data.
    Buffer(const Stream& stream, std::span<const T> host) : Buffer(stream, std::ssize(host)) { this->upload(host); }

    static Buffer zeros(const Stream& stream, Offset size) {
        Buffer buffer(stream, size);
        buffer.clear();
        return buffer;
    }

    Buffer(Buffer&& other) noexcept { swap(other); }
    Buffer& operator=(Buffer&& other) noexcept {
        Buffer(std::move(other)).swap(*this);
        return *this;
    }
    ~Buffer() { this->stream().release(data(), bytes(), memory_); }

    T* data() { return View<T>::data(); }
    const T* data() const { return View<T>::data(); }
    Offset bytes() const { return this->size() * static_cast<Offset>(sizeof(T)); }
    // Sets every byte to zero.
    void clear() { this->stream().zero(data(), bytes()); }

private:
    void swap(Buffer& other) noexcept {
        std::swap<View<T>>(*this, other);
        std::swap(memory_, other.memory_);
    }

    Memory memory_ = Memory::device;
};

}  // namespace halosolve
