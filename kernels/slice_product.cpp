#include <algorithm>
#include <array>
#include <concepts>
#include <cstring>
#include <span>

#include <halosolve/kernels/slice_product.hpp>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

// A sum for each of a slice's rows. `packed` has an element for each lane of the mask.
template <class V, class T>
class LaneSums {
public:
    // sum[lane] += packed[..] * x[first + lane]
    void add_products(Mask mask, const V* packed, const T* x, Offset first) {
        add_each(mask, [&](int lane, int k) { return static_cast<T>(packed[k]) * x[first + lane]; });
    }
    // sum[lane] += values[lane] * x[columns[lane]], for every lane
    void add_gathered(const V* values, const Index* columns, const T* x) {
        add_each(all_lanes, [&](int lane, int /*k*/) { return static_cast<T>(values[lane]) * x[columns[lane]]; });
    }
    // sum[lane] += packed[..]
    void add(Mask mask, const T* packed) {
        add_each(mask, [&](int /*lane*/, int k) { return packed[k]; });
    }
    void store(T* to) const { std::copy_n(sums_, warp_size, to); }

private:
    template <class Term>
    void add_each(Mask mask, Term term) {
        if (mask == all_lanes) {
            for (int lane = 0; lane < warp_size; ++lane) sums_[lane] += term(lane, lane);
            return;
        }
        for (int k = 0; mask != 0; mask &= mask - 1, ++k) {
            const int lane = std::countr_zero(mask);
            sums_[lane] += term(lane, k);
        }
    }

    T sums_[warp_size]{};
};

#if defined(__AVX2__) && defined(__FMA__)
// A register of T. Broadcasts and blends are faster than the gather instruction, and two columns come in one load.
template <class T>
struct Simd;

template <>
struct Simd<double> {
    static constexpr int lanes = 4;
    using Register = __m256d;
    static Register load(const double* from, __m256i on) { return _mm256_maskload_pd(from, on); }
    static Register gather(const double* x, const Index* columns) {
        const auto pair = [&](const Index* two) {
            std::uint64_t both = 0;
            std::memcpy(&both, two, sizeof(both));
            return _mm256_blend_pd(_mm256_broadcast_sd(x + (both & 0xFFFFFFFF)), _mm256_broadcast_sd(x + (both >> 32)),
                                   0b1010);
        };
        return _mm256_blend_pd(pair(columns), pair(columns + 2), 0b1100);
    }
};

template <>
struct Simd<float> {
    static constexpr int lanes = 8;
    using Register = __m256;
    static Register load(const float* from, __m256i on) { return _mm256_maskload_ps(from, on); }
    static Register gather(const float* x, const Index* columns) {
        const auto pair = [&](const Index* two) {
            std::uint64_t both = 0;
            std::memcpy(&both, two, sizeof(both));
            return _mm256_blend_ps(_mm256_broadcast_ss(x + (both & 0xFFFFFFFF)), _mm256_broadcast_ss(x + (both >> 32)),
                                   0xAA);
        };
        const auto four = [&](const Index* from) { return _mm256_blend_ps(pair(from), pair(from + 2), 0xCC); };
        return _mm256_blend_ps(four(columns), four(columns + 4), 0xF0);
    }
};

template <class T>
auto load(const T* from) {
    typename Simd<T>::Register loaded;
    std::memcpy(&loaded, from, sizeof(loaded));
    return loaded;
}

// How to load a register's lanes with a given mask, word by word: which are on, which packed elements exist, and where
// those go.
struct alignas(32) Spread {
    std::int32_t lanes[8], packed[8], sources[8];
};

template <int Lanes>
constexpr auto spreads = [] {
    constexpr int words = 8 / Lanes;
    std::array<Spread, 1 << Lanes> table{};
    for (unsigned mask = 0; mask < table.size(); ++mask) {
        for (int lane = 0, k = 0; lane < Lanes; ++lane) {
            const bool on = (mask >> lane & 1) != 0;
            const int source = on ? k++ : Lanes - 1;  // with a lane off, the last element loads as zero
            for (int w = 0; w < words; ++w) {
                table[mask].lanes[words * lane + w] = on ? -1 : 0;
                table[mask].packed[words * source + w] |= on ? -1 : 0;
                table[mask].sources[words * lane + w] = words * source + w;
            }
        }
    }
    return table;
}();

