// Reads a string of variable length, as h5py writes them. Its text lies in the file's global heap, which has no
// checksum, and on which HDF5 1.10 overruns buffers or loops for ever if it is damaged. So HDF5 is kept away from it.
#pragma once

#include <string>

#include <hdf5.h>

namespace halosolve::io::hdf5 {

// `attribute` must hold one such string.
std::string read_heap_string(hid_t attribute);

}  // namespace halosolve::io::hdf5
