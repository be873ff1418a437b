// Arrays that someone else owns. Operations take these, and Buffer and Vector are views too.
#pragma once

#include <concepts>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <halosolve/storage/stream.hpp>
#include <halosolve/storage/team.hpp>

namespace halosolve {

// What a view knows besides its type and address.
class Extent {
public:
    Extent() = default;
    Extent(Stream stream, Offset size, Offset stride, const Team* team);
    // Never moved: a view made from a temporary Buffer must leave it its stream.
    Extent(const Extent&) = default;
    Extent& operator=(const Extent&) = default;

    const Stream& stream() const { return stream_; }
    Offset size() const { return size_; }  // the elements on this rank
    bool empty() const { return size_ == 0; }
    Offset stride() const { return stride_; }
    const Team* team() const { return team_; }  // null for a local array

    // Each throws an Error that says what is wrong.
    void require_like(const Extent& other) const;  // the same stream, distribution and size
    void require_contiguous(const Stream& stream, Offset size, const char* name) const;
    void require_slice(Offset first, Offset count, Offset step) const;

protected:
    // How far element 0 lies from the lowest address: a negative stride walks backwards, as in BLAS.
    static Offset lead(Offset size, Offset stride) { return stride < 0 && size > 0 ? (1 - size) * stride : 0; }

private:
    Stream stream_;
    Offset size_ = 0;
    Offset stride_ = 1;
    const Team* team_ = nullptr;
};

template <class T>
class ConstView : public Extent {
public:
    using value_type = T;

    ConstView() = default;
    // `lowest` is the lowest address, as in BLAS, in the memory of the stream's device.
    ConstView(Stream stream, const T* lowest, Offset size, Offset stride = 1, const Team* team = nullptr)
        : Extent(std::move(stream), size, stride, team), data_(lowest + lead(size, stride)) {}

    const T* data() const { return data_; }  // element i is data()[i * stride()]

    // A local array of the elements first, first + step, ..., `count` of them.
    ConstView slice(Offset first, Offset count, Offset step = 1) const {
        return {stream(), lowest_of(first, count, step), count, step * stride()};
    }

    // These copy to the host, and wait. The view must be contiguous.
    void download(std::span<T> host) const {
        require_contiguous(stream(), std::ssize(host), "a copy to the host");
        stream().copy(host.data(), data_, static_cast<Offset>(host.size_bytes()));
        stream().synchronize();
    }
    std::vector<T> to_host() const {
        std::vector<T> host(size());
        if (!empty()) download(host);
        return host;
    }
    T at(Offset i) const {
        T value;
        slice(i, 1).download({&value, 1});
        return value;
    }

protected:
    const T* lowest_of(Offset first, Offset count, Offset step) const {
        require_slice(first, count, step);
        return data_ + first * stride() - lead(count, step * stride());
    }

private:
    const T* data_ = nullptr;
};

template <class T>
class View : public ConstView<T> {
public:
    View() = default;
    View(Stream stream, T* lowest, Offset size, Offset stride = 1, const Team* team = nullptr)
        : ConstView<T>(std::move(stream), lowest, size, stride, team) {}

    // A Buffer or Vector can be written through a view only if it is not const.
    template <std::derived_from<View> Owner>
    requires(!std::same_as<Owner, View>) View(const Owner&)
    = delete;
    template <std::derived_from<View> Owner>
    requires(!std::same_as<const Owner, const View> && !std::is_const_v<Owner>) View(Owner& owner)
        : ConstView<T>(owner) {}

    T* data() const { return const_cast<T*>(ConstView<T>::data()); }

    View slice(Offset first, Offset count, Offset step = 1) const {
        return {this->stream(), const_cast<T*>(this->lowest_of(first, count, step)), count, step * this->stride()};
    }

    // Copies from the host, and waits. The view must be contiguous.
    void upload(std::span<const T> host) const {
        this->require_contiguous(this->stream(), std::ssize(host), "a copy from the host");
        this->stream().copy(data(), host.data(), static_cast<Offset>(host.size_bytes()));
        this->stream().synchronize();
    }
};

}  // namespace halosolve
