// passing(in(x)) and passing(inout(x)): an operand that is not needed again soon, so a GPU's cache gives it up first.
#pragma once

#include <halosolve/kernels/operand.hpp>

namespace halosolve {

template <class T>
struct PassingAccess : ArrayAccess<T, true> {
    using Plain = ArrayAccess<T, true>;

    template <bool Unit, int N>
    HALOSOLVE_HD void load(Offset i, Pack<typename Plain::Value, N>& pack) const {
#ifdef __CUDA_ARCH__
        if constexpr (N > 1 && sizeof(pack) >= 8) {
            using Words = std::conditional_t<sizeof(pack) == 8, int2, int4>;
            const Words words = __ldcs(reinterpret_cast<const Words*>(this->data + i));
            return void(memcpy(static_cast<void*>(&pack), &words, sizeof(pack)));
        }
#endif
        Plain::template load<Unit>(i, pack);
    }

    template <bool Unit, int N>
    HALOSOLVE_HD void store(Offset i, const Pack<typename Plain::Value, N>& pack) const {
#ifdef __CUDA_ARCH__
        if constexpr (!std::is_const_v<T> && N > 1 && sizeof(pack) == sizeof(int4)) {
            int4 words;
            memcpy(&words, &pack, sizeof(pack));
            return __stcs(reinterpret_cast<int4*>(this->data + i), words);
        }
#endif
        Plain::template store<Unit>(i, pack);
    }
};

template <class T>
Operand<PassingAccess<T>> passing(const Operand<ArrayAccess<T, true>>& operand) {
    return {operand.extent, {operand.access}};
}

}  // namespace halosolve
