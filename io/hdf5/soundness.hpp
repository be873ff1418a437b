// HDF5 believes what a dataset's header and chunk index say, and in its default format they have no checksums. On
// damaged ones it returns made-up values or reads outside its buffers, so what can be checked is checked before it
// reads.
#pragma once

#include <hdf5.h>

#include <halosolve/storage/types.hpp>

namespace halosolve::io::hdf5 {

// Accepts integers that fill their bytes, IEEE and x87 floats, and enumerations, bit fields and records of those.
void require_numbers(hid_t type);

// For a dataset of `size` > 0 elements, all along `axis`.
void require_stored(hid_t dataset, int axis, Offset size);

// Checks the chunks, if any, that hold this range.
void require_chunks(hid_t dataset, int axis, Offset first, Offset count);

}  // namespace halosolve::io::hdf5
