// Writes a long array on the CPU without reading it into the cache first, which would cost a copy a third of its speed.
#pragma once

#include <cstddef>

#include <halosolve/kernels/operand.hpp>

namespace halosolve {

// A memcpy with non-temporal stores. Other threads see them after finish_streaming().
void stream_out(void* to, const void* from, std::size_t bytes);
void finish_streaming();

inline constexpr Offset streaming_tile = 256;  // elements
// A shorter array may still be in cache when it is read.
inline constexpr Offset streaming_from_bytes = Offset{1} << 26;

// How a loop reaches an operand for one tile of elements: as it is, unless it is only written.
template <class Access>
struct Tile {
    static constexpr bool streams = false;
    Access array;

    Access open(Offset /*first*/, bool /*streaming*/) const { return array; }
    void close(Offset /*first*/, Offset /*last*/) const {}
};

template <class T>
struct Tile<ArrayAccess<T, false>> {
    static constexpr bool streams = true;
    ArrayAccess<T, false> array;
    alignas(64) unsigned char bytes[streaming_tile * sizeof(T)];

    explicit Tile(ArrayAccess<T, false> given) : array(given) {}
    // Element `first` lands at the start of the tile.
    ArrayAccess<T, false> open(Offset first, bool streaming) {
        const std::uintptr_t origin = reinterpret_cast<std::uintptr_t>(bytes) - first * sizeof(T);
        return streaming ? ArrayAccess<T, false>{reinterpret_cast<T*>(origin), 1} : array;  // NOLINT(*-no-int-to-ptr)
    }
    void close(Offset first, Offset last) const { stream_out(array.data + first, bytes, (last - first) * sizeof(T)); }
};

}  // namespace halosolve
