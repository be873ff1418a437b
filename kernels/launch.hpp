// Runs a loop on either device, and sums what it returns in a fixed order. Every launcher is a Loop for this:
//
//   Sum                             the type of its result
//   f                               the user's functor
//   on_cpu(first, last, args...)    does those tasks
//   on_gpu(args...)                 does one thread's share, in a grid of any size
#pragma once

#include <algorithm>
#include <cstring>

#include <halosolve/kernels/functor.hpp>
#include <halosolve/kernels/profile.hpp>
#include <halosolve/storage/bits.hpp>
#include <halosolve/storage/error.hpp>
#include <halosolve/storage/team.hpp>

#ifdef __CUDACC__
#include <halosolve/kernels/launch_gpu.cuh>
#endif

// Promises that no iteration of the next loop reads what another writes.
#ifdef __clang__
#define HALOSOLVE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define HALOSOLVE_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

struct Shape {
    Offset tasks;     // what the CPU divides between its threads
    Offset elements;  // how much work they are in all
    Offset threads;   // how many GPU threads the loop can use
    Profile profile;
};

// A sum for each lane, stored word by word, so that a vector instruction finds the same member of several lanes.
template <class Sum>
class LaneSums {
public:
    LaneSums() {
        for (int lane = 0; lane < warp_size; ++lane) set(lane, Sum{});
    }
    Sum get(int lane) const {
        Sum sum;
        for (int w = 0; w < count; ++w) std::memcpy(reinterpret_cast<char*>(&sum) + w * size, &words_[w][lane], size);
        return sum;
    }
    void set(int lane, const Sum& sum) {
        for (int w = 0; w < count; ++w)
            std::memcpy(&words_[w][lane], reinterpret_cast<const char*>(&sum) + w * size, size);
    }

private:
    using Part = std::conditional_t<sizeof(Sum) % 8 == 0, std::uint64_t, Sum>;
    static constexpr int size = sizeof(Part), count = sizeof(Sum) / size;
    Part words_[count][warp_size];
};

// Σ term(i) over first <= i < last on the CPU, in 32 interleaved sums so that it vectorises. The calls are independent.
template <class Sum, class I, class Term>
inline __attribute__((always_inline)) Sum vectorized_sum(I first, I last, Term term) {
    Sum total{};
    if constexpr (is_nothing<Sum>) {
        HALOSOLVE_INDEPENDENT
        for (I i = first; i < last; ++i) term(i);
    } else {
        if (last - first >= 2 * warp_size) {
            LaneSums<Sum> lanes;
            for (; first + warp_size <= last; first += warp_size) {
                HALOSOLVE_INDEPENDENT
                for (int lane = 0; lane < warp_size; ++lane) lanes.set(lane, lanes.get(lane) + term(first + lane));
            }
            for (int lane = 0; lane < warp_size; ++lane) total = total + lanes.get(lane);
        }
        for (; first < last; ++first) total = total + term(first);
    }
    return total;
}

// By value, so that the compiler knows that no store changes the functor.
template <class Loop, class... Args>
__attribute__((noinline, flatten)) typename Loop::Sum run_tasks(Loop loop, Offset first, Offset last, Args... args) {
    return loop.on_cpu(first, last, args...);
}

// The chunks depend on the size alone, so the sum does not depend on the number of threads.
template <class Loop, class... Args>
void launch_on_cpu(const Stream& stream, const Shape& shape, Loop loop, typename Loop::Sum* mailbox, Args... args) {
    using Sum = typename Loop::Sum;
    constexpr Offset max_chunks = 1024;
    static_assert(max_chunks * sizeof(Sum) <= Workspace::partial_bytes);
    if (!initialize(loop.f)) {
        if (mailbox) *mailbox = Sum{};
        return;
    }
    const Offset chunks =
        std::max<Offset>(1, std::min({shape.elements / shape.profile.grain, shape.tasks, max_chunks}));
    auto* partials = static_cast<Sum*>(stream.workspace().partials);
    const auto run_chunk = [&](Offset chunk) {
        const Sum sum = run_tasks(loop, shape.tasks * chunk / chunks, shape.tasks * (chunk + 1) / chunks, args...);
        if constexpr (!is_nothing<Sum>) partials[chunk] = sum;  // a loop with no sum may use the workspace itself
    };
    if (const int threads = stream.device().units; threads > 1 && chunks > 1) {
#pragma omp parallel for schedule(static) num_threads(threads)
        for (Offset chunk = 0; chunk < chunks; ++chunk) run_chunk(chunk);
    } else {
        for (Offset chunk = 0; chunk < chunks; ++chunk) run_chunk(chunk);
    }
    Sum total = partials[0];
    for (Offset chunk = 1; chunk < chunks; ++chunk) total = total + partials[chunk];
    deliver(loop.f, total, mailbox);
}

