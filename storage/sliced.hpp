// Packed sliced ELL: the layout that makes products fast, by moving few bytes.
//
// A slice is 32 rows, one for each lane. It is a sequence of slots, each with a mask of the lanes that have an entry
// there. Entries lie slot by slot, and by lane within a slot, with no padding. What differs between slices is how an
// entry's column is stored; their words in the pattern array are
//
//   diagonals  (column - row, mask) for each slot; nothing for each entry
//   paged      a mask for each slot; up to 32 pages of 2,048 columns; 16 bits for each entry (5 page, 11 in the page)
//   plain      a mask for each slot; 32 bits for each entry
//
// Slices of diagonals point to one copy of identical patterns and of identical values, which then stay in cache. For
// products, one whose values are symmetric becomes `mirrored`, and has a MirroredSlot for each slot.
#pragma once

#include <halosolve/storage/bits.hpp>

namespace halosolve {

enum class SliceKind { diagonals, paged, plain, mirrored };

inline constexpr int page_bits = 11;
inline constexpr int max_pages = warp_size;
// Slot tables are padded with empty slots to a multiple of this, and patterns to 16 bytes, for wide loads.
inline constexpr int slot_group = 4;

// Whole words rather than bit-fields, which nvcc takes apart byte by byte.
struct alignas(16) Slice {
    static constexpr std::uint32_t borrowed_bit = 1U << 31;
    static constexpr int pattern_unit = 4;

    Offset values;             // where its values begin
    std::uint32_t first_quad;  // where its words begin, in units of four
    std::uint32_t shape;

    HALOSOLVE_HD static Slice of(SliceKind kind, int slots, int pages) {
        return {0, 0, static_cast<std::uint32_t>(static_cast<int>(kind) << 24 | pages << 16 | slots)};
    }
    HALOSOLVE_HD int slots() const { return static_cast<int>(shape & 0xFFFF); }
    HALOSOLVE_HD int pages() const { return static_cast<int>(shape >> 16 & 0xFF); }
    HALOSOLVE_HD SliceKind kind() const { return static_cast<SliceKind>(shape >> 24 & 3); }
    HALOSOLVE_HD bool borrows_values() const { return (shape & borrowed_bit) != 0; }  // from another slice
    HALOSOLVE_HD Offset pattern() const { return Offset{first_quad} * pattern_unit; }

    HALOSOLVE_HD int padded_slots() const { return (slots() + slot_group - 1) & -slot_group; }
    // These count words from the start of the slice's pattern.
    HALOSOLVE_HD int pages_begin() const { return padded_slots(); }
    HALOSOLVE_HD int columns_begin() const { return padded_slots() + pages(); }
};

// A diagonal below the main one has the values of its mirror image above, which earlier rows have just brought into
// cache. They lie in two runs, in neighbouring slices. Any other slot points to its own values twice.
struct alignas(16) MirroredSlot {
    Index diagonal;
    Mask mask;
    Index low, high;  // the slot's entry k is value low + k below lane split(), and high + k from there on

    HALOSOLVE_HD int split() const { return -diagonal & (warp_size - 1); }
};

// A page is stored as the number to add to an entry's whole 16 bits.
HALOSOLVE_HD Index page_shift(Index page, int number) { return (page - number) * (1 << page_bits); }
using PagedColumn [[gnu::may_alias]] = std::uint16_t;

template <class T>
struct SlicedView {
    const Slice* slices = nullptr;     // each with values of its own, which can be written
    const Slice* borrowing = nullptr;  // the same, but with identical values shared: for reading
    const Slice* mirroring = nullptr;  // the same again, but some are `mirrored`: for products
    const Index* pattern = nullptr;
    const MirroredSlot* mirrors = nullptr;  // a mirrored slice's begin at its first_quad
    T* values = nullptr;

    template <class Visit>
    HALOSOLVE_HD void for_row(Index row, Visit visit) const {
        const Slice slice = slices[row / warp_size];
        const int lane = row % warp_size;
        for (int slot = 0, k = 0, before = 0; slot < slice.slots(); ++slot) {
            const Mask mask = mask_of(slice, slot);
            const int at = before + lanes_below(mask, lane);
            before += count_lanes(mask);
            if (has_lane(mask, lane)) visit(k++, column_of(slice, slot, at, row), values[slice.values + at]);
        }
    }

    // A whole slice in the order of its storage, which suits a CPU: visit(lane, k, column, value).
    template <class Visit>
    void for_slice(Index number, Visit visit) const {
        const Slice slice = slices[number];
        const Index* words = pattern + slice.pattern();
        T* value = values + slice.values;
        if (slice.kind() != SliceKind::diagonals) {
            const bool paged = slice.kind() == SliceKind::paged;
            const Index *pages = words + slice.pages_begin(), *columns = words + slice.columns_begin();
            const auto* codes = reinterpret_cast<const PagedColumn*>(columns);
            for (int slot = 0, at = 0; slot < slice.slots(); ++slot) {
                for (auto mask = static_cast<Mask>(words[slot]); mask != 0; mask &= mask - 1, ++at)
                    visit(std::countr_zero(mask), slot, paged ? pages[codes[at] >> page_bits] + codes[at] : columns[at],
                          value[at]);
            }
            return;
        }
        Index k[warp_size]{};
        for (Offset slot = 0; slot < slice.slots(); ++slot) {
            const Index first_column = number * warp_size + words[2 * slot];
            auto mask = static_cast<Mask>(words[2 * slot + 1]);
            if (mask == all_lanes) {
                for (int lane = 0; lane < warp_size; ++lane) visit(lane, k[lane]++, first_column + lane, value[lane]);
                value += warp_size;
                continue;
            }
            for (; mask != 0; mask &= mask - 1) {
                const int lane = std::countr_zero(mask);
                visit(lane, k[lane]++, first_column + lane, *value++);
            }
        }
    }

    HALOSOLVE_HD Mask mask_of(Slice slice, int slot) const {
        return static_cast<Mask>(
            pattern[slice.pattern() + (slice.kind() == SliceKind::diagonals ? 2 * slot + 1 : slot)]);
    }

    // Of the slice's entry `at`, which lies in that slot and row.
    HALOSOLVE_HD Index column_of(Slice slice, int slot, int at, Index row) const {
        const Index* words = pattern + slice.pattern();
        if (slice.kind() == SliceKind::diagonals) return row + words[Offset{2} * slot];
        const Index* columns = words + slice.columns_begin();
        if (slice.kind() == SliceKind::plain) return columns[at];
        const int code = reinterpret_cast<const PagedColumn*>(columns)[at];
        return words[slice.pages_begin() + (code >> page_bits)] + code;
    }
};

}  // namespace halosolve
