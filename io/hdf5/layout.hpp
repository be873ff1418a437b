// The ways in which an HDF5 group or dataset can be a matrix or vector. Each is a source file, and a row in the table
// of list.cpp.
#pragma once

#include <halosolve/io/format.hpp>
#include <halosolve/io/hdf5/library.hpp>

namespace halosolve::io::hdf5 {

// Returns whether `node` has this layout, and then completes `object`, which comes with its file and name. An Error
// becomes the object's refusal. `members` gets the names of the node's own datasets, which are not objects.
using Describe = bool(hid_t node, FileObject& object, std::vector<std::string>& members);

Describe describe_binsparse;
Describe describe_plain_dataset;

// Collective. Opens the object on all ranks, for each to read its share.
RawEntries read_node(const FileObject& object, const Partition& rows, const std::function<RawEntries(Id node)>& read);

}  // namespace halosolve::io::hdf5
