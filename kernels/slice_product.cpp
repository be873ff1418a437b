#include <algorithm>
#include <array>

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
// How to load four lanes with a given mask: which lanes are on, which packed elements exist, and where those go.
struct alignas(32) Quad {
    std::int64_t lanes[4], packed[4];
    std::int32_t spread[8];
};

constexpr std::array<Quad, 16> quads = [] {
    std::array<Quad, 16> table{};
    for (unsigned mask = 0; mask < table.size(); ++mask) {
        for (std::size_t lane = 0, k = 0; lane < 4; ++lane) {
            const bool on = (mask >> lane & 1) != 0;
            const auto source = static_cast<std::int32_t>(on ? k++ : 3);  // with a lane off, element 3 loads as zero
            table[mask].lanes[lane] = on ? -1 : 0;
            table[mask].packed[source] |= on ? -1 : 0;
            table[mask].spread[2 * lane] = 2 * source;
            table[mask].spread[2 * lane + 1] = 2 * source + 1;
        }
    }
    return table;
}();

// The same in registers, and without a branch for each lane. A compiler cannot vectorise the spreading of a mask.
template <>
class LaneSums<double, double> {
public:
    void add_products(Mask mask, const double* packed, const double* x, Offset first) {
        if (mask == all_lanes) {
            for (Offset q = 0; q < 8; ++q)
                sums_[q] += _mm256_loadu_pd(packed + 4 * q) * _mm256_loadu_pd(x + first + 4 * q);
            return;
        }
        add_spread(mask, packed, [&](__m256d values, const Quad& quad, Offset q) {
            return values * _mm256_maskload_pd(x + first + 4 * q, bits(quad.lanes));
        });
    }
    void add(Mask mask, const double* packed) {
        if (mask == all_lanes) {
            for (Offset q = 0; q < 8; ++q) sums_[q] += _mm256_loadu_pd(packed + 4 * q);
            return;
        }
        add_spread(mask, packed, [](__m256d values, const Quad& /*quad*/, Offset /*q*/) { return values; });
    }
    void store(double* to) const {
        for (Offset q = 0; q < 8; ++q) _mm256_storeu_pd(to + 4 * q, sums_[q]);
    }

private:
    static __m256i bits(const void* from) { return _mm256_load_si256(static_cast<const __m256i*>(from)); }

    template <class Term>
    void add_spread(Mask mask, const double* packed, Term term) {
#pragma GCC unroll 8
        for (Offset q = 0; q < 8; ++q, mask >>= 4) {
            const Quad& quad = quads[mask & 15];
            const __m256 loaded = _mm256_castpd_ps(_mm256_maskload_pd(packed, bits(quad.packed)));
            sums_[q] += term(_mm256_castps_pd(_mm256_permutevar8x32_ps(loaded, bits(quad.spread))), quad, q);
            packed += count_lanes(mask & 15);
        }
    }

    __m256d sums_[8]{};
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

// Where entries' columns come from: 32-bit indices as they are, or 16-bit codes through the slice's pages.
struct PlainColumns {
    const Index* at;
    Offset operator[](Offset k) const { return at[k]; }
};

struct PagedColumns {
    const PagedColumn* at;
    const Index* pages;

    Offset operator[](Offset k) const {
        const Offset code = at[k];
        return pages[code >> page_bits] + code;
    }
};

// First the products of many slots in one flat loop, which has no branch to mispredict; then they go to their lanes.
template <class V, class T, class Columns>
__attribute__((flatten)) void multiply_indexed(Slice slice, const Index* masks, const V* values, Columns columns,
                                               const T* x, T* result) {
    constexpr int batch = 32;
    T products[batch * warp_size];
    LaneSums<V, T> sums;
    for (int first = 0; first < slice.slots(); first += batch) {
        const int last = std::min(first + batch, slice.slots());
        Offset left = 0;
        for (int slot = first; slot < last; ++slot) left += count_lanes(static_cast<Mask>(masks[slot]));
        T* next = products;
        const auto multiply = [&](Offset count) {
            for (Offset k = 0; k < count; ++k) next[k] = static_cast<T>(values[k]) * x[columns[k]];
            next += count;
            values += count;
            columns.at += count;
        };
        for (; left >= 8; left -= 8) {
            __builtin_prefetch(values + prefetch_bytes / sizeof(V));
            __builtin_prefetch(columns.at + prefetch_bytes / sizeof(V));
            multiply(8);
        }
        multiply(left);

        const T* packed = products;
        for (int slot = first; slot < last; ++slot) {
            sums.add(static_cast<Mask>(masks[slot]), packed);
            packed += count_lanes(static_cast<Mask>(masks[slot]));
        }
    }
    sums.store(result);
}

}  // namespace

template <class V, class T>
void multiply_slices(const SlicedView<V>& A, Offset first, Offset count, const T* x, T* sums) {
    for (Offset s = first; s < first + count; ++s, sums += warp_size) {
        const Slice slice = A.borrowing[s];
        const Index* words = A.pattern + slice.pattern();
        const V* values = A.values + slice.values;
        if (slice.kind() == SliceKind::diagonals) {
            multiply_diagonals(slice, words, values, x, s * warp_size, sums);
            continue;
        }
        const Index* columns = words + slice.columns_begin();
        if (slice.kind() == SliceKind::paged) {
            const PagedColumns paged{reinterpret_cast<const PagedColumn*>(columns), words + slice.pages_begin()};
            multiply_indexed(slice, words, values, paged, x, sums);
        } else {
            multiply_indexed(slice, words, values, PlainColumns{columns}, x, sums);
        }
    }
}

#define INSTANTIATE(T) template void multiply_slices(const SlicedView<T>&, Offset, Offset, const T*, T*);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
