// Launchers that look up ascending keys in a sorted array. A GPU's threads each search; a CPU walks.
#pragma once

#include <halosolve/kernels/for_each.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

// Calls f(i, the first place whose element is at least i + Shift, less Shift).
template <class T, int Shift, class F>
struct PlaceLoop {
    using Sum = Nothing;
    F f;
    Offset count;
    const T* sorted;
    Offset size;

    Nothing on_cpu(Offset first, Offset last) {
        Offset place = lower_bound(sorted, size, first + Shift);
        for (Offset i = first; i < last; ++i) {
            while (place < size && sorted[place] < i + Shift) ++place;
            f(i, place - Shift);
        }
        return {};
    }

#ifdef __CUDACC__
    __device__ __forceinline__ Nothing on_gpu() {
        for (Offset i = thread_in_grid(); i < count; i += threads_in_grid())
            f(i, lower_bound(sorted, size, i + Shift) - Shift);
        return {};
    }
#endif
};

template <class T>
struct StorePlace {
    T* places;
    HALOSOLVE_HD void operator()(Offset i, Offset place) const { places[i] = static_cast<T>(place); }
};

// Calls f(key, lower_bound(sorted, size, key)) for 0 <= key < keys.
template <class T, class F>
void for_each_key(const Stream& stream, Offset keys, const T* sorted, Offset size, const F& f) {
    launch(stream, {keys, keys + size, keys, {.waves = 0}}, PlaceLoop<T, 0, F>{f, keys, sorted, size}, nullptr);
}

// Calls f(e, its row) for each entry e of the rows that `offsets` delimit.
template <class F>
void for_each_in_rows(const Stream& stream, Offset entries, const Offset* offsets, Offset rows, const F& f) {
    launch(stream, {entries, entries + rows, entries, {.waves = 0}}, PlaceLoop<Offset, 1, F>{f, entries, offsets, rows},
           nullptr);
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
