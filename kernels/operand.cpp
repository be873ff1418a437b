#include <algorithm>
#include <numeric>

#include <halosolve/kernels/operand.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

struct Bytes {
    Offset lowest, end, step;
};

Bytes bytes_of(const Footprint& array) {
    const auto first = static_cast<Offset>(reinterpret_cast<std::uintptr_t>(array.data));
    const Offset step = array.extent->stride() * array.item_bytes, last = first + (array.extent->size() - 1) * step;
    return {std::min(first, last), std::max(first, last) + array.item_bytes, std::abs(step)};
}

bool same_array(const Footprint& a, const Footprint& b) {
    const bool same_walk = a.extent->stride() == b.extent->stride() || a.extent->size() == 1;
    return a.data == b.data && a.item_bytes == b.item_bytes && same_walk;
}

}  // namespace

bool overlap(const Footprint& a, const Footprint& b) {
    if (!a.data || !b.data || a.extent->empty() || b.extent->empty()) return false;
    const Bytes x = bytes_of(a), y = bytes_of(b);
    if (x.end <= y.lowest || y.end <= x.lowest) return false;

    // Interleaved arrays, such as two columns of a table. Whether they meet repeats after lcm(steps) bytes.
    const Offset from = std::max(x.lowest, y.lowest - a.item_bytes + 1);
    const Offset first = x.lowest + round_up(from - x.lowest, x.step);
    const Offset end = std::min({x.end, y.end, first + x.step + std::lcm(x.step, y.step)});
    for (Offset at = first; at < end; at += x.step) {
        const Offset into = ((at - y.lowest) % y.step + y.step) % y.step;
        if (into < b.item_bytes || into + a.item_bytes > y.step) return true;
    }
    return false;
}

void check_operands(std::initializer_list<Footprint> operands) {
    for (const Footprint* a = operands.begin() + 1; a < operands.end(); ++a) {
        operands.begin()->extent->require_like(*a->extent);
        for (const Footprint* b = operands.begin(); b < a; ++b) {
            if (!(a->written || b->written) || !overlap(*a, *b)) continue;
            if (a->written && b->written) bad_input("two outputs share memory");
            if (!same_array(*a, *b)) bad_input("an output overlaps an input without being the same array");
        }
    }
}

}  // namespace halosolve
