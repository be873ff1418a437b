// The launcher for vector updates and reductions.
#pragma once

#include <halosolve/kernels/launch.hpp>
#include <halosolve/kernels/operand.hpp>
#include <halosolve/kernels/streaming.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

// Count packs of N elements of one operand, between their load and their store.
template <class Access, int Count, int N>
struct Held {
    Access access;
    Pack<typename Access::Value, N> pack[Count]{};

    HALOSOLVE_HD typename Access::Argument at(int p, int k) { return pack[p].item[k]; }
};

// A functor that stores through pointers of its own says so, and neighbouring threads then take neighbouring elements.
template <class F>
concept Scatters = F::scatters;

// A functor can ask a GPU to go from the last element to the first, and so begin with what the kernel before it left in
// cache.
template <class F>
concept Backwards = F::backwards;

template <class F, class... Access>
struct ElementLoop {
    using Sum = SumOf<F, typename Access::Argument...>;

    // A GPU thread takes `depth` packs of up to 16 bytes from each operand at a time, all loaded before any is used.
    static constexpr int widest = static_cast<int>(std::max({Access::bytes..., std::size_t{4}}));
    static constexpr bool packs = ((16 % sizeof(typename Access::Value) == 0) && ...) && !Scatters<F>;
    static constexpr int width = packs ? 16 / widest : 1;
    static constexpr int arrays = ((Access::bytes > 0 ? 1 : 0) + ...);
    static constexpr int depth = Scatters<F>                       ? 48 / lesser(widest, 16)
                                 : arrays == 1 && !is_nothing<Sum> ? 4
                                 : arrays <= 3                     ? 2
                                                                   : 1;

    F f;
    Offset size;
    bool unit, aligned;

    template <bool Unit, class... H>
    HALOSOLVE_HD Sum one(Offset i, H... held) {
        (held.access.template load<Unit>(i, held.pack[0]), ...);
        const Sum sum = call(f, held.at(0, 0)...);
        (held.access.template store<Unit>(i, held.pack[0]), ...);
        return sum;
    }

    Sum contiguous(Offset first, Offset last, Access... access) {
        return vectorized_sum<Sum>(first, last, [&](Offset i) { return one<true>(i, Held<Access, 1, 1>{access}...); });
    }

    // The outputs of a long update pass through tiles; a short one is a single pass.
    template <class... T>
    void through_tiles(Offset first, Offset last, T&&... tile) {
        const bool streaming = size * widest >= streaming_from_bytes;
        for (Offset end = 0; first < last; first = end) {
            end = streaming ? lesser(last, round_up(first + 1, streaming_tile)) : last;
            contiguous(first, end, tile.open(first, streaming)...);
            if (streaming) (tile.close(first, end), ...);
        }
        if (streaming) finish_streaming();
    }

    Sum on_cpu(Offset first, Offset last, Access... access) {
        if (unit) {
            if constexpr (is_nothing<Sum> && (Tile<Access>::streams || ...)) {
                through_tiles(first, last, Tile<Access>{access}...);
                return {};
            } else {
                return contiguous(first, last, access...);
            }
        }
        Sum sum{};
        for (Offset i = first; i < last; ++i) sum = sum + one<false>(i, Held<Access, 1, 1>{access}...);
        return sum;
    }

#ifdef __CUDACC__
    template <class... H>
    __device__ __forceinline__ void whole_tile(Offset first, int step, Sum& sum, H... held) {
#pragma unroll
        for (int p = 0; p < depth; ++p) (held.access.template load<true>(first + p * step, held.pack[p]), ...);
#pragma unroll
        for (int p = 0; p < depth; ++p) {
#pragma unroll
            for (int k = 0; k < width; ++k) sum = sum + call(f, held.at(p, k)...);
            (held.access.template store<true>(first + p * step, held.pack[p]), ...);
        }
    }

    // The same elements in the same order, one at a time, so that a sum does not depend on alignment.
    template <class... H>
    __device__ __forceinline__ void any_tile(Offset first, int step, Sum& sum, H... held) {
#pragma unroll
        for (int e = 0; e < depth * width; ++e) {
            const Offset i = first + e / width * step + e % width;
            if (i < size) (held.access.template load<false>(i, held.pack[e]), ...);
        }
#pragma unroll
        for (int e = 0; e < depth * width; ++e) {
            const Offset i = first + e / width * step + e % width;
            if (i >= size) break;
            sum = sum + call(f, held.at(e, 0)...);
            (held.access.template store<false>(i, held.pack[e]), ...);
        }
    }

    __device__ __forceinline__ Sum on_gpu(Access... access) {
        const int step = blockDim.x * width, tile = step * depth;
        Sum sum{};
        const Offset last_tile = Backwards<F> ? round_up(size, tile) - tile : 0;
        for (Offset done = Offset{blockIdx.x} * tile; done < size; done += Offset{gridDim.x} * tile) {
            const Offset start = Backwards<F> ? last_tile - done : done;
            const Offset first = start + threadIdx.x * width;
            if (unit && aligned && start + tile <= size) {
                whole_tile(first, step, sum, Held<Access, depth, width>{access}...);
            } else {
                any_tile(first, step, sum, Held<Access, depth * width, 1>{access}...);
            }
        }
        return sum;
    }
#endif
};

// Checks the operands, and returns a queue(mailbox) that runs f over them; see sum_launches().
template <class F, class Lead, class... Rest>
auto element_queue(Family family, const F& f, const Operand<Lead>& lead, const Operand<Rest>&... rest) {
    using Loop = ElementLoop<F, Lead, Rest...>;
    check_operands({lead.footprint(), rest.footprint()...});
    const Offset n = lead.extent.size();
    Shape shape{n, n, ceil_div(n, Loop::width * Loop::depth),
                launch_profile(lead.extent.stream(), family, scalar_kind<typename Lead::Value>, n)};
    // Blocks that store advance unevenly, and many short ones leave less of a tail.
    if (Scatters<F>) shape.profile.waves = 16;
    const Loop loop{f, n, (lead.access.unit() && ... && rest.access.unit()),
                    (lead.access.aligned(Loop::width) && ... && rest.access.aligned(Loop::width))};
    return [shape, loop, &lead, &rest...](typename Loop::Sum* mailbox) {
        launch(lead.extent.stream(), shape, loop, mailbox, lead.access, rest.access...);
    };
}

// Calls f with the i-th element of each operand, for every i: elementwise(Axpy{a}, in(x), inout(y)). All operands are
// loaded before any is stored, so an input may also be an output. What f returns is summed, over all ranks where the
// operands are distributed; see functor.hpp.
template <class F, class Lead, class... Rest>
auto elementwise(const F& f, const Operand<Lead>& lead, const Operand<Rest>&... rest) {
    using Sum = typename ElementLoop<F, Lead, Rest...>::Sum;
    const Family family = is_nothing<Sum> ? Family::update : Family::reduction;
    return sum_launches<Sum>(lead.extent.stream(), lead.extent.team(), f, 1, element_queue(family, f, lead, rest...));
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