// The same in registers, and without a branch for each lane. A compiler cannot vectorise the spreading of a mask.
template <std::floating_point T>
class LaneSums<T, T> {
    using Register = typename Simd<T>::Register;
    static constexpr Offset lanes = Simd<T>::lanes, registers = warp_size / lanes;

public:
    LaneSums() {
#pragma GCC unroll 8
        for (Register& sum : sums_) sum = Register{};
    }
    void add_products(Mask mask, const T* packed, const T* x, Offset first) {
        if (mask == all_lanes) {
            for (Offset q = 0; q < registers; ++q) sums_[q] += load(packed + lanes * q) * load(x + first + lanes * q);
            return;
        }
        add_spread(mask, packed, [&](Register values, const Spread& spread, Offset q) {
            return values * Simd<T>::load(x + first + lanes * q, bits(spread.lanes));
        });
    }
    void add_gathered(const T* values, const Index* columns, const T* x) {
#pragma GCC unroll 8
        for (Offset q = 0; q < registers; ++q)
            sums_[q] += load(values + lanes * q) * Simd<T>::gather(x, columns + lanes * q);
    }
    void add(Mask mask, const T* packed) {
        add_spread(mask, packed, [](Register values, const Spread& /*spread*/, Offset /*q*/) { return values; });
    }
    void store(T* to) const {
#pragma GCC unroll 8
        for (Offset q = 0; q < registers; ++q) std::memcpy(to + lanes * q, &sums_[q], sizeof(Register));
    }

private:
    static __m256i bits(const void* from) { return _mm256_load_si256(static_cast<const __m256i*>(from)); }

    template <class Term>
    void add_spread(Mask mask, const T* packed, Term term) {
#pragma GCC unroll 8
        for (Offset q = 0; q < registers; ++q, mask >>= lanes) {
            const Mask part = mask & ((1U << lanes) - 1);
            const Spread& spread = spreads<lanes>[part];
            const auto loaded = std::bit_cast<__m256>(Simd<T>::load(packed, bits(spread.packed)));
            sums_[q] +=
                term(std::bit_cast<Register>(_mm256_permutevar8x32_ps(loaded, bits(spread.sources))), spread, q);
            packed += count_lanes(part);
        }
    }

    Register sums_[registers];
};
#endif

// One core has too few loads in flight to draw its share of the bandwidth unless it asks well ahead.
constexpr std::size_t prefetch_bytes = 4096, cache_line = 64;

template <class V>
void prefetch_slot(const V* values) {
    for (std::size_t byte = 0; byte < warp_size * sizeof(V); byte += cache_line) {
        __builtin_prefetch(reinterpret_cast<const char*>(values) + prefetch_bytes + byte);
    }
}

template <class V, class T>
__attribute__((flatten)) void multiply_diagonals(Slice slice, const Index* words, const V* values, const T* x,
                                                 Offset first_row, T* result) {
    LaneSums<V, T> sums;
    for (Offset slot = 0; slot < slice.slots(); ++slot) {
        const auto mask = static_cast<Mask>(words[2 * slot + 1]);
        if (!slice.borrows_values()) prefetch_slot(values);
        sums.add_products(mask, values, x, first_row + words[2 * slot]);
        values += count_lanes(mask);
    }
    sums.store(result);
}

// Only a GPU mirrors by default. This is the reference for its walk.
template <class V, class T>
void multiply_mirrored(Slice slice, const MirroredSlot* slots, const V* values, const T* x, Offset first_row,
                       T* result) {
    std::fill_n(result, warp_size, T{});
    for (const MirroredSlot slot : std::span(slots, slice.slots())) {
        for (int lane = 0; lane < warp_size; ++lane) {
            if (!has_lane(slot.mask, lane)) continue;
            const Offset at = (lane < slot.split() ? slot.low : slot.high) + lanes_below(slot.mask, lane);
            result[lane] += static_cast<T>(values[at]) * x[first_row + lane + slot.diagonal];
        }
    }
}

Offset entries_in(const Index* masks, int first, int last) {
    Offset count = 0;
    for (int slot = first; slot < last; ++slot) count += count_lanes(static_cast<Mask>(masks[slot]));
    return count;
}

// Calls eight(k) for runs of eight that cover 0 <= k < count, the last of them overlapping the one before.
template <class Eight>
void in_eights(Offset count, Eight eight) {
    for (Offset k = 0; k + 8 < count; k += 8) eight(k);
    eight(count - 8);
}

// Turns 16-bit codes into columns.
void decode(const PagedColumn* codes, Offset count, const Index* pages, Index* columns) {
#ifdef __AVX2__
    // The pages go in four registers; the codes follow them, so with this many the loads stay inside the slice. Three
    // bits of a page's number choose within each register, and two between them.
    if (count >= 2 * max_pages) {
        const auto* table = reinterpret_cast<const float*>(pages);
        const __m256 a = _mm256_loadu_ps(table), b = _mm256_loadu_ps(table + 8), c = _mm256_loadu_ps(table + 16),
                     d = _mm256_loadu_ps(table + 24);
        return in_eights(count, [&](Offset k) {
            __builtin_prefetch(codes + k + prefetch_bytes / sizeof(PagedColumn));
            const __m256i code = _mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(codes + k)));
            const auto from = [&](__m256 part) {
                return _mm256_permutevar8x32_ps(part, _mm256_srli_epi32(code, page_bits));
            };
            const __m256 odd = _mm256_castsi256_ps(_mm256_slli_epi32(code, 17)),
                         upper = _mm256_castsi256_ps(_mm256_slli_epi32(code, 16));
            const __m256 page = _mm256_blendv_ps(_mm256_blendv_ps(from(a), from(b), odd),
                                                 _mm256_blendv_ps(from(c), from(d), odd), upper);
            _mm256_storeu_si256(reinterpret_cast<__m256i*>(columns + k),
                                _mm256_add_epi32(code, _mm256_castps_si256(page)));
        });
    }
