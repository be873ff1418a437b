// Finds arrays with identical bits among many, with a hash table.
#pragma once

#include <bit>

#include <halosolve/kernels/atomics.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/storage/buffer.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

using Word [[gnu::may_alias]] = std::uint32_t;

struct Words {
    const Word* data;
    Offset count;
};

// The table's cells, which are at most half full, then a hash for each item.
inline Offset twin_cells(Offset items) {
    return static_cast<Offset>(std::bit_ceil(2 * static_cast<std::uint64_t>(items)));
}
inline Offset twin_table_size(Offset items) { return twin_cells(items) + items; }

// A cell holds the top half of a hash and, below it, 1 + the lowest item with that hash. So the outcome does not depend
// on the order of arrival.
struct TwinTable {
    static constexpr std::uint64_t low_half = 0xFFFFFFFF;
    std::uint64_t* cells;
    std::uint64_t* tags;
    std::uint64_t last_cell;

    HALOSOLVE_HD void insert(Offset item, std::uint64_t hashed) const {
        const std::uint64_t tag = hashed & ~low_half, mine = tag | static_cast<std::uint64_t>(item + 1);
        tags[item] = tag;
        for (std::uint64_t at = tag >> 32;; ++at) {
            std::uint64_t& cell = cells[at & last_cell];
            std::uint64_t seen = atomic_read(cell);
            while (seen == 0 || ((seen & ~low_half) == tag && seen > mine)) {
                const std::uint64_t was = compare_and_swap(cell, seen, mine);
                seen = was == seen ? mine : was;
            }
            if ((seen & ~low_half) == tag) return;
        }
    }

    HALOSOLVE_HD Offset lowest_like(Offset item) const {
        std::uint64_t at = tags[item] >> 32;
        while ((cells[at & last_cell] & ~low_half) != tags[item]) ++at;
        return static_cast<Offset>(cells[at & last_cell] & low_half) - 1;
    }
};

template <class Items>
struct HashItem {
    Items items;
    TwinTable table;

    HALOSOLVE_HD void operator()(Offset item) const {
        const Words words = items.words_of(item);
        if (words.count == 0) return;
        const std::uint64_t sum = warp::sum(words.count, [&](Offset k) {
            const auto place = static_cast<std::uint32_t>(k) * 0x9E3779B9U;
            return std::uint64_t{(words.data[k] + place) ^ 0x85EBCA6BU} * (place | 1U);
        });
        warp::once([&] { table.insert(item, hash(sum)); });
    }
};

template <class Items, bool Counts>
struct LinkItem {
    Items items;
    TwinTable table;

    HALOSOLVE_HD std::conditional_t<Counts, Offset, void> operator()(Offset item) const {
        const Words mine = items.words_of(item);
        Offset twin = mine.count > 0 ? table.lowest_like(item) : item;
        if (twin != item) {  // equal hashes prove nothing
            const Words other = items.words_of(twin);
            const auto differs = [&](Offset k) { return mine.data[k] != other.data[k] ? 1 : 0; };
            if (other.count != mine.count || warp::sum(mine.count, differs) > 0) twin = item;
        }
        warp::once([&] { items.link(item, twin); });
        if constexpr (Counts) return twin != item ? 1 : 0;
    }
};

// Calls items.link(i, j) for each item i, where j is i or an earlier item whose items.words_of() are the same and not
// empty. With Counts it waits, and returns how many have such a twin.
template <bool Counts = false, class Items>
auto find_twins(Buffer<std::uint64_t>& memory, Offset count, const Items& items) {
    const Offset cells = twin_cells(count);
    const TwinTable table{memory.data(), memory.data() + cells, static_cast<std::uint64_t>(cells - 1)};
    memory.clear();
    for_each_warp(memory.stream(), count, HashItem<Items>{items, table});
    return for_each_warp(memory.stream(), count, LinkItem<Items, Counts>{items, table});
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
