#include <utility>

#include <halosolve/kernels/for_each.hpp>
#include <halosolve/kernels/primitives.hpp>
#include <halosolve/kernels/slice_mirrors.hpp>
#include <halosolve/kernels/twins.hpp>

namespace halosolve {
namespace {

HALOSOLVE_HD int slots_of_diagonals(Slice slice) {
    return slice.kind() == SliceKind::diagonals ? slice.padded_slots() : 0;
}

// A diagonal is followed by its mirror image, so that the two reads of a value come close in time.
HALOSOLVE_HD Offset paired_place(Slice slice, Offset slot) {
    const int slots = slice.slots();
    return slot >= slots ? slot : 2 * slot < slots ? 2 * slot : 2 * (slots - slot) - 1;
}

struct CountSlots {
    const Slice* slices;
    Offset* counts;
    HALOSOLVE_HD Offset operator()(Offset s) const { return counts[s] = slots_of_diagonals(slices[s]); }
};

struct FillMirrors {
    const Slice* slices;
    const Index* words;
    Offset slice_count, value_count;
    const Offset* starts;
    MirroredSlot* mirrors;

    // The lanes of a slot, and where its values begin.
    struct Run {
        Mask mask = 0;
        Offset first = 0;
    };

    // Searches from the last slot, since the diagonal is an upper one.
    HALOSOLVE_HD Run upper_run(Offset s, Index diagonal) const {
        if (s < 0) return {};
        Offset first = s + 1 < slice_count ? slices[s + 1].values : value_count;
        const Index* table = words + slices[s].pattern();
        for (Offset slot = slots_of_diagonals(slices[s]); slot-- > 0;) {
            const auto mask = static_cast<Mask>(table[2 * slot + 1]);
            first -= count_lanes(mask);
            if (table[2 * slot] == diagonal) return {mask, first};
        }
        return {};
    }

    HALOSOLVE_HD MirroredSlot mirror(Offset s, Offset slot) const {
        const Index* table = words + slices[s].pattern();
        Index own = 0;
        for (Offset before = 0; before < slot; ++before) own += count_lanes(static_cast<Mask>(table[2 * before + 1]));
        const MirroredSlot plain{table[2 * slot], static_cast<Mask>(table[2 * slot + 1]), own, own};
        if (plain.diagonal >= 0) return plain;

        // The first `split` lanes mirror the last rows of one slice, and the others the first rows of the next.
        const int split = plain.split();
        const Offset next = s + plain.diagonal / warp_size;
        const Run high = upper_run(next, -plain.diagonal),
                  low = split > 0 ? upper_run(next - 1, -plain.diagonal) : high;
        const Mask low_lanes = split > 0 ? low.mask >> (warp_size - split) : 0;
        if ((low_lanes | high.mask << split) != plain.mask) return plain;

        const Offset first = low.first + count_lanes(low.mask) - count_lanes(low_lanes) - slices[s].values;
        const Offset second = high.first - count_lanes(low_lanes) - slices[s].values;
        const Offset from = low_lanes != 0 ? first : second, to = low_lanes != plain.mask ? second : first;
        if (from < -max_local_size) return plain;
        return {plain.diagonal, plain.mask, static_cast<Index>(from), static_cast<Index>(to)};
    }

    // Returns how many slots read elsewhere.
    HALOSOLVE_HD Offset operator()(Offset s) const {
        return warp::sum(slots_of_diagonals(slices[s]), [&](Offset slot) {
            const MirroredSlot made = mirrors[starts[s] + paired_place(slices[s], slot)] = mirror(s, slot);
            return made.low < 0 ? 1 : 0;
        });
    }
};

// See find_twins().
struct ShareMirrors {
    const Offset* starts;
    const MirroredSlot* mirrors;
    std::uint32_t* first_mirror;

    HALOSOLVE_HD Words words_of(Offset s) const {
        return {reinterpret_cast<const Word*>(mirrors + starts[s]),
                (starts[s + 1] - starts[s]) * Offset{sizeof(MirroredSlot) / sizeof(Word)}};
    }
    HALOSOLVE_HD void link(Offset s, Offset twin) const { first_mirror[s] = static_cast<std::uint32_t>(starts[twin]); }
};

// Counts the slices that it looks at, and those that it mirrors. Bits is an unsigned integer, and a value is Parts of
// them.
template <class Bits, int Parts>
struct ChooseHeader {
    const Slice* borrowing;
    const std::uint32_t* first_mirror;
    const MirroredSlot* mirrors;
    const void* values;
    Slice* headers;

