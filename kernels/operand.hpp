// The arrays of an element-wise kernel: in(x), out(y) and inout(z).
#pragma once

#include <cstdint>
#include <initializer_list>

#include <halosolve/storage/view.hpp>

namespace halosolve {

// An operand as the checks see it.
struct Footprint {
    const Extent* extent;
    const void* data;  // null for indices, which take no memory
    Offset item_bytes;
    bool written;
};

// Whether two arrays have an element in common.
bool overlap(const Footprint& a, const Footprint& b);

// Throws unless the operands have one size, stream and distribution, no two outputs overlap, and an input that
// overlaps an output is that very array.
void check_operands(std::initializer_list<Footprint> operands);

template <class T>
Footprint footprint(const ConstView<T>& x, bool written = false) {
    return {&x, x.data(), sizeof(T), written};
}

// N elements that move as one wide load or store.
template <class T, int N>
struct alignas(sizeof(T) * N % 16 == 0 ? 16
               : N > 1                 ? sizeof(T) * N
                                       : alignof(T)) Pack {
    T item[N];
};

// T is const for an input. With Unit, the stride is known to be 1.
template <class T, bool Reads>
struct ArrayAccess {
    using Value = std::remove_const_t<T>;
    using Argument = T&;
    static constexpr std::size_t bytes = sizeof(T);  // that an element moves
    T* data;
    Offset stride;

    bool unit() const { return stride == 1; }
    bool aligned(int n) const { return reinterpret_cast<std::uintptr_t>(data) % (sizeof(T) * n) == 0; }

    template <bool Unit, int N>
    HALOSOLVE_HD void load(Offset i, Pack<Value, N>& pack) const {
        if constexpr (Reads && N == 1) pack.item[0] = data[Unit ? i : i * stride];
        if constexpr (Reads && N > 1) pack = *reinterpret_cast<const Pack<Value, N>*>(data + i);
    }
    template <bool Unit, int N>
    HALOSOLVE_HD void store(Offset i, const Pack<Value, N>& pack) const {
        if constexpr (!std::is_const_v<T> && N == 1) data[Unit ? i : i * stride] = pack.item[0];
        if constexpr (!std::is_const_v<T> && N > 1) *reinterpret_cast<Pack<Value, N>*>(data + i) = pack;
    }
};

struct IndexAccess {
    using Value = GlobalIndex;
    using Argument = const GlobalIndex&;
    static constexpr std::size_t bytes = 0;
    GlobalIndex first;
    const GlobalIndex* table;

    static bool unit() { return true; }
    static bool aligned(int /*n*/) { return true; }

    template <bool Unit, int N>
    HALOSOLVE_HD void load(Offset i, Pack<Value, N>& pack) const {
        for (int k = 0; k < N; ++k) pack.item[k] = table ? table[i + k] : first + i + k;
    }
    template <bool Unit, int N>
    HALOSOLVE_HD void store(Offset /*i*/, const Pack<Value, N>& /*pack*/) const {}
};

template <class Access>
struct Operand {
    Extent extent;
    Access access;

    Footprint footprint() const {
        if constexpr (std::is_same_v<Access, IndexAccess>) {
            return {&extent, nullptr, 0, false};
        } else {
            const bool written = !std::is_const_v<std::remove_reference_t<typename Access::Argument>>;
            return {&extent, access.data, sizeof(typename Access::Value), written};
        }
    }
};

// The functor gets a const T&.
template <class T>
Operand<ArrayAccess<const T, true>> in(const ConstView<T>& x) {
    return {x, {x.data(), x.stride()}};
}
// The functor gets a T& that it must set.
template <class T>
Operand<ArrayAccess<T, false>> out(View<T> x) {
    return {x, {x.data(), x.stride()}};
}
// The functor gets a T& with the old value.
template <class T>
Operand<ArrayAccess<T, true>> inout(View<T> x) {
    return {x, {x.data(), x.stride()}};
}
// The functor gets each element's index in x, which is global if x is distributed.
inline Operand<IndexAccess> index_in(const Extent& x) {
    return {x, x.team() ? IndexAccess{x.team()->first(), x.team()->indices()} : IndexAccess{}};
}

}  // namespace halosolve