#endif
    for (Offset k = 0; k < count; ++k) columns[k] = pages[codes[k] >> page_bits] + codes[k];
}

// products[k] <- values[k] x[columns[k]]
template <class V, class T>
void multiply_entries(const V* values, const Index* columns, const T* x, Offset count, T* products) {
#if defined(__AVX2__) && defined(__FMA__)
    if constexpr (std::is_same_v<V, T> && !is_complex<T>) {
        if (count >= 8) {
            return in_eights(count, [&](Offset first) {
                __builtin_prefetch(values + first + prefetch_bytes / sizeof(V));
                for (Offset k = first; k < first + 8; k += Simd<T>::lanes) {
                    const auto product = load(values + k) * Simd<T>::gather(x, columns + k);
                    std::memcpy(products + k, &product, sizeof(product));
                }
            });
        }
    }
#endif
    for (Offset k = 0; k < count; ++k) products[k] = static_cast<T>(values[k]) * x[columns[k]];
}

// First the products of many slots in flat loops, which have no branch to mispredict; then they go to their lanes.
template <class V, class T>
__attribute__((flatten)) void multiply_indexed(Slice slice, const Index* words, const V* values, const T* x,
                                               T* result) {
    constexpr int batch = 32;
    alignas(cache_line) Index decoded[batch * warp_size];
    alignas(cache_line) T products[batch * warp_size];
    const Index* stored = words + slice.columns_begin();
    LaneSums<V, T> sums;
    Offset done = 0;
    for (int first = 0; first < slice.slots(); first += batch) {
        const int last = std::min(first + batch, slice.slots());
        const Offset count = entries_in(words, first, last);
        const bool paged = slice.kind() == SliceKind::paged;
        if (paged)
            decode(reinterpret_cast<const PagedColumn*>(stored) + done, count, words + slice.pages_begin(), decoded);
        const Index* columns = paged ? decoded : stored + done;
        int slot = first;
        Offset k = 0;
        for (; slot < last && static_cast<Mask>(words[slot]) == all_lanes; ++slot, k += warp_size) {
            prefetch_slot(values + done + k);
            if (!paged) prefetch_slot(columns + k);
            sums.add_gathered(values + done + k, columns + k, x);
        }
        multiply_entries(values + done + k, columns + k, x, count - k, products);
        done += count;

        for (const T* packed = products; slot < last; ++slot) {
            sums.add(static_cast<Mask>(words[slot]), packed);
            packed += count_lanes(static_cast<Mask>(words[slot]));
        }
    }
    sums.store(result);
}

// A paged slice meets each cache line of x many times, so a sample of its entries finds nearly all.
template <class V, class T>
__attribute__((always_inline)) inline void prefetch_operands(const SlicedView<V>& A, Slice slice, const T* x) {
    if (slice.kind() != SliceKind::paged) return;
    const Offset count = entries_in(A.pattern + slice.pattern(), 0, slice.slots());
    for (int at = 0; at < count; at += 8) __builtin_prefetch(x + A.column_of(slice, 0, at, 0));
}

}  // namespace

template <class V, class T>
void multiply_slices(const SlicedView<V>& A, Offset first, Offset count, const T* x, T* sums) {
    for (Offset s = first; s < first + count; ++s, sums += warp_size) {
        const Slice slice = A.mirroring[s];
        const V* values = A.values + slice.values;
        if (slice.kind() == SliceKind::diagonals) {
            multiply_diagonals(slice, A.pattern + slice.pattern(), values, x, s * warp_size, sums);
        } else if (slice.kind() == SliceKind::mirrored) {
            multiply_mirrored(slice, A.mirrors + slice.first_quad, values, x, s * warp_size, sums);
        } else {
            if (s + 1 < first + count) prefetch_operands(A, A.mirroring[s + 1], x);
            multiply_indexed(slice, A.pattern + slice.pattern(), values, x, sums);
        }
    }
}

#define INSTANTIATE(T) template void multiply_slices(const SlicedView<T>&, Offset, Offset, const T*, T*);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