    HALOSOLVE_HD bool is_symmetric(Slice slice, const MirroredSlot* slots) const {
        using Part [[gnu::may_alias]] = Bits;
        const Part* all = static_cast<const Part*>(values) + slice.values * Parts;
        warp::Lanes<Bits> difference;
        Offset own = 0;
        for (int slot = 0; slot < slice.slots(); ++slot) {
            const MirroredSlot mirror = slots[paired_place(slice, slot)];
            const int count = count_lanes(mirror.mask), low = lanes_below(mirror.mask, mirror.split());
            if (mirror.diagonal < 0) {
                warp::each([&](int k) {
                    const Offset other = Offset{k < low ? mirror.low : mirror.high} + k;
                    for (int part = 0; k < count && part < Parts; ++part)
                        difference[k] |= all[(own + k) * Parts + part] ^ all[other * Parts + part];
                });
            }
            own += count;
        }
        return warp::ballot([&](int lane) { return difference[lane] != 0; }) == 0;
    }

    HALOSOLVE_HD Sums<Offset, 2> operator()(Offset s) const {
        Slice slice = borrowing[s];
        const bool candidate = slots_of_diagonals(slice) > 0 && !slice.borrows_values();
        const bool mirrored = candidate && is_symmetric(slice, mirrors + first_mirror[s]);
        if (mirrored) slice = {slice.values, first_mirror[s], Slice::of(SliceKind::mirrored, slice.slots(), 0).shape};
        warp::once([&] { headers[s] = slice; });
        return {{candidate ? 1 : 0, mirrored ? 1 : 0}};
    }
};

}  // namespace

void Mirroring::find_slots(const SparsePattern& whole) {
    const SlicedPattern& pattern = whole.sliced;
    const Offset count = pattern.slices.size();
    const Stream& stream = whole.stream;
    Buffer<Offset> starts(stream, count + 1);
    const Offset total = for_each(stream, count, CountSlots{pattern.slices.data(), starts.data()});
    if (total > std::numeric_limits<std::uint32_t>::max()) return;
    counts_to_offsets(starts);

    Buffer<MirroredSlot> slots(stream, total);
    const FillMirrors fill{pattern.slices.data(), pattern.words.data(), count,
                           whole.main_values,     starts.data(),        slots.data()};
    if (for_each_warp(stream, count, fill) < total / 8) return;

    first_slot_ = Buffer<std::uint32_t>(stream, count);
    Buffer<std::uint64_t> table(stream, twin_table_size(count));
    find_twins(table, count, ShareMirrors{starts.data(), slots.data(), first_slot_.data()});
    headers_ = Buffer<Slice>(stream, count);
    slots_ = std::move(slots);
}

void Mirroring::update(const SparsePattern& pattern, const Slice* borrowing, Offset borrowers, const void* values,
                       int value_bytes) {
    const SlicedPattern& sliced = pattern.sliced;
    const bool first = !std::exchange(decided_, true);
    if (first && sliced.may_mirror && 2 * (sliced.diagonal_slices - borrowers) >= sliced.slices.size())
        find_slots(pattern);
    if (!slots_.empty()) {
        const auto choose = [&]<class Step>(Step /*type*/) {
            return for_each_warp(pattern.stream, headers_.size(),
                                 Step{borrowing, first_slot_.data(), slots_.data(), values, headers_.data()});
        };
        const auto counts = value_bytes == 4   ? choose(ChooseHeader<std::uint32_t, 1>{})
                            : value_bytes == 8 ? choose(ChooseHeader<std::uint64_t, 1>{})
                                               : choose(ChooseHeader<std::uint64_t, 2>{});
        if (8 * counts[1] >= counts[0]) return;
        slots_ = {};
        first_slot_ = {};
    }
    if (first) headers_ = {};
    if (!headers_.empty()) pattern.stream.copy(headers_.data(), borrowing, headers_.bytes());
}

}  // namespace halosolve
