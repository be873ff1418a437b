// The two Loops (see launch.hpp) over a group of vectors. Their tasks are rows. A GPU thread takes rows that are a
// block's width apart, so that loads coalesce at any alignment, and has several vectors' loads in flight at once.
#pragma once

#include <halosolve/kernels/launch.hpp>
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

// y <- alpha Σ aⱼ xⱼ + beta y
template <class T>
struct MultiplesLoop {
    using Sum = Nothing;
    static constexpr int capacity = 64, rows = 16 / sizeof(T);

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
            for (int j = 0; j < group.count; ++j) {
                const T w = weight(j), *x = group.x[j] + first * group.stride;
                with_stride(group.stride, [&](auto stride) {
                    for (Offset i = 0; i < n; ++i) sum[i] += w * x[i * stride];
                });
            }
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
#pragma unroll 8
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

// Where a group's dots go: to `wide` as they are, or else v <- alpha dots + beta v.
template <class T>
struct DotsTarget {
    Wide<T>* wide = nullptr;
    T* v = nullptr;
    Offset stride = 1;
    Coefficient<T> alpha{}, beta{};
    bool conjugated = true;  // if not, Σ x y is found as conj(Σ conj(x) conj(y))
    int count = 0;

    HALOSOLVE_HD Wide<T> oriented(Wide<T> z) const { return conjugated ? z : conjugate(z); }

    template <int Capacity>
    HALOSOLVE_HD void finish(Sums<Wide<T>, Capacity> dots) const {
        const T a = alpha.read(), b = beta.read();
        for (int j = 0; j < count; ++j) {
            if (wide) {
                wide[j * stride] = dots[j];
            } else {
                v[j * stride] = MultiplesLoop<T>::blend(a, static_cast<T>(oriented(dots[j])), b, v[j * stride]);
            }
        }
    }
};

// <xⱼ, y> for each j
template <class T, int Capacity>
struct DotsLoop {
    using Sum = Sums<Wide<T>, Capacity>;
    // A thread loads 128 bytes of the xⱼ before it uses any.
    static constexpr int batch = lesser(Capacity, 8), rows = 128 / batch / sizeof(T);

    DotsTarget<T> f;
    Group<T, Capacity> group;
    const T* y;
    Offset y_stride;

    Sum on_cpu(Offset first, Offset last) const {
        Sum sum{};
        for (; first < last; first += cached_rows) {
            const Offset n = lesser(cached_rows, last - first);
            Wide<T> part[cached_rows];
            with_stride(y_stride, [&](auto stride) {
                for (Offset i = 0; i < n; ++i) part[i] = f.oriented(widen(y[(first + i) * stride]));
            });
            for (int j = 0; j < group.count; ++j) {
                const T* x = group.x[j] + first * group.stride;
                with_stride(group.stride, [&](auto stride) {
                    sum[j] += vectorized_sum<Wide<T>>(
                        Offset{0}, n, [&](Offset i) { return conjugate(widen(x[i * stride])) * part[i]; });
                });
            }
        }
        return sum;
    }

#ifdef __CUDACC__
    // Adds Rows rows' terms. No load is conditional: the last batch may repeat a vector, which the cache then serves.
    template <int Rows>
    __device__ __forceinline__ void add_rows(Offset first, Sum& sum) const {
        T part[Rows];
#pragma unroll
        for (int r = 0; r < Rows; ++r) part[r] = y[(first + r * blockDim.x) * y_stride];
#pragma unroll
        for (int j = 0; j < Capacity; j += batch) {
            if (j >= group.count) break;
            T held[batch * Rows];
#pragma unroll
            for (int e = 0; e < batch * Rows; ++e) {
                held[e] = group.x[j + e / Rows][(first + e % Rows * blockDim.x) * group.stride];
            }
#pragma unroll
            for (int e = 0; e < batch * Rows; ++e) {
                sum[j + e / Rows] += conjugate(widen(held[e])) * f.oriented(widen(part[e % Rows]));
            }
        }
    }

    __device__ __forceinline__ Sum on_gpu() const {
        Sum sum{};
        const Offset tile = blockDim.x * rows;
        Offset first = blockIdx.x * tile + threadIdx.x;
        for (; first + tile - blockDim.x < group.size; first += gridDim.x * tile) add_rows<rows>(first, sum);
        if constexpr (rows > 1) {
#pragma unroll 1
            for (; first < group.size; first += blockDim.x) add_rows<1>(first, sum);
        }
        return sum;
    }
#endif
};

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
