// How an array is spread over ranks, as far as a kernel needs to know. Partition implements it.
#pragma once

#include <cstddef>
#include <cstring>

#include <halosolve/storage/types.hpp>

namespace halosolve {

// A sum of any type, with that type erased: add(earlier, later) replaces `later` by earlier + later.
struct SumType {
    std::size_t bytes;
    void (*add)(const void* earlier, void* later);

    template <class Sum>
    static SumType of() {
        return {sizeof(Sum), [](const void* earlier, void* later) {
                    Sum a, b;  // copied, since MPI's buffers need not be aligned for Sum
                    std::memcpy(&a, earlier, sizeof(Sum));
                    std::memcpy(&b, later, sizeof(Sum));
                    b = a + b;
                    std::memcpy(later, &b, sizeof(Sum));
                }};
    }
};

class Team {
public:
    virtual ~Team() = default;

    virtual int ranks() const = 0;
    // The global indices of this rank's elements: on the device, or if that is null, from first() up.
    virtual const GlobalIndex* indices() const = 0;
    virtual GlobalIndex first() const = 0;
    // Whether every rank holds the same elements in both. The answer is the same on every rank.
    virtual bool matches(const Team& other) const = 0;
    // Replaces each of `count` values by its sum over the ranks, in rank order. Collective.
    virtual void sum(void* values, int count, SumType type) const = 0;

    // Whether the ranks' kernels can hand each other their totals, with no part for the host.
    virtual bool sums_on_device() const = 0;
    // If so: queues the gathering of every rank's `bytes`, a multiple of 4 that fits a mailbox. They lie at the result,
    // rank after rank, until the next call. Collective.
    virtual const void* gather_on_device(const void* mine, std::size_t bytes) const = 0;
};

}  // namespace halosolve
