// HDF5 believes what a dataset's header and chunk index say, and in its default format they have no checksums. On
// damaged ones it returns made-up values or reads outside its buffers, so what can be checked is checked before it
// reads.
#pragma once

#include <vector>

#include <hdf5.h>

#include <halosolve/storage/types.hpp>

namespace halosolve::io::hdf5 {

inline constexpr int most_dimensions = 3;

// A block of a dataset. Dimensions that the dataset lacks come last.
struct Box {
    hsize_t start[most_dimensions] = {0, 0, 0}, extent[most_dimensions] = {1, 1, 1};
    hsize_t size() const { return extent[0] * extent[1] * extent[2]; }
};

// Accepts integers that fill their bytes, IEEE and x87 floats, and enumerations, bit fields and records of those.
void require_numbers(hid_t type);

// For a dataset of `size` > 0 elements that has no chunks.
void require_stored(hid_t dataset, Offset size);

class Chunking {
public:
    // Refuses a dataset with chunks missing, or with a filter that HDF5 lacks.
    Chunking(hid_t dataset, hid_t creation, const Box& whole);

    const Box& first_chunk() const { return chunk_; }
    // Checks the chunks that hold any of the box.
    void require_sound(hid_t dataset, const Box& box) const;

private:
    void read_filters(hid_t creation, std::size_t width);
    bool sound(hid_t dataset, const hsize_t* at, std::vector<unsigned char>& stored) const;

    Box chunk_;
    hsize_t chunk_bytes_ = 0;
    std::vector<H5Z_filter_t> filters_;
};

}  // namespace halosolve::io::hdf5
