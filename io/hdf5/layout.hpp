// The ways in which an HDF5 group or dataset can be a matrix or vector. Each is a source file, and a row in the table
// of list.cpp.
#pragma once

#include <halosolve/io/hdf5/array.hpp>

namespace halosolve::io::hdf5 {

// Returns whether `node` has this layout, and then completes `object`, which comes with its file and name. An Error
// becomes the object's refusal. `members` gets the names of the node's own datasets, which are not objects.
using Describe = bool(hid_t node, FileObject& object, std::vector<std::string>& members);

Describe describe_binsparse;
Describe describe_scipy_group;
Describe describe_matlab_sparse;
Describe describe_plain_dataset;

// The length of a dataset of indices; nothing if there is none.
std::optional<Offset> index_count(hid_t group, const std::string& member, const ReadOptions& options);

// Checks the lengths of the node's arrays against the object's shape and `entries`, and gives the object its reader.
// Without `entries`, there are as many as indices.
void adopt_arrays(hid_t node, ArrayLayout layout, std::optional<Offset> entries, FileObject& object);

}  // namespace halosolve::io::hdf5