// Queues the loop. Its total goes to `mailbox`, or if that is null to the functor's finish().
template <class Loop, class... Args>
void launch(const Stream& stream, const Shape& shape, const Loop& loop, typename Loop::Sum* mailbox, Args... args) {
    if (is_nothing<typename Loop::Sum> && shape.tasks == 0) return;
    if (!stream.on_gpu()) return launch_on_cpu(stream, shape, loop, mailbox, args...);
#ifdef __CUDACC__
    launch_on_gpu(stream, shape.threads, shape.profile, loop, mailbox, args...);
#else
    throw Error(Cause::input, "this functor cannot run on a GPU, since nvcc did not compile it");
#endif
}

template <class F, class Total>
struct FinishLoop {
    using Sum = Nothing;
    F f;
    Total total;
    const Total* parts;
    int count;

    HALOSOLVE_HD Nothing on_cpu(Offset /*first*/, Offset /*last*/) {
        for (int k = 0; k < count; ++k) total = total + parts[k];
        f.finish(total);
        return {};
    }
#ifdef __CUDACC__
    __device__ Nothing on_gpu() { return threadIdx.x == 0 ? on_cpu(0, 1) : Nothing{}; }
#endif
};

// Queues the functor's init() and finish(total + Σ parts), where the parts are on the device.
template <class F, class Total>
void finish_on_device(const Stream& stream, const F& f, const Total& total, const Total* parts = nullptr,
                      int count = 0) {
    launch(stream, {1, 1, 1, {}}, FinishLoop<F, Total>{f, total, parts, count}, nullptr);
}

// Takes a launcher's sum where the functor wants it; see functor.hpp. queue(mailbox) queues `launches` loops, which
// leave their totals in mailbox[0], mailbox[1] and so on. It is given null only on one rank, and must then queue one.
// All ranks have the same number of launches.
template <class Sum, class F, class Queue>
auto sum_launches(const Stream& stream, const Team* team, const F& f, int launches, Queue queue) {
    if constexpr (is_nothing<Sum>) {
        queue(static_cast<Sum*>(nullptr));
    } else {
        static_assert(2 * sizeof(Sum) <= Workspace::mailbox_bytes);
        const bool alone = team == nullptr || team->ranks() == 1;
        if constexpr (Finishes<F, Sum>) {
            if (alone) return queue(static_cast<Sum*>(nullptr));
            if (sizeof(Sum) % 4 == 0 && team->sums_on_device()) {
                auto* mine = static_cast<Sum*>(stream.workspace().totals);
                queue(mine);
                const auto* all = static_cast<const Sum*>(team->gather_on_device(mine, launches * sizeof(Sum)));
                return finish_on_device(stream, f, Sum{}, all, launches * team->ranks());
            }
        }
        auto* mailbox = static_cast<Sum*>(stream.workspace().mailbox);
        queue(mailbox);
        stream.wait_for_ring();
        Sum total = mailbox[0];
        for (int i = 1; i < launches; ++i) total = total + mailbox[i];
        if (!alone) team->sum(&total, 1, SumType::of<Sum>());
        if constexpr (Finishes<F, Sum>) {
            finish_on_device(stream, f, total);
        } else {
            return total;
        }
    }
}

// One loop, and its sum.
template <class Loop, class... Args>
auto launch_and_sum(const Stream& stream, const Team* team, const Shape& shape, const Loop& loop, Args... args) {
    using Sum = typename Loop::Sum;
    return sum_launches<Sum>(stream, team, loop.f, 1,
                             [&](Sum* mailbox) { launch(stream, shape, loop, mailbox, args...); });
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
