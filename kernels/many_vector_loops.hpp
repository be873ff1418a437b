// The kernels over a group of vectors.
#pragma once

#include <halosolve/kernels/for_each.hpp>
#include <halosolve/kernels/updates.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

// Up to Capacity vectors of one size and stride. The places left over repeat the last.
template <class T, int Capacity>
struct Group {
    const T* x[Capacity];
    int count;
    Offset size, stride;
};

// The CPU works on this many rows at a time, so that y stays in the first-level cache.
inline constexpr Offset cached_rows = 1024;

// Calls f(stride), as a constant if it is 1, so that f's loop vectorises.
template <class F>
void with_stride(Offset stride, F f) {
    stride == 1 ? f(std::integral_constant<Offset, 1>{}) : f(stride);
}

// y <- alpha Σ aⱼ xⱼ + beta y, as a Loop (see launch.hpp) whose tasks are rows. A GPU thread takes rows that are a
// block's width apart, so that loads coalesce at any alignment, and has several vectors' loads in flight at once.
template <class T>
struct MultiplesLoop {
    using Sum = Nothing;
    static constexpr int capacity = 64, rows = sizeof(T) < 8 ? 4 : 2;

    Nothing f;
    Group<T, capacity> group;
    Coefficient<T> alpha, beta;
    T* y;
    Offset y_stride;
    // The aⱼ are in `given`, unless one of the pointers says where they are on the device.
    const T* own;
    const Wide<T>* wide;
    Offset a_stride;
    T given[capacity];

    HALOSOLVE_HD T weight(int j) const {
        if (own) return own[j * a_stride];
        if (wide) return static_cast<T>(wide[j * a_stride]);
        return given[j];
    }
    HALOSOLVE_HD static T blend(T a, T sum, T b, T old) {
        return functors::unless_zero(a, sum) + functors::unless_zero(b, old);
    }

    Nothing on_cpu(Offset first, Offset last) const {
        const T a = alpha.read(), b = beta.read();
        for (; first < last; first += cached_rows) {
            const Offset n = lesser(cached_rows, last - first);
            T sum[cached_rows];
            std::fill_n(sum, n, T{});
            // Several vectors at once, since one stream of loads does not draw a core's share of the bandwidth.
            const auto take = [&]<int... K>(int j, std::integer_sequence<int, K...> /*which*/) {
                const T w[] = {weight(j + K)...}, *x[] = {group.x[j + K] + first * group.stride...};
                with_stride(group.stride, [&](auto stride) {
                    for (Offset i = 0; i < n; ++i) sum[i] = (sum[i] + ... + (w[K] * x[K][i * stride]));
                });
            };
            int j = 0;
            for (; j + 4 <= group.count; j += 4) take(j, std::make_integer_sequence<int, 4>{});
            for (; j < group.count; ++j) take(j, std::make_integer_sequence<int, 1>{});
            T* part = y + first * y_stride;
            with_stride(y_stride, [&](auto stride) {
                for (Offset i = 0; i < n; ++i) part[i * stride] = blend(a, sum[i], b, part[i * stride]);
            });
        }
        return {};
    }

#ifdef __CUDACC__
    __device__ __forceinline__ Nothing on_gpu() const {
        __shared__ T weights[capacity];
        for (int j = threadIdx.x; j < group.count; j += blockDim.x) weights[j] = weight(j);
        __syncthreads();
        const T a = alpha.read(), b = beta.read();
        const Offset tile = blockDim.x * rows;
        for (Offset first = blockIdx.x * tile + threadIdx.x; first < group.size; first += gridDim.x * tile) {
            Offset at[rows];
            T sum[rows]{}, old[rows]{};
#pragma unroll
            for (int r = 0; r < rows; ++r) {
                const Offset i = first + r * blockDim.x;
                at[r] = lesser(i, group.size - 1) * group.stride;
                if (i < group.size && b != T{}) old[r] = y[i * y_stride];
            }
#pragma unroll 4
            for (int j = 0; j < group.count; ++j) {
#pragma unroll
                for (int r = 0; r < rows; ++r) sum[r] += weights[j] * group.x[j][at[r]];
            }
#pragma unroll
            for (int r = 0; r < rows; ++r) {
                const Offset i = first + r * blockDim.x;
                if (i < group.size) y[i * y_stride] = blend(a, sum[r], b, old[r]);
            }
        }
        return {};
    }
#endif
};

// <xⱼ, yₖ> over a chunk of the rows, for a few j: a warp's task. Neighbouring warps take the same chunk, so the yₖ come
// from cache, and any number of vectors costs no more registers.
template <class T, int Ys>
struct ChunkDots {
    static constexpr int capacity = 64, few = is_complex<T> ? 2 : 4;
    using Sum = Sums<Wide<T>, few * Ys>;

    Group<T, capacity> group;
    const T* y[Ys];
    Offset y_stride;
    bool conjugated;  // if not, Σ x y is found as conj(Σ conj(x) conj(y))
    Offset chunks = 0, chunk_rows = 0;
    Wide<T>* partials = nullptr;  // for each dot, a sum for each chunk

    HALOSOLVE_HD int tasks_in_chunk() const { return (group.count + few - 1) / few; }

    template <bool Unit>
    HALOSOLVE_HD Sum sum(int first, Offset top) const {
        const Offset x_step = Unit ? 1 : group.stride, y_step = Unit ? 1 : y_stride;
        const T* x[few];
        for (int j = 0; j < few; ++j) x[j] = group.x[first + j] + top * x_step;
        return warp::long_sum(lesser(chunk_rows, group.size - top), [&](Offset i) {
            Sum terms{};
            for (int k = 0; k < Ys; ++k) {
                const Wide<T> given = widen(y[k][(top + i) * y_step]), right = conjugated ? given : conjugate(given);
                for (int j = 0; j < few; ++j) terms[j * Ys + k] = conjugate(widen(x[j][i * x_step])) * right;
            }
            return terms;
        });
    }

    HALOSOLVE_HD void operator()(Offset task) const {
        const int first = static_cast<int>(task % tasks_in_chunk()) * few;
        const Offset chunk = task / tasks_in_chunk(), top = chunk * chunk_rows;
        const Sum sums = group.stride == 1 && y_stride == 1 ? sum<true>(first, top) : sum<false>(first, top);
        warp::once([&] {
            for (int k = 0; k < few * Ys; ++k) partials[(first * Ys + k) * chunks + chunk] = sums[k];
        });
    }
};

// Adds up a dot's chunks. It goes to `wide` as it is, or else v <- alpha dot + beta v.
template <class T>
struct JoinDots {
    Wide<T>* wide = nullptr;
    T* v = nullptr;
    Offset stride = 1;
    Coefficient<T> alpha{}, beta{};
    bool conjugated = true;
    const Wide<T>* partials = nullptr;
    Offset chunks = 0;

    HALOSOLVE_HD void operator()(Offset j) const {
        const Wide<T> dot = warp::sum(chunks, [&](Offset chunk) { return partials[j * chunks + chunk]; });
        warp::once([&] {
            if (wide) {
                wide[j * stride] = dot;
            } else {
                const T oriented = static_cast<T>(conjugated ? dot : conjugate(dot));
                v[j * stride] = MultiplesLoop<T>::blend(alpha.read(), oriented, beta.read(), v[j * stride]);
            }
        });
    }
};

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
